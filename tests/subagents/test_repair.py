import pytest
from hypothesis import given
from hypothesis import strategies as st

from shippies.errors import Rejected
from subagents.agent.blanks import blanked
from subagents.agent.corrections import corrections, statement_at
from subagents.agent.desk import Objection
from subagents.agent.repair import ASKS_IN_A_ROUND, MOST_ROUNDS
from tests.model_server import error
from tests.subagents.editing import run_editor

pytestmark = pytest.mark.anyio

FEE = "def fee(days, rate):\n    if days > 3:\n        return days - rate\n    return 0\n"
RIGHT = FEE.replace("days - rate", "days * rate")
FOCUS = (("yard/fee.py", 3), ("yard/fee.py", 2))


def fence(*lines):
    return "```python\n{}\n```".format("\n".join(lines))


def changed(code, span, reply):
    old = code.split("\n")
    return [
        line.strip()
        for version in corrections(code, span, reply)
        for line in version.split("\n")
        if line not in old
    ]


def test_the_smallest_change_comes_first_and_unrelated_lines_are_no_guesses():
    reply = fence("# Fixed", "return -days - 2 * rate", "if days > 3:", "return days + rate")
    found = changed(FEE, range(2, 3), reply)
    assert found[0] == "return days + rate"
    assert "return -days - 2 * rate" in found
    assert all(line.startswith("return ") for line in found)


def test_a_blank_that_comes_back_unfilled_is_never_tried():
    assert changed(FEE, range(2, 3), fence("return days ___ rate")) == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("    n = -a - len(b[1])", ["    n = -a ___ len(b[1])", "    n = -___ - len(b[___])"]),
        ("for k, v in self.all(x):", ["for k, v in self.all(___):"]),
        ("return True", ["return ___"]),
        ("raise Full('a + b')", []),
    ],
)
def test_operators_and_values_are_left_out_in_turn(line, expected):
    assert list(blanked(line)) == expected


def test_each_change_of_a_guess_is_also_tried_alone():
    found = changed(FEE, range(1, 2), fence("if days >= 30 or rate:"))
    assert found == ["if days >= 30 or rate:"]
    found = changed(FEE, range(1, 2), fence("if rate > 4:"))
    assert found == ["if rate > 4:", "if rate > 3:", "if days > 4:"]


@pytest.mark.parametrize(
    "reply", ["```python\nreturn days * rate", "1. `return days * rate`", fence(RIGHT)]
)
def test_a_cut_off_a_listed_and_a_whole_reply_all_give_the_correction(reply):
    assert corrections(FEE, range(2, 3), reply) == [RIGHT]


def test_a_statement_of_several_lines_keeps_its_layout():
    code = "def f(a, b):\n    return g(\n        not a,\n        h(b),\n    )\n"
    reply = fence("return g(not a, h(not b),)")
    assert corrections(code, range(1, 5), reply) == [code.replace("h(b)", "h(not b)")]


@pytest.mark.parametrize(
    ("lines", "length"),
    [
        (['if c == "(":', "    n += 1", "elif c == ')':"], 1),
        (['f("\\")",', "  b)", "g()"], 2),
        (["a = 1  # (see", "b = 2  # below)"], 1),
    ],
)
def test_brackets_in_strings_and_comments_do_not_count(lines, length):
    assert statement_at(lines, 0) == range(length)


@given(st.text("retun days-*()[]3\n#`'", max_size=60))
def test_only_the_suspect_line_ever_changes(reply):
    for version in corrections(FEE, range(2, 3), reply):
        assert version.startswith("def fee(days, rate):\n    if days > 3:\n        ")
        assert version.endswith("\n    return 0\n")
        assert version.count("\n") == FEE.count("\n")


async def repaired(make_repo, script, failing, focus=FOCUS, files=None):
    async def check(edits):
        count = failing(edits["yard/fee.py"].data.decode() if edits else FEE)
        return Objection("E   assert 2 == 8", count - failing(FEE)) if count else None

    step = {"phase": "fix", "split": "none", "focus": focus}
    root = make_repo({"yard/fee.py": FEE, **(files or {})})
    return await run_editor(root, script, step=step, check=check, protocol="blocks")


async def test_a_part_cure_is_dropped_for_a_whole_one_in_the_same_round(make_repo):
    script = ["No idea.", fence("if days > 4:"), fence("return days * rate")]
    edited = await repaired(make_repo, script, lambda c: 0 if "*" in c else 1 if "4" in c else 2)
    assert edited.files == {"yard/fee.py": RIGHT}
    assert [action.rpartition("/")[0] for action in edited.actions][2] == "fill in yard"
    assert "days - rate" not in edited.requests[2].text


async def test_two_faults_are_cured_one_after_the_other(make_repo):
    script = ["No.", fence("if days > 4:"), "No.", "No.", fence(RIGHT.replace("3", "4"))]
    edited = await repaired(make_repo, script, lambda code: ("-" in code) + ("3" in code))
    assert edited.files == {"yard/fee.py": RIGHT.replace("3", "4")}
    assert "if days > 4:" in edited.requests[-1].text


async def test_a_model_that_never_helps_is_asked_a_bounded_number_of_times(make_repo):
    asked = []
    with pytest.raises(Rejected, match="no change to the suspects"):
        await repaired(make_repo, lambda request: asked.append(request) or "Sorry.", lambda _: 1)
    assert 0 < len(asked) <= ASKS_IN_A_ROUND * MOST_ROUNDS


def is_unmended(code):
    return int("*" not in code)


async def test_places_that_hold_no_code_of_the_group_are_not_asked_about(make_repo):
    files = {"yard/rates.db": "\0\1", "other.py": "A = 1\n"}
    focus = (("yard/fee.py", 900), ("yard/rates.db", 1), ("other.py", 1), ("gone.py", 1), *FOCUS)
    edited = await repaired(make_repo, [fence("return days * rate")], is_unmended, focus, files)
    assert edited.files == {"yard/fee.py": RIGHT}


async def test_a_suspect_too_long_for_the_window_is_passed_over(make_repo):
    def script(request):
        if "TABLE" in request.text:
            return error(400, "This model's maximum context length is 4000 tokens.")
        return fence("return days * rate")

    files = {"yard/table.py": f"TABLE = [{'a + 1, ' * 4000}]\n"}
    focus = (("yard/table.py", 1), *FOCUS)
    edited = await repaired(make_repo, script, is_unmended, focus, files)
    assert edited.files == {"yard/fee.py": RIGHT}


async def test_a_version_that_never_reached_the_tests_is_no_improvement(make_repo):
    async def check(edits):
        return Objection("forbidden") if edits else Objection("E   assert 2 == 8", 2)

    root, step = make_repo({"yard/fee.py": FEE}), {"phase": "fix", "split": "none", "focus": FOCUS}
    with pytest.raises(Rejected, match="no change to the suspects"):
        await run_editor(root, lambda _: fence(RIGHT), step=step, check=check, protocol="blocks")
