from hypothesis import given
from hypothesis import strategies as st

from coordinator.schedule.ranking import Spectrum, Suspect, ranked
from coordinator.schedule.suspects import Trace, by_cause, trace_of
from shippies.results import Outcome
from shippies.tree import Tree

FILES = {
    "a.py": "def shared():\n    return Berth\n\n\ndef odd():\n    return RATE\n",
    "rates.py": "from base import BASE\nRATE = BASE\n",
    "base.py": "BASE = load('rates.json')\n",
    "berth.py": "class Berth:\n    def free(self):\n        return UNUSED\n",
    "other.py": "UNUSED = 1\n",
    "data/rates.json": "{}",
    "tests/test_a.py": "from a import *\n\n\ndef test_a():\n    assert shared() == odd()\n",
}
RAN = {
    "a.py": {1, 2, 5, 6},
    "rates.py": {1, 2},
    "base.py": {1},
    "other.py": {1},
    "berth.py": {1, 2},
}
EDITABLE = FILES.keys() - {"tests/test_a.py"}


def traced():
    failures = {"tests/test_a.py::test_a": Outcome("failed")}
    return trace_of(failures, RAN, Tree.of(FILES), EDITABLE)


def test_values_are_followed_to_the_modules_and_data_that_set_them():
    assert traced().close == {"a.py", "berth.py", "rates.py", "base.py", "data/rates.json"}
    assert traced().loaded == EDITABLE


def order(failing, passing, detail="", files=FILES):
    failures = {"tests/test_a.py::test_a": Outcome("failed", detail=detail)}
    trace = trace_of(failures, failing, Tree.of(files), EDITABLE)
    in_the_test = {"a.py": failing["a.py"]}
    return ranked([trace.suspects], Spectrum([in_the_test], passing))


def test_what_no_passing_test_ran_comes_first():
    assert order(RAN, [{"a.py": {2}}])[0] == ("a.py", 6)
    assert order(RAN, [{"a.py": {6}}])[0] == ("a.py", 2)


def test_the_line_that_raised_leads_those_that_ran_with_it():
    assert order(RAN, [], 'tests/test_a.py:5: in test_a\n  File "./a.py", line 6')[0] == ("a.py", 6)


def test_an_error_on_import_is_the_first_suspect():
    assert order(RAN, [], "base.py:1: in <module>")[0] == ("base.py", 1)


def test_a_huge_word_or_number_in_a_failure_hides_no_frame():
    detail = f"{'ab' * 100_000} x.y:{'1' * 5000}\nbase.py:1: in <module>"
    assert order(RAN, [], detail)[0] == ("base.py", 1)


def test_a_condition_answers_for_a_raise_that_only_failing_tests_reach():
    code = "def odd(n):\n    n = abs(n)\n    if n > 0:\n        raise ValueError\n    return n\n"
    passing = [{"a.py": {2, 3, 5}}] * 3
    found = order({"a.py": {2, 3, 4}}, passing, "a.py:4: in odd", FILES | {"a.py": code})
    assert found[0] == ("a.py", 3)


def test_a_cause_with_many_failures_does_not_hide_another():
    many, one = [Suspect("a.py", line) for line in (1, 2, 3)], [Suspect("b.py", 1)]
    assert ranked([many, many, one], Spectrum())[:2] == [("a.py", 1), ("b.py", 1)]


paths = st.frozensets(st.sampled_from("abcdefgh"), min_size=1, max_size=3)


@given(st.lists(st.tuples(paths, paths), max_size=6))
def test_each_file_goes_to_one_group_which_has_all_its_likely_files(pairs):
    traces = [Trace((str(n),), (), a, a | b) for n, (a, b) in enumerate(pairs)]
    found = by_cause(traces)
    held = [path for _, files in found for path in files]
    assert sorted(held) == sorted({path for trace in traces for path in trace.loaded})
    assert sum(len(cluster) for cluster, _ in found) == len(traces)
    assert all(trace.close <= set(files) for cluster, files in found for trace in cluster)
