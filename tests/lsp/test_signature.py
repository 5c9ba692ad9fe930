import pytest
from hypothesis import given
from hypothesis import strategies as st

from shippies.errors import Rejected
from tests.lsp.refactoring import SCALE, resigned

IMPORT = "from yard.scale import weigh\n"
THREE = {"yard/scale.py": "def weigh(crate, unit=None, tare=0):\n    return crate - tare\n"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("weigh(1)", "weigh(1, log=True)"),
        ("weigh((1), )", "weigh((1), log=True, )"),
        ("weigh(weigh(1))", "weigh(weigh(1, log=True), log=True)"),
        ("weigh(*a, **k)", "weigh(*a, log=True, **k)"),
        ("weigh(x for x in y)", "weigh((x for x in y), log=True)"),
        ("weigh(\n    1,  # one, (two\n)", "weigh(\n    1,  # one, (two\n    log=True,\n)"),
        ("weigh(\n    1\n)", "weigh(\n    1, log=True\n)"),
        ("w = weigh\nw(')')", "w = weigh\nw(')', log=True)"),
        (
            "from yard.scale import weigh as w; w(1)",
            "from yard.scale import weigh as w; w(1, log=True)",
        ),
        (
            'def f():\n    """\n    >>> weigh(1)\n    """',
            'def f():\n    """\n    >>> weigh(1, log=True)\n    """',
        ),
    ],
)
def test_an_added_argument_follows_the_layout_of_the_call(before, after):
    result = resigned(SCALE | {"a.py": f"{IMPORT}{before}\n"}, add="log=False", passing="True")
    assert (result["a.py"], result.places) == (f"{IMPORT}{after}\n", [])


@pytest.mark.parametrize(
    ("before", "add", "after"),
    [
        ("", "log", "log"),
        ("a, **k", "log: bool = False", "a, log: bool = False, **k"),
        ("a=(1, 2)", "log", "a=(1, 2), *, log"),
        ("a, *rest", "log=0", "a, *rest, log=0"),
        ("a, /", "*, log=0", "a, /, *, log=0"),
        ("\r\n    a,\r\n    **k,\r\n", "log=0", "\r\n    a,\r\n    log=0,\r\n    **k,\r\n"),
    ],
)
def test_an_added_parameter_moves_no_other(before, add, after):
    result = resigned({"a.py": f"def f({before}): ...\r\n"}, "a.f", add=add)
    assert result["a.py"] == f"def f({after}): ...\r\n"


def test_only_the_calls_under_paths_pass_it():
    files = SCALE | {"dock/a.py": f"{IMPORT}weigh(1)\n", "mail/a.py": f"{IMPORT}weigh(1)\n"}
    result = resigned(files, add="log=False", passing="True", paths=("dock",))
    assert set(result.change.edits) == {"yard/scale.py", "dock/a.py"}
    with pytest.raises(Rejected, match=r"mail/a\.py:2"):
        resigned(files, add="log", passing="True", paths=("dock",))


def test_overrides_take_it_and_hand_it_on():
    code = "class A:\n    def f(self{0}): ...\nclass B(A):\n"
    code += "    def f(self{0}): super().f({1})\nB().f({2})\n"
    result = resigned({"a.py": code.format("", "", "")}, "a.A.f", add="log=0", passing="1")
    assert result["a.py"] == code.format(", log=0", "log=log", "log=1")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("weigh(5, 'kg', 1)", "weigh(5, 1)"),
        ("weigh(5, ('kg'))", "weigh(5)"),
        ("weigh(unit='kg', crate=5)", "weigh(crate=5)"),
        ("weigh(5)", "weigh(5)"),
        ("weigh(\n    5,\n    'kg'\n)", "weigh(\n    5\n)"),
        (
            "weigh(\n    5,  # five\n    'kg',  # unit\n    1,\n)",
            "weigh(\n    5,  # five\n    1,\n)",
        ),
        ("weigh(5,\n      'kg')", "weigh(5)"),
    ],
)
def test_a_removed_argument_leaves_the_rest_as_it_was(before, after):
    result = resigned(THREE | {"a.py": f"{IMPORT}{before}\n"}, remove="unit")
    assert (result["a.py"], result.places) == (f"{IMPORT}{after}\n", [])
    assert result["yard/scale.py"].startswith("def weigh(crate, tare=0):")


@pytest.mark.parametrize(
    "use", ["weigh(*a)", "weigh(1, **k)", "map(weigh, a, b)", "weigh(1, ask())"]
)
def test_what_a_removal_may_break_is_a_finding(use):
    assert resigned(THREE | {"a.py": f"{IMPORT}{use}\n"}, remove="unit").places == ["a.py:2"]


def test_a_removal_counts_self_and_finds_constructors():
    code = """\
class A:
    def __init__(self, {0}y): ...
    @classmethod
    def make(cls): return cls({1}2)
class B(A): ...
class C(A):
    def __init__(self):
        super().__init__({1}2)
        A.__init__(self, {1}2)
X = A({1}2), B({1}2), C()
"""
    result = resigned({"a.py": code.format("x, ", "1, ")}, "a.A", remove="x")
    assert result["a.py"] == code.format("", "")


def test_a_removal_takes_its_marker_its_docs_and_its_import():
    before = 'from u import Unit\ndef f(a, *, unit: Unit):\n    """F.\n\n'
    before += '    :param unit: Long\n        text.\n    :param a: A.\n    """\n'
    after = 'def f(a):\n    """F.\n\n    :param a: A.\n    """\n'
    assert resigned({"a.py": before}, "a.f", remove="unit")["a.py"] == after


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"remove": "tare"}, "yard/scale.py:2: weigh still uses tare"),
        ({"remove": "unti"}, "Did you mean 'unit'"),
        ({"add": "unit=1"}, "already has"),
        ({"add": "a, b"}, "not one parameter"),
        ({"add": "log=0", "passing": "1, 2"}, "not one expression"),
        ({"add": "log=0", "passing": "LOG"}, "a.py:2: LOG is not defined"),
        ({"add": "log=LOG"}, "yard/scale.py:1: LOG is not defined"),
    ],
)
def test_a_change_that_would_break_fails_and_says_where(keys, said):
    with pytest.raises(Rejected, match=said):
        resigned(THREE | {"a.py": f"{IMPORT}weigh(1)\n"}, **keys)


@given(
    st.lists(
        st.sampled_from(["1", "(2)", "'),'", "[3, 4]", "lambda a, b: 0"]), min_size=3, max_size=3
    ),
    st.lists(st.sampled_from(["", " ", "\n  ", "  # c, )\n  "]), min_size=4, max_size=4),
    st.integers(0, 2),
    st.sampled_from(["", ","]),
)
def test_the_other_arguments_reach_the_same_parameters(values, gaps, index, comma):
    kept = [name for name in "abc" if name != "abc"[index]]
    arguments = ",".join(gap + value for gap, value in zip(gaps, values, strict=False))
    code = f"def f(a, b, c): return {', '.join(kept)}\nX = f({arguments}{comma}{gaps[3]})\n"
    once = resigned({"m.py": code}, "m.f", remove="abc"[index])["m.py"]
    twice = resigned({"m.py": once}, "m.f", add="d", passing="9")["m.py"]
    before, after = {}, {}
    exec(code, before)
    exec(twice, after)
    assert [callable(x) or x for x in after["X"]] == [callable(x) or x for x in before["X"]]
