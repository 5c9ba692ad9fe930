import pytest
from hypothesis import given
from hypothesis import strategies as st

from shippies.results import WHOLE
from shippies.suite.commands import commands_of
from shippies.suite.probe.selection import Selection
from shippies.suite.probe.wire import pack, unpack

pytestmark = pytest.mark.anyio

FILES = {
    "a/__init__.py": "",
    "a/test_a.py": "import pytest\n@pytest.mark.parametrize('n', [1, 2])\ndef test_n(n): pass\n"
    "def test_other(): pass\n",
    "b/test_b.py": "def test_b(): pass\n",
}
TRAP = "import os; os._exit(3)\n"
ALL = {
    "a/test_a.py::test_n[1]",
    "a/test_a.py::test_n[2]",
    "a/test_a.py::test_other",
    "b/test_b.py::test_b",
}


@pytest.mark.parametrize("command", ["pytest", "pytest c/test_c.py a && pytest b", "pytest -n2"])
async def test_only_imports_nothing_else_and_ignores_unknown_ids(project, command):
    files = FILES | {"a/test_trap.py": TRAP, "c/test_c.py": TRAP, "d/conftest.py": TRAP}
    only = ["a/test_a.py::test_n[2]", "b/test_b.py", "a/test_a.py::test_gone", "gone.py"]

    results = await project(files, command).run(only=only)

    assert set(results.outcomes) == {"a/test_a.py::test_n[2]", "b/test_b.py::test_b"}
    assert not results.whole


async def test_a_small_selection_starts_no_workers(project):
    files = {"test_w.py": "def test(worker_id): assert worker_id == 'master'\n"}

    assert await project(files, "pytest -n2").statuses(only=["test_w.py"]) == {
        "test_w.py::test": "passed"
    }


async def test_a_threshold_on_the_whole_suite_does_not_fail_a_narrowed_run(project):
    strict = project(FILES, "coverage run -m pytest && coverage report --fail-under=100")

    assert await strict.statuses(only=["a/test_a.py::test_other"]) == {
        "a/test_a.py::test_other": "passed"
    }


async def test_collect_lists_without_running(project):
    files = FILES | {"b/test_b.py": f"def test_b():\n    {TRAP}", "test_bad.py": "import gone\n"}

    found = await project(files, "pytest -n2 | cat").statuses(collect=True)

    assert found == dict.fromkeys(ALL, "collected") | {"test_bad.py": "failed"}


async def test_a_wrapper_is_listed_only_once_a_run_has_shown_pytest_inside(project):
    wrapped = project(FILES | {"test.sh": "pytest\n"}, "sh test.sh")
    assert not wrapped.suite.selects
    assert await wrapped.statuses(collect=True) == {}

    await wrapped.run()

    assert wrapped.suite.selects
    assert await wrapped.statuses(collect=True) == dict.fromkeys(ALL, "collected")


async def test_a_command_without_per_test_results_is_judged_by_its_exit_code(project):
    plain = project({"fee.txt": "4"}, "grep 4 fee.txt")

    assert await plain.statuses() == {WHOLE: "passed"}
    results = await plain.run({"fee.txt": "5"}, only=["x.py"], cover=["x.py"])
    assert results.having("failed") == {WHOLE}
    assert results.whole and not results.unusable and results.coverage is None
    assert not plain.suite.selects


async def test_only_runs_just_the_commands_that_it_needs(project):
    mixed = project(FILES, "echo in-a; pytest a", "echo in-b; pytest b", "expr 6 + 7")
    lint = f"{WHOLE} 3: expr 6 + 7"
    assert set(await mixed.statuses()) == ALL | {lint}

    results = await mixed.run(only=["b/test_b.py::test_b"])

    assert set(results.outcomes) == {"b/test_b.py::test_b"} and "in-a" not in results.output
    assert await mixed.statuses(only=[lint]) == {lint: "passed"}
    assert set(await mixed.statuses(collect=True)) == ALL


@pytest.mark.parametrize(
    ("command", "selects"),
    [
        (".venv/bin/python -m pytest -q -k 'a or b' 2>&1 | tee log", True),
        ("cd 'my dir' && A='x y' uv run pytest\npytest more", True),
        ("python3.12 -X dev -m unittest discover", True),
        ("pytest && npm test", False),
        ("pytest\nmake e2e", False),
        ("pytest $(make list)", False),
        ("docker run image pytest", False),
        ("echo pytest", False),
        ("pytest-watch", False),
        ("pytest 'unclosed", False),
    ],
)
def test_only_a_command_of_known_runners_selects_before_it_has_run(command, selects):
    assert commands_of([command])[0].selects is selects


def test_a_selection_holds_what_lies_under_its_ids_and_no_more():
    selection = Selection(["a/t.py::T", "a/t.py::test_n", "b"])

    assert all(map(selection.holds, ["a/t.py::T::test", "a/t.py::test_n[x::y]", "b/c/t.py::test"]))
    assert not any(map(selection.holds, ["a/t.py::T2::test", "a/t.py::test_no", "bc/t.py::test"]))


@given(st.lists(st.text(st.characters() | st.sampled_from("\t\n\r\\\udcff")), min_size=1))
def test_any_text_crosses_the_wire_on_one_line(fields):
    (line,) = pack(*fields).splitlines()

    assert unpack(line) == fields


async def test_listing_no_tests_says_so(project):
    assert "no tests" in (await project({}).run(collect=True)).unusable
