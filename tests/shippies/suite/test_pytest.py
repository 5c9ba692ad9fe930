import re

import pytest

from shippies.results import WHOLE
from shippies.sandbox.launch import fault
from shippies.suite.scrubber import Scrubber
from shippies.tree import Tree

pytestmark = pytest.mark.anyio

FEE = {
    "yard/fee.py": "def fee():\n    return 4\n",
    "tests/test_fee.py": "from yard.fee import fee\n\ndef test_fee():\n    assert fee() == 4\n",
}
TEST = "tests/test_fee.py::test_fee"
BROKEN = {"yard/fee.py": "def fee():\n    return 5\n"}
KINDS = """
import unittest, pytest

def test_pass(): pass
def test_fail(): print("said so"); assert 1 == 2
@pytest.mark.skip(reason="no device")
def test_skip(): pass
@pytest.mark.xfail(reason="known")
def test_xfail(): assert False
@pytest.mark.xfail
def test_xpass(): pass
@pytest.mark.xfail(strict=True)
def test_strict_xpass(): pass
@pytest.fixture
def leaky():
    yield
    raise OSError("leak")
def test_teardown(leaky): pass
@pytest.mark.xdist_group("db")
@pytest.mark.parametrize("text", ["a::b\\t"])
def test_grouped(text): pass
class TestCase(unittest.TestCase):
    def test_subtests(self):
        for n in (0, 1):
            with self.subTest(n):
                self.assertTrue(n)
def double(n):
    '''
    >>> double(2)
    4
    '''
    return 2 * n
"""


@pytest.mark.parametrize("options", ["", "-n2 --dist loadgroup"])
async def test_every_kind_of_result_is_told_despite_options_that_stop_early(project, options):
    files = {
        "test_kinds.py": KINDS,
        "test_broken.py": "import long_gone\n",
        "test_gpu.py": "import pytest\n"
        "pytest.skip(f'{__file__} at {object()}', allow_module_level=True)",
    }
    results = await project(files, f"pytest -x --lf --sw --doctest-modules {options}").run()

    outcomes = {test.removeprefix("test_kinds.py::"): o for test, o in results.outcomes.items()}
    assert {test: outcome.status for test, outcome in outcomes.items()} == {
        "test_pass": "passed",
        "test_fail": "failed",
        "test_skip": "skipped",
        "test_xfail": "skipped",
        "test_xpass": "passed",
        "test_strict_xpass": "failed",
        "test_teardown": "failed",
        "test_grouped[a::b\\t]": "passed",
        "TestCase::test_subtests": "failed",
        "test_kinds.double": "passed",
        "test_broken.py": "failed",
        "test_gpu.py": "skipped",
    }
    assert outcomes["test_fail"].message == "assert 1 == 2"
    assert "said so" in outcomes["test_fail"].detail
    assert outcomes["test_skip"].message == "no device"
    assert outcomes["test_gpu.py"].message == "test_gpu.py at <object object at 0x…>"
    assert "long_gone" in outcomes["test_broken.py"].message
    assert results.whole and not results.unusable


@pytest.mark.parametrize(
    "command",
    [
        "python -m pytest -q | cat",
        "cd tests && pytest --rootdir=. || true",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest",
        "PYTHONPATH=. pytest -c /dev/null tests",
        "sh replaces_path.sh",
    ],
)
async def test_any_command_that_starts_pytest_is_judged_test_by_test(project, command):
    files = FEE | {"replaces_path.sh": "PYTHONPATH=lib pytest | cat\n"}

    assert await project(files, command).statuses(BROKEN) == {TEST: "failed"}


async def test_a_configuration_outside_the_repository_works_under_landlock(project, monkeypatch):
    if cause := fault("landlock"):
        pytest.skip(cause)
    monkeypatch.setenv("SHIPPIES_ISOLATION", "landlock")

    assert await project(FEE, "python -m pytest -c /dev/null tests").statuses() == {TEST: "passed"}


@pytest.mark.parametrize("outcome", ["rerun", "retried"])
async def test_a_pass_after_a_rerun_is_a_pass(project, outcome):
    plugin = f"""
def pytest_runtest_call(item):
    from pytest import TestReport
    attempt = TestReport(item.nodeid, item.location, {{}}, {outcome!r}, "once", "call")
    item.ihook.pytest_runtest_logreport(report=attempt)
"""
    assert await project(FEE | {"conftest.py": plugin}).statuses() == {TEST: "passed"}


async def test_a_failure_names_the_projects_files_that_it_passed_through(project):
    results = await project(FEE).run({"yard/fee.py": "def fee():\n    return {}['x']\n"})

    assert results.outcomes[TEST].files == ("tests/test_fee.py", "yard/fee.py")


async def test_a_failing_first_run_hides_neither_a_second_nor_a_later_check(project):
    files = FEE | {"more/test_more.py": "def test_more(): pass\n"}
    found = await project(files, "pytest tests && pytest more && false").statuses(BROKEN)

    assert found == {TEST: "failed", "more/test_more.py::test_more": "passed", WHOLE: "failed"}


async def test_a_runner_that_a_test_starts_is_not_counted(project):
    nested = """
import subprocess, sys
pytest_plugins = "pytester"

def test_nested(pytester):
    pytester.makepyfile(test_in="import unittest\\nclass T(unittest.TestCase):\\n def test(s): 1/0")
    assert pytester.runpytest_inprocess().ret == 1
    assert pytester.runpytest_subprocess().ret == 1
    assert subprocess.run([sys.executable, "-m", "unittest"]).returncode == 1
"""
    assert await project({"test_n.py": nested}).statuses() == {"test_n.py::test_nested": "passed"}


async def test_the_projects_path_and_sitecustomize_are_its_own(project):
    files = {
        "lib/sitecustomize.py": "MINE = True\n",
        "test_path.py": "import os, sys, sitecustomize\ndef test():\n"
        "    assert sitecustomize.MINE and os.environ['SHIPPIES_PROBE'] not in sys.path\n",
    }
    assert await project(files, "PYTHONPATH=lib pytest").statuses() == {
        "test_path.py::test": "passed"
    }


@pytest.mark.parametrize(
    ("command", "body", "says"),
    [
        ("pytest", "import os; os._exit(0)", f"exited early in {TEST}"),
        ("pytest -n1 | cat", "import os; os._exit(0)", f"exited early in {TEST}"),
        ("pytest", "import pytest; pytest.exit('enough', returncode=0)", f"early in {TEST}"),
    ],
)
async def test_a_run_that_ends_early_fails_as_a_whole(project, command, body, says):
    results = await project(FEE, command).run({"yard/fee.py": f"def fee():\n    {body}\n"})

    assert results.having("failed") == {WHOLE, TEST}
    assert says in results.outcomes[WHOLE].message
    assert not results.unusable


async def test_a_time_out_names_the_test_that_was_running(project):
    hang = {"yard/fee.py": "def fee():\n    import time; time.sleep(600)\n"}
    results = await project(FEE, timeout=6).run(hang)

    assert results.outcomes[WHOLE].message == f"timed out after 6 s in {TEST}"


@pytest.mark.parametrize(
    ("hook", "says"),
    [
        ("def pytest_sessionfinish(session): session.exitstatus = 1", "no failed test explains"),
        ("def pytest_runtestloop(): return True", "never ran"),
        (
            "def pytest_runtest_teardown(item):\n    from pytest import TestReport\n"
            "    leak = TestReport('leaks', item.location, {}, 'failed', 'a leak', 'teardown')\n"
            "    item.ihook.pytest_runtest_logreport(report=leak)",
            "counted a failure",
        ),
    ],
)
async def test_a_fault_behind_a_pipe_still_fails(project, hook, says):
    results = await project(FEE | {"conftest.py": hook}, "pytest | cat").run()

    assert says in results.outcomes[WHOLE].message


@pytest.mark.parametrize(
    ("files", "command", "says"),
    [
        ({}, "pytest | cat", "no tests were collected"),
        ({"conftest.py": "import gone"}, "pytest", "does not start: ModuleNotFoundError"),
        ({}, "pytest --no-such-option", "does not start: .*no-such-option"),
        ({}, "sh -c 'echo Error: no build; exit 1' && pytest", "does not start: Error: no build"),
        ({}, "no-such-runner", "does not start: .*not found"),
        ({"t.sh": "python -S -m pytest | cat"}, "sh t.sh", "does not start: .*named pytest"),
        ({"pytest.py": "print('2 passed')"}, "python -m pytest", "does not start"),
    ],
)
async def test_no_tests_and_no_runner_are_told_apart(project, files, command, says):
    results = await project(files, command).run()

    assert re.search(says, results.unusable)
    assert results.outcomes[WHOLE].message == results.unusable


async def test_secrets_are_masked_and_long_output_is_cut(project, monkeypatch):
    monkeypatch.setenv("YARD_TOKEN", "made-up-9f8e7d6c")
    test = """
import os, pytest
@pytest.mark.parametrize("token", [os.environ["YARD_TOKEN"]])
def test(token):
    print(token * 100_000)
    raise ValueError(token)
"""
    leaky = project({"test_t.py": test})
    results = await leaky.run()

    assert "9f8e7d6c" not in repr(results) and len(repr(results)) < 20_000
    assert await leaky.statuses(only=results.outcomes) == {"test_t.py::test[[masked]]": "failed"}


async def test_progress_ends_at_the_totals(project):
    seen = []
    await project(FEE).run(BROKEN, progress=seen.append)

    assert (seen[-1].done, seen[-1].total, seen[-1].failed) == (1, 1, 1)


def test_the_workspaces_path_is_dropped_only_where_it_starts_a_path():
    scrubber = Scrubber(str, ["/app"], Tree.of({}))

    assert (
        scrubber.clean("/app/a.py in '/app', web/app/b.py, /apple")
        == "a.py in '.', web/app/b.py, /apple"
    )
