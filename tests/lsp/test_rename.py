import pytest
from hypothesis import given
from hypothesis import strategies as st

from shippies.errors import Rejected
from tests.lsp.refactoring import SCALE, check_marked, renamed

MARKED = {"yard/__init__.py": "", "yard/scale.py": "def §(crate):\n    return crate * 2\n"}
IMPORT = "from yard.scale import §\n"

FUNCTION = {
    "re-exports and star imports": {
        "yard/__init__.py": 'from .scale import § as §\n__all__ = ["§"]\n',
        "a.py": "from yard import *\nX = §(1)\n",
        "b.py": "import yard, yard.scale as sc\nX = yard.§(1) + sc.§(1) + yard.scale.§(1)\n",
    },
    "an alias keeps its own name": {
        "a.py": "from yard.scale import § as w\nweigh = 1\n",
        "b.py": "from a import w as weigh\nX = weigh(1)\n",
    },
    "a star import obeys __all__": {
        "a.py": f'{IMPORT}__all__ = ["other"]\nother = 1\n',
        "mine.py": "def weigh(): ...\n",
        "b.py": "from mine import *\nfrom a import *\nX = weigh()\n",
    },
    "inner scopes hide it": {
        "a.py": f"""{IMPORT}
def f(weigh=§): return weigh
def g(): return [weigh for weigh in §(1)], lambda weigh: weigh
def h():
    global §
    § = None
def k():
    if weigh := 1:
        return weigh
class C:
    weigh = §
    twice = weigh
    def m(self): return §(1), self.weigh
"""
    },
    "a fallback assignment goes with the import": {
        "a.py": "try:\n    from yard.scale import §\nexcept ImportError:\n    § = None\n"
    },
    "a namesake and prose stay": {
        "a.py": "def weigh():\n    return 'weigh'  # weigh it\nX = weigh()\n",
        "b.py": f'{IMPORT}print("We weigh it", {{"weigh": 1}})  # We weigh it with `§`.\n',
        "CHANGELOG.md": "Added `yard.scale.weigh`.\n",
        "plan.yaml": "steps:\n  - type: rename\n    symbol: yard.scale.weigh\n    to: measure\n",
        "Makefile": "weigh:\n\techo weigh\n",
    },
    "dotted strings": {
        "yard/bill.py": IMPORT,
        "a.py": 'A = "yard.scale.§", "yard.bill.§", "yard.scale:§", "other.scale.weigh"\n',
        "setup.cfg": "[options.entry_points]\nconsole_scripts =\n    weigh = yard.scale:§\n",
        "run.sh": 'python -c "from yard.scale import §; §(1)"\n',
        "b.py": f'{IMPORT}A = f"{{__name__}}.§"\n',
    },
    "dotted names after a tag, and in pieces": {
        "log.yaml": "a: !!python/name:yard.scale.§\nb: ext://yard.scale.§\nc: yard/scale/weigh\n",
        "a.py": 'A = ("yard.scale."\n     "§")\nB = ("yard."\n     "scale.§")\n',
    },
    "reflection": {
        "a.py": """
            import importlib, os
            from unittest.mock import patch
            from yard import scale
            A = patch.object(scale, "§"), getattr(scale, "§"), vars(scale)["§"]
            B = importlib.import_module("yard.scale").§, getattr(os, "weigh")
            C = scale.§.__name__ == "§"
            """
    },
    "a string that is looked up later is a finding": {
        "a.py": 'NAME = "¿"\n',
        "b.py": "from yard import scale\nfrom a import NAME\nX = getattr(scale, NAME)\n",
    },
    "a name that is put together is a finding": {
        "a.py": 'from base import PACKAGE\nX = f"{PACKAGE}.scale.¿"\n'
    },
    "a receiver that may be the module is a finding": {"a.py": "def f(m):\n    return m.¿(1)\n"},
    "a file that does not parse is a finding": {"a.py": "from yard.scale import ¿\nprint 1\n"},
    "lazy exports": {
        "yard/__init__.py": """
            __all__ = ["§"]
            def __getattr__(name):
                if name == "§":
                    from .scale import §
                    return §
            """,
        "a.py": "from yard import §\nimport yard\nX = §(1), yard.§(1)\n",
    },
    "a wrapper under the same name": {
        "a.py": "from yard import scale\n§ = cache(scale.§)\n",
        "b.py": "from a import §\n",
    },
    "a format string that is filled from the module": {
        "a.py": f'{IMPORT}A = "weigh {{§}}".format(**globals()), "{{weigh}}".format(weigh=1)\n'
    },
    "a module that is deleted after use": {
        "a.py": "import yard.scale\nyard.scale.§(1)\ndel yard\n"
    },
    "an object that makes its attributes up": {
        "a.py": "class T:\n    def __getattr__(self, name): return T()\nX = T().any.weigh\n"
    },
    "stubs": {"yard/scale.pyi": "def §(crate: int) -> int: ...\n"},
    "doctests": {
        "a.py": f'''{IMPORT}
def f():
    """We weigh it.

    >>> import yard.scale as sc
    >>> for n in [1]:
    ...     print(§(n), sc.§(n), "weigh")
    """
'''
    },
    "docs": {
        "a.py": "def weigh(): ...\n",
        "docs/api.rst": """
            .. currentmodule:: yard.scale

            We weigh with :func:`§`, :func:`~yard.scale.§` and not :func:`a.weigh`::

                from yard.scale import §
                §(1)

            .. autofunction:: §

            .. currentmodule:: a

            .. autofunction:: weigh
            """,
        "README.md": "We weigh.\n\n```python\nfrom yard import scale\nscale.§(1)\n```\n",
    },
    "wide characters, odd line breaks and f-strings": {
        "a.py": f'{IMPORT}S = "\u2028"\r\n\f\r\n'
        f'X = "🚢", §(1), f"é{{§(2)}} weigh {{1:{{§(3)}}}}"\r\n',
        "b.py": f'\ufeff{IMPORT}X = (f"""\n  é {{§(1)}}\n{{§(1)}}"""\n'
        f'  "weigh it" f"{{§(1)!r}}")\n',
    },
}


@pytest.mark.parametrize("files", FUNCTION.values(), ids=FUNCTION)
def test_every_occurrence_of_a_function_is_accounted_for(files):
    check_marked(MARKED | files, "yard.scale.weigh", "measure")


def test_a_module_of_the_same_name_stays():
    files = {
        "yard/__init__.py": "from .stow import §\n",
        "yard/stow.py": "def §(): ...\n",
        "a.py": 'from yard.stow import §\nimport yard.stow\nA = "yard.stow.§"\n',
    }
    check_marked(files, "yard.stow.stow", "pack")


def test_roots_and_namespace_packages_are_found():
    files = {
        "libs/a/src/acme/scale.py": "def §(): ...\n",
        "libs/b/src/acme/bill.py": "from acme.scale import §\nfrom .scale import §\n",
        "libs/b/tests/test_bill.py": "from acme import scale\nscale.§()\n",
    }
    check_marked(files, "acme.scale.weigh", "measure")


def test_each_service_imports_its_own_module():
    files = {
        "one/app/__init__.py": "",
        "one/app/scale.py": "def §(): ...\n",
        "one/tests/test_it.py": "from app.scale import §\n",
        "two/app/__init__.py": "",
        "two/app/scale.py": "def weigh(): ...\n",
        "two/tests/test_it.py": "from app.scale import weigh\n",
    }
    before = {path: text.replace("§", "weigh") for path, text in files.items()}
    with pytest.raises(Rejected, match=r"one/app/scale.py:1 and two/app/scale.py:1"):
        renamed(before, "app.scale.weigh")
    result = renamed(before, "one/app/scale.py::weigh")
    assert result.files == {path: text.replace("§", "measure") for path, text in files.items()}


def test_quoted_annotations_are_code_but_literals_are_not():
    code = """
        from typing import Annotated, Literal, Optional, TypeVar, cast
        class §: kind: Literal["Crate"]
        def top(xs: "list[§]", y: Annotated["§", "Crate"]) -> "§ | Literal['Crate']":
            return cast("§", xs[0])
        x = None  # type: Optional[§]
        T, U = TypeVar("T", bound="§"), Optional["§"]
        """
    check_marked({"crate.py": code}, "crate.Crate", "Box")


def test_a_fixture_takes_the_parameters_that_ask_for_it():
    files = {
        "conftest.py": "import pytest\n@pytest.fixture\ndef §(): ...\n",
        "test_a.py": "def test_it(§):\n    assert §\ndef other(crate):\n    return crate\n",
    }
    check_marked(files, "conftest.crate", "box")


def test_a_list_of_its_siblings_names_it():
    files = {
        "dag.py": "def §(): ...\ndef a_b(): ...\ndef c_d(): ...\n",
        "use.py": 'KNOWN = {"a_b", "c_d", "§"}\nOTHER = ["x", "¿"]\n',
    }
    check_marked(files, "dag.topo_sort", "topo_order")


def test_a_method_that_is_found_by_a_class_name_follows_it():
    code = "class §: ...\nclass V:\n    def on_§(self): ...\n    def visit(self, node):\n"
    code += "        getattr(self, 'on_' + type(node).__name__)()\n"
    check_marked({"v.py": code}, "v.Crate", "Box")


def test_a_name_shared_with_another_import_is_kept_by_an_alias():
    use = "try:\n    from fast import weigh\nexcept ImportError:\n    from yard.scale import {}\n"
    result = renamed(SCALE | {"a.py": use.format("weigh")})
    assert result["a.py"] == use.format("measure as weigh")


def test_an_alias_that_is_the_new_name_is_dropped():
    result = renamed(SCALE | {"a.py": "from yard.scale import weigh as measure\nmeasure(1)\n"})
    assert result["a.py"] == "from yard.scale import measure\nmeasure(1)\n"


def test_a_heading_keeps_its_underline():
    result = renamed(SCALE | {"api.rst": "``weigh()``\n-----------\n"})
    assert result["api.rst"] == "``measure()``\n-------------\n"


def test_messages_change_only_on_a_guess():
    files = {"crate.py": "class Crate: ...\n", "test_it.py": "assert repr(c) == '<Crate 1>'\n"}
    first = renamed(files, "crate.Crate", "Box")
    assert (first["test_it.py"], first.places) == (files["test_it.py"], [])
    assert first.change.can_guess
    second = renamed(files, "crate.Crate", "Box", guess=True)
    assert (second["test_it.py"], second.places) == (
        "assert repr(c) == '<Box 1>'\n",
        ["test_it.py:1"],
    )


@pytest.mark.parametrize(
    ("files", "to", "said"),
    [
        ({"a.py": "from yard.scale import weigh\nmeasure = 3\n"}, "measure", "a.py:2"),
        ({"a.py": "from yard.scale import weigh\ndef f(m):\n    return weigh(m)\n"}, "m", "a.py:3"),
        ({"a.py": "from yard.scale import weigh\nX = len([])\n"}, "len", "a.py:2"),
        ({"a.py": "from yard.scale import *\nX = len([])\n"}, "len", "a.py:2"),
        (
            {"a.py": "m = 1\ndef f():\n    from yard.scale import weigh\n    return m\n"},
            "m",
            "a.py:4",
        ),
        ({"yard/__init__.py": "from .scale import weigh\n"}, "scale", "module yard/scale"),
        ({"a.py": "from yard.scale import *\nX = weigh(1)\n"}, "_weigh", "a.py:2"),
        ({}, "class", "not a name"),
        ({}, "yard.other.weigh", "move step"),
    ],
)
def test_a_name_that_cannot_be_used_fails_and_says_where(files, to, said):
    with pytest.raises(Rejected, match=said):
        renamed(SCALE | files, to=to)


def test_the_new_name_may_be_in_use_where_the_old_one_is_not():
    use = "from yard.scale import §\ndef f(measure):\n    return measure\nX = f(measure=§(1))\n"
    check_marked(MARKED | {"a.py": use, "b.py": "measure = 1\n"}, "yard.scale.weigh", "measure")


@pytest.mark.parametrize(
    ("symbol", "said"),
    [
        ("yard.scale.wiegh", "Did you mean 'weigh'"),
        ("yard.sacle.weigh", "Did you mean 'scale'"),
        ("yrad.scale.weigh", "Did you mean 'yard.scale'"),
        ("yard/sacle.py::weigh", "Did you mean 'yard/scale.py'"),
        ("yard.scale", "is a module"),
        ("a.sep", "not the project's"),
        ("a.lua::weigh", "no language server"),
    ],
)
def test_a_symbol_that_is_not_there_is_explained(symbol, said):
    with pytest.raises(Rejected, match=said):
        renamed(SCALE | {"a.py": "from os import sep\n", "a.lua": "weigh = 1\n"}, symbol)


LINES = [
    "X = §(1)",
    "X = 'é🚢', §  # weigh",
    "def f(weigh): return weigh",
    "X = [§(weigh) for weigh_ in ()] if 0 else 0".replace("(weigh)", "(weigh_)"),
    "X = f'{§(1)} weigh'",
    "class C: weigh = 1",
    "\f",
    "X = dict(weigh=§)",
]


@given(st.lists(st.sampled_from(LINES)), st.sampled_from(["\n", "\r\n", "\r"]))
def test_only_the_name_changes_whatever_surrounds_it(lines, newline):
    use = newline.join([IMPORT.strip(), *lines])
    result = renamed(SCALE | {"a.py": use.replace("§", "weigh")})
    assert (result["a.py"], result.places) == (use.replace("§", "measure"), [])


def test_the_lines_round_a_title_follow_its_length():
    page = "==============\n:func:`weigh`s\n==============\n"
    result = renamed({**SCALE, "api.rst": page})
    assert result["api.rst"] == "================\n:func:`measure`s\n================\n"
