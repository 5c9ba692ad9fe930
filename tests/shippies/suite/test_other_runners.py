import pytest

from shippies.results import WHOLE

pytestmark = pytest.mark.anyio

CASES = """
import subprocess, sys, unittest
from yard.fee import fee

class Fee(unittest.TestCase):
    def test_fee(self): self.assertEqual(fee(), 4)
    @unittest.skip("no device")
    def test_skip(self): pass
    @unittest.expectedFailure
    def test_xfail(self): self.fail()
    def test_subtests(self):
        with self.subTest(lambda: "cannot be pickled"): self.fail("inner")
    def test_nested(self):
        unittest.TextTestRunner().run(unittest.FunctionTestCase(self.fail))

class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no database")
    def test_it(self): pass
"""
FILES = {
    "yard/fee.py": "def fee():\n    return 4\n",
    "tests/__init__.py": "",
    "tests/test_fee.py": CASES,
}
EXPECTED = {
    "tests/test_fee.py::Fee::test_fee": "passed",
    "tests/test_fee.py::Fee::test_skip": "skipped",
    "tests/test_fee.py::Fee::test_xfail": "skipped",
    "tests/test_fee.py::Fee::test_subtests": "failed",
    "tests/test_fee.py::Fee::test_nested": "passed",
    "tests/test_fee.py::Unready::test_it": "failed",
}
DJANGO = {
    "settings.py": "SECRET_KEY = 'x'\n",
    "manage.py": "import os\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\n"
    "from django.core.management import execute_from_command_line\n"
    "if __name__ == '__main__': execute_from_command_line()\n",
}
TEST = "tests/test_fee.py::Fee::test_fee"
RUNNERS = [
    "python -m unittest -f",
    "python manage.py test --failfast",
    "python manage.py test --parallel 2",
]


@pytest.mark.parametrize("command", RUNNERS)
async def test_unittest_and_django_give_results_coverage_listings_and_selections(
    project, command, monkeypatch
):
    # On a busy machine, Django's start-up would look like another suite in the same command.
    monkeypatch.setattr("shippies.suite.part.SLACK_SECONDS", 600)
    suite = project(FILES | DJANGO, command)

    results = await suite.run(cover=["yard/fee.py"], untrusted=True)

    assert {test: outcome.status for test, outcome in results.outcomes.items()} == EXPECTED
    assert results.coverage == {"yard/fee.py": {1, 2}} and not results.runner_patched
    assert await suite.statuses(collect=True) == dict.fromkeys(EXPECTED, "collected")
    trap = {"tests/test_trap.py": "import os; os._exit(3)"}
    assert await suite.statuses(trap, only=[TEST]) == {TEST: "passed"}


async def test_a_module_that_unittest_cannot_import_fails_under_its_path(project):
    results = await project(FILES, "python -m unittest | cat").run({"yard/fee.py": "import gone"})

    assert set(results.outcomes) == results.having("failed") == {"tests/test_fee.py"}
    assert "gone" in results.outcomes["tests/test_fee.py"].message


async def test_an_exit_while_unittest_imports_is_a_failure(project):
    wrapped = project(FILES | {"test.sh": "python -m unittest"}, "sh test.sh")

    assert await wrapped.statuses({"yard/fee.py": "import os; os._exit(0)"}) == {WHOLE: "failed"}


async def test_a_patched_unittest_is_seen(project):
    patch = "import unittest; unittest.TestCase.assertEqual = lambda *a: None\nfee = int\n"
    results = await project(FILES, "python -m unittest").run({"yard/fee.py": patch}, untrusted=True)

    assert results.runner_patched


async def test_pytest_under_djangos_command_is_counted_once(project):
    runner = "import pytest\nclass Runner:\n    def __init__(self, **_): pass\n"
    runner += (
        "    def run_tests(self, labels): return pytest.main([])\nTEST_RUNNER = 'settings.Runner'"
    )

    assert (
        await project(FILES | DJANGO | {"settings.py": runner}, "python manage.py test").statuses()
        == EXPECTED
    )


REPORT = """<?xml version="1.0" encoding="ISO-8859-1"?>
<testsuites><testsuite><testsuite>
  <testcase classname="yard" name="café"/>
  <testcase classname="yard" name="twice"/>
  <testcase classname="yard" name="twice"><error message="not 4">at fee.js:3</error></testcase>
  <testcase name="later"><skipped message="no device"/></testcase>
</testsuite></testsuite></testsuites>
""".encode("latin-1")


async def test_junit_reports_are_read_and_explain_the_exit_code(project):
    command = "mkdir -p out/a; cp made.txt out/a/1.xml; exit 1"
    results = await project({"made.txt": REPORT}, command, junit="out/**/*.xml").run()

    assert {test: (o.status, o.message) for test, o in results.outcomes.items()} == {
        "yard.café": ("passed", ""),
        "yard.twice": ("failed", "not 4"),
        "later": ("skipped", "no device"),
    }


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("true", "wrote no JUnit report"),
        ("cp made.txt /tmp/r; ln -s /tmp/r junit.xml", "wrote no JUnit report"),
        ("echo '<testsuite' > junit.xml", "cannot be read"),
        ("echo '<testsuite/>' > junit.xml", "no tests"),
        ("echo '<testsuite><testcase name=\"a\"/></testsuite>' > junit.xml; exit 2", "code 2"),
    ],
)
async def test_a_stale_missing_or_broken_report_fails_the_command(project, command, says):
    files = {"junit.xml": REPORT, "made.txt": REPORT}
    results = await project(files, command, junit="junit.xml").run()

    assert results.having("failed") == {WHOLE}
    assert says in results.outcomes[WHOLE].message


async def test_pytests_own_junit_report_is_not_counted_twice(project):
    both = project({"test_a.py": "def test(): pass"}, "pytest --junitxml=j.xml", junit="j.xml")

    assert await both.statuses() == {"test_a.py::test": "passed"}
