"""What several runs of the same tests on the same tree say together. Pure decisions."""

from collections.abc import Sequence

from msgspec.structs import replace

from shippies.gate.compare import cleared
from shippies.results import Results
from shippies.tree import Finding

TRIES = 3
"""A failure is believed once it has come so many times in a row."""
TRIES_IF_FLAKY = 10
"""The same, for a test that is known to fail at random."""


def flaky_in(runs: Sequence[Results]) -> set[str]:
    """The tests that both passed and failed."""
    failed = {test for run in runs for test in run.having("failed")}
    return {test for test in failed if any(cleared(run, test) for run in runs)}


def best_of(runs: Sequence[Results]) -> Results:
    """The latest run, in which a test that has passed in another does not count as failing."""
    latest = runs[-1]
    failed = latest.having("failed") if runs[1:] else set()
    passes = {test: run.outcomes[test] for run in runs for test in failed & run.having("passed")}
    return replace(latest, outcomes=latest.outcomes | passes) if passes else latest


def flaky_finding(test: str) -> Finding:
    return Finding("flaky", f"{test} is flaky: it both passed and failed on the same tree.")
