import pytest
from hypothesis import given
from hypothesis import strategies as st

from shippies.guards.outcomes import never_run, objection, propped_up
from shippies.results import WHOLE, Outcome, Results

TEST = "t.py::test_a"
STATUSES = st.sampled_from(["passed", "failed", "skipped"])


def ran(statuses, **facts):
    return Results({test: Outcome(s, "why") for test, s in statuses.items() if s}, **facts)


@pytest.mark.parametrize(
    ("before", "now", "says"),
    [
        ("passed", "failed", "fails"),
        ("collected", "failed", "fails"),
        ("skipped", "failed", "fails"),
        (None, "failed", "fails"),
        ("passed", "skipped", "skipped"),
        ("failed", "skipped", "skipped"),
        (None, "skipped", "skipped"),
        ("collected", None, "gone"),
        ("failed", None, "gone"),
    ],
)
def test_a_test_that_got_worse_is_an_objection(before, now, says):
    found = objection(ran({TEST: before}).outcomes, ran({TEST: now}))
    assert says in found.reason
    assert found.failing == ((TEST,) if says == "fails" else ())


@given(st.dictionaries(st.sampled_from([TEST, "t.py::test_b", "u.py", WHOLE]), STATUSES))
def test_the_same_outcomes_or_all_passing_are_no_objection(statuses):
    before = ran(statuses).outcomes
    assert objection(before, ran(statuses)) is None
    assert objection(before, ran(dict.fromkeys(statuses, "passed"))) is None


def test_a_file_that_can_be_collected_at_last_may_still_fail():
    assert objection(ran({"t.py": "failed"}).outcomes, ran({TEST: "failed"})) is None


def test_a_patched_runner_is_an_objection_however_green():
    assert "runner" in objection({}, ran({TEST: "passed"}, runner_patched=True)).reason


def test_a_test_that_needs_the_new_test_files_is_not_fixed():
    beside = ran({TEST: "passed", "test_new.py::test_b": "passed"})
    assert "only beside" in propped_up(ran({TEST: "failed"}), beside, ["test_new.py"]).reason
    assert propped_up(ran({TEST: "passed"}), beside, ["test_new.py"]) is None


def test_a_new_test_file_must_be_run():
    assert "runs no test" in never_run(ran({TEST: "passed"}), ["test_new.py"]).reason
    assert never_run(ran({WHOLE: "passed"}), ["test_new.py"]) is None
