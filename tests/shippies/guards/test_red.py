import pytest

from shippies.guards.awaited import gained, unmet
from shippies.guards.diff import Diff
from shippies.guards.red import more_than_tests, objection_to_tests, wrong_reason
from shippies.results import WHOLE, Outcome, Results
from shippies.tree import File, Tree

TASK = "Add rebate(), a tenth of the fee, and a ledger."
TREE = Tree.of(
    {
        "yard/__init__.py": "",
        "yard/pricing.py": "def total_fee(tons):\n    return tons\n",
        "tests/test_old.py": "",
    }
)
PASSED, FAILED, SKIPPED = Outcome("passed"), Outcome("failed"), Outcome("skipped")
OLD, NEW = "tests/test_old.py::test_a", "tests/test_new.py::test_b"


def change(files):
    return Diff.of(TREE, {path: File(text.encode()) for path, text in files.items()})


@pytest.mark.parametrize(
    "message",
    [
        "assert 1 == 2",
        "TypeError: total_fee() got an unexpected keyword argument 'rebate'",
        "ImportError: cannot import name 'rebate' from 'yard.pricing'",
        "AttributeError: module 'yard.pricing' has no attribute 'discount'",
        "ModuleNotFoundError: No module named 'yard.rebates'",
        "ModuleNotFoundError: No module named 'ledger'",
    ],
)
def test_a_failure_for_want_of_the_code_is_right(message):
    assert wrong_reason(Outcome("failed", message), TASK, TREE) == ""


@pytest.mark.parametrize(
    ("message", "why"),
    [
        ("NameError: name 'reslt' is not defined", "reslt"),
        ("fixture 'tmp_pth' not found", "tmp_pth"),
        ("ModuleNotFoundError: No module named 'pytset'", "pytset"),
        ("ModuleNotFoundError: No module named 'yard.pricng'", "'pricing'"),
        ("ImportError: cannot import name 'total_fe' from 'yard.pricing'", "'total_fee'"),
        ("ImportError: cannot import name 'rebat' from 'yard.pricing'", "'rebate'"),
        ("AttributeError: module 'pytest' has no attribute 'aprox'", "aprox"),
    ],
)
def test_a_slip_of_the_test_itself_is_not(message, why):
    assert why in wrong_reason(Outcome("failed", detail=f"E   {message}"), TASK, TREE)


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({}, "no test was added"),
        ({"tests/test_new.py": "", "yard/pricing.py": ""}, "only add tests"),
        ({"tests/test_new.py": "", "yard/rebate.py": "x = 1\n"}, "only add tests"),
        (
            {"tests/test_new.py": "from a import b\ndef test_b():\n    assert b(c)\n"},
            "c is neither",
        ),
    ],
)
def test_the_test_phase_adds_sound_tests_and_no_code(files, why):
    [problem] = more_than_tests(change(files))
    assert why in problem


def test_the_test_phase_may_declare_dependencies():
    test = (
        "import os\nclass TestA:\n    n = 1\n    def test_b(self):\n        assert os, __file__\n"
    )
    assert not list(more_than_tests(change({"tests/test_new.py": test, "requirements.txt": "a"})))


@pytest.mark.parametrize(
    ("now", "why"),
    [
        ({OLD: PASSED, NEW: PASSED}, "No new test fails"),
        ({OLD: PASSED, NEW: SKIPPED}, "skipped"),
        ({OLD: FAILED, NEW: FAILED}, f"{OLD} fails"),
        ({OLD: PASSED, NEW: FAILED, WHOLE: FAILED}, WHOLE),
        ({WHOLE: Outcome("failed", "tests.setup failed")}, "tests.setup failed"),
    ],
)
def test_only_the_new_tests_may_be_red(now, why):
    diff = change({"tests/test_new.py": "x = 1"})
    assert why in objection_to_tests(diff, TASK, {OLD: PASSED}, Results(now)).reason


def test_a_file_that_did_not_load_is_cured_only_when_its_tests_pass():
    file = "tests/test_new.py"
    assert not unmet([file], Results({NEW: PASSED}))
    assert list(unmet([file], Results({NEW: FAILED}))) == [NEW]
    assert list(unmet([file], Results({NEW: SKIPPED}))) == [file]
    assert gained([file], Results({file: FAILED})) < gained([file], Results({NEW: FAILED}))
