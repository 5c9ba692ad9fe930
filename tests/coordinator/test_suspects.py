from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from coordinator.schedule.suspects import Suspect, Trace, by_cause, ranked, trace_of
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


def traced(detail=""):
    failures = {"tests/test_a.py::test_a": Outcome("failed", detail=detail)}
    return trace_of(failures, RAN, Tree.of(FILES), EDITABLE)


def test_values_are_followed_to_the_modules_and_data_that_set_them():
    assert traced().close == {"a.py", "berth.py", "rates.py", "base.py", "data/rates.json"}
    assert traced().loaded == EDITABLE


def test_what_no_passing_test_ran_comes_first_after_the_frame_that_raised():
    assert ranked([traced()], [{"a.py": {2}}])[:2] == [("a.py", 5), ("a.py", 1)]
    detail = 'tests/test_a.py:5: in test_a\n  File "./base.py", line 1, in x'
    assert ranked([traced(detail)], [{"a.py": {2}}])[:2] == [("base.py", 1), ("a.py", 5)]


def test_a_cause_with_many_failures_does_not_hide_another():
    common = tuple(Suspect("a.py", line, frozenset([line])) for line in (1, 2, 3))
    many = Trace((), (), common, frozenset(), frozenset())
    one = replace(many, suspects=(Suspect("b.py", 1, frozenset([1])),))
    assert ranked([many, many, one], [])[:2] == [("a.py", 1), ("b.py", 1)]


paths = st.frozensets(st.sampled_from("abcdefgh"), min_size=1, max_size=3)


@given(st.lists(st.tuples(paths, paths), max_size=6))
def test_each_file_goes_to_one_group_which_has_all_its_likely_files(pairs):
    traces = [Trace((str(n),), (), (), a, a | b) for n, (a, b) in enumerate(pairs)]
    found = by_cause(traces)
    held = [path for _, files in found for path in files]
    assert sorted(held) == sorted({path for trace in traces for path in trace.loaded})
    assert sum(len(cluster) for cluster, _ in found) == len(traces)
    assert all(trace.close <= set(files) for cluster, files in found for trace in cluster)
