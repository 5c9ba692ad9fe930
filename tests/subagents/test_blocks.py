import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shippies.errors import Rejected
from subagents.agent.blocks import blocks_of, says_no_change
from subagents.agent.splice import Block
from subagents.excerpts import fenced_blocks
from tests.model_server import Says, error
from tests.subagents.editing import SIZE, WHERE, run_editor

pytestmark = pytest.mark.anyio

FIXED = "def size(xs):\n    return len(xs)\n"
OTHER = "\n\ndef other():\n    return 1\n"
BOX = '''class Box:
    @property
    def size(self):
        text = """a
b
  \n"""
        return self.xs.__len__()

    def other(self):
        return 1
'''


def fence(code):
    return f"```python\n{code}```"


def answer(text, span, reply, path="m.py", task="Use len()."):
    block = Block(path, text, span)
    return block.replaced(block.answer_in(reply), task)


@pytest.mark.parametrize(
    "reply",
    [
        fence(FIXED),
        FIXED,
        fence(FIXED).replace("\n", "\r\n"),
        f"Before:\n{fence(SIZE)}\nAfter:\n{fence(FIXED)}\nUse:\n" + fence("size([1])\n"),
        fence(f"import os\n\n{FIXED}\n# Example\nxs = [1]\nprint(size(xs))\n"),
        fence(f"{FIXED}\ndef test_size():\n    assert size([]) == 0\n"),
        fence("    def size(xs):\n        return len(xs)\n"),
        f"{fence(FIXED)}\nAnd a test:\n```python\nassert size(",
    ],
)
@pytest.mark.parametrize("span", [range(2), range(6)])
def test_only_the_function_is_taken_from_a_wordy_reply(reply, span):
    assert answer(SIZE + OTHER, span, reply) == FIXED + OTHER


@pytest.mark.parametrize(
    ("reply", "says"),
    [
        ("I would use len.", "no whole block"),
        ("```python\ndef size(xs):\n    return le", "no whole block"),
        (fence("print(len(xs))\n"), "does not define size"),
        (fence("def size(xs):\n    # ... rest of the code\n    pass\n"), "leaves code out"),
    ],
)
def test_an_unusable_reply_is_refused(reply, says):
    with pytest.raises(Rejected, match=says):
        answer(SIZE, range(2), reply)


def test_imports_and_helpers_that_the_function_needs_come_along():
    text = '"""Doc."""\n\nimport os\n\n\ndef name(p):\n    return os.path.basename(p)\n'
    helper = "def _path(p):\n    return Path(p)\n\n\n"
    function = "def name(p):\n    return _path(p).name\n"
    reply = fence(f"from pathlib import Path, PurePath\n{helper}{function}")
    expected = f'"""Doc."""\n\nfrom pathlib import Path\n\n\n{helper}{function}'
    assert answer(text, range(5, 7), reply) == expected


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_method_goes_back_in_its_class(wrapped):
    text = "class Box:\r\n    def size(self):\r\n        return self.xs.__len__()\r\n\r\n    n = 1"
    code = "def size(self):\n    return len(self.xs)\n"
    code = "class Box:\n" + re.sub("(?m)^(?=.)", "    ", code) if wrapped else code
    expected = text.replace("self.xs.__len__()", "len(self.xs)")
    assert answer(text, range(1, 3), fence(code)) == expected


def test_a_function_that_the_file_has_elsewhere_is_not_added_again():
    reply = fence(f"{OTHER}\n\ndef size(xs):\n    return other()\n")
    assert answer(SIZE + OTHER, range(2), reply).count("def other") == 1


def test_a_decorator_or_docstring_goes_only_if_the_task_speaks_of_it():
    text = "@cache\n" + SIZE.replace(":\n", ':\n    """Count."""\n')
    assert answer(text, range(4), fence(FIXED)) == text.replace("xs.__len__()", "len(xs)")
    assert answer(text, range(4), fence(FIXED), task="Drop cache and docstrings.") == FIXED


def test_a_function_is_removed_or_renamed_only_if_the_task_names_it():
    assert answer(SIZE + OTHER, range(6), fence(SIZE + "N = 1\n"), task="Remove other.") == (
        SIZE + "N = 1\n"
    )
    renamed = SIZE.replace("size", "count")
    assert answer(SIZE, range(2), fence(renamed), task="Rename size.") == renamed


def test_another_language_is_replaced_as_it_is():
    text = "function a() {\n  var x = 1;\n}\n\nfunction b() {}\n"
    [span] = blocks_of("m.js", text, [range(1, 2)])
    reply = "```js\nfunction a() {\n  const x = 1;\n}\n```"
    assert answer(text, span, reply, "m.js") == text.replace("var", "const")


PIECES = [SIZE, OTHER, BOX, "import os\n", "\n", "N = 1\n", "# note\n", "if N:\n    print(N)\n"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=40), st.booleans(), st.booleans())
def test_only_the_lines_that_the_model_changed_change(pieces, crlf, at_sites):
    text = "".join(pieces).replace("\n", "\r\n" if crlf else "\n")
    lines = text.split("\n")
    sites = [range(n, n + 1) for n, line in enumerate(lines) if at_sites and "(N)" in line]
    sites += [range(n, n + 1) for n, line in enumerate(lines) if at_sites and "__len__" in line]
    spans = blocks_of("m.py", text, sites)
    assert sites or [n for span in spans for n in span] == list(range(len(lines) - 1))
    for span in spans:
        if (block := Block("m.py", text, span).code).strip():
            inside = "\n".join(lines[span.start : span.stop]).replace("__len__", "count")
            expected = "\n".join([*lines[: span.start], inside, *lines[span.stop :]])
            assert answer(text, span, fence(block.replace("__len__", "count"))) == expected


def with_hints(request):
    block = fenced_blocks(request.last)[-1]
    return fence(
        "import operator\n" + re.sub(r"([\w.]+).__len__\(\)", r"operator.length_hint(\1)", block)
    )


async def test_each_function_with_a_match_is_one_request_without_tools(make_repo):
    repo = make_repo({"yard/m.py": f"{SIZE}{OTHER}\n\n{BOX}\n\nN = ().__class__\n"})
    edited = await run_editor(repo, with_hints, step={"where": WHERE}, protocol="blocks")
    assert [(r.tools, "other" in r.last, r.cap < 500) for r in edited.requests] == [
        ([], False, True)
    ] * 2
    new = edited.files["yard/m.py"]
    assert (new.count("import operator\n"), new.count("length_hint")) == (1, 2)
    assert BOX.replace("self.xs.__len__()", "operator.length_hint(self.xs)") in new


@pytest.mark.parametrize(
    "bad",
    [fence(SIZE), fence("def size(:\n"), Says("def size(xs):\n    return 1", finish="length")],
)
async def test_a_bad_sample_is_followed_by_a_fresh_one(make_repo, bad):
    repo = make_repo({"yard/m.py": SIZE})
    edited = await run_editor(repo, [bad, fence(FIXED)], step={"where": WHERE}, protocol="blocks")
    assert edited.files == {"yard/m.py": FIXED}
    assert [len(request.messages) for request in edited.requests] == [4, 4]


async def test_samples_are_bounded(make_repo):
    with pytest.raises(Rejected, match=r"yard/m\.py:1: no usable reply in 3 tries"):
        await run_editor(make_repo({"yard/m.py": SIZE}), ["Sure!"], protocol="blocks")


async def test_a_secret_in_a_block_comes_back_as_it_was(make_repo):
    text = "def size(xs):\n    key = 'made-up-secret'\n    return xs.__len__()\n"
    reply = fence(text.replace("made-up-secret", "[masked]").replace("xs.__len__()", "len(xs)"))
    repo = make_repo({"yard/m.py": text})
    edited = await run_editor(repo, [reply], secrets=["made-up-secret"], protocol="blocks")
    assert edited.files == {"yard/m.py": text.replace("xs.__len__()", "len(xs)")}


async def test_with_no_pattern_only_code_is_rewritten_and_a_long_reply_gets_more_room(make_repo):
    repo = make_repo({"yard/m.py": SIZE, "yard/README.md": "Sizes."})
    edited = await run_editor(repo, [Says("def", finish="length"), FIXED], protocol="blocks")
    first, second = edited.requests
    assert (edited.files, second.cap) == ({"yard/m.py": FIXED}, first.cap * 4)


def test_a_space_too_many_neither_breaks_the_syntax_nor_reaches_the_diff():
    text = 'def size(xs):\n    """Count."""\n    n = 0\n    s = "a b"\n    return xs.__len__()\n'
    reply = 'def size(xs):\n     """Count."""\n    n  = 0\n    s = "a  b"\n     return len(xs)\n'
    expected = text.replace("xs.__len__()", "len(xs)").replace("a b", "a  b")
    assert answer(text, range(5), fence(reply)) == expected


async def test_a_reply_that_removes_one_match_of_two_is_built_on(make_repo):
    def one_at_a_time(request):
        return fence(fenced_blocks(request.last)[-1].replace("xs.__len__()", "len(xs)", 1))

    repo = make_repo({"yard/m.py": "def size(xs):\n    return xs.__len__() + xs.__len__()\n"})
    edited = await run_editor(repo, one_at_a_time, step={"where": WHERE}, protocol="blocks")
    assert edited.files == {"yard/m.py": "def size(xs):\n    return len(xs) + len(xs)\n"}


@pytest.mark.parametrize(
    ("reply", "is_idle"),
    [
        ("NO CHANGE because it is done", True),
        ("It uses len, so no changes are needed.", True),
        ("No changes.", True),
        ("There is nothing to do.", True),
        ("I made no changes to the imports.", False),
        ("def f(xs):\n    return len(xs)  # no change\n", False),
    ],
)
def test_only_a_reply_that_leaves_everything_alone_is_idle(reply, is_idle):
    assert says_no_change(reply) == is_idle


def test_a_version_of_an_empty_file_keeps_its_last_line():
    block = Block("yard/__init__.py", "", range(0))
    assert block.replaced("A = 1\nB = 2\n", "").split() == ["A", "=", "1", "B", "=", "2"]


async def test_a_window_that_is_learnt_late_costs_no_attempt(make_repo):
    refusal = error(400, "This model's maximum context length is 1000 tokens.")
    root = make_repo({"yard/a.py": SIZE, "AGENTS.md": "Be brief.\n" * 700})
    script = [refusal, fence("def size(xs):\n    return len(xs)\n")]
    edited = await run_editor(root, script, protocol="blocks")
    assert "len(xs)" in edited.files["yard/a.py"]
    assert len(edited.requests[1].text) < len(edited.requests[0].text)
