"""What a test that did not pass means, given what the base did. Pure decisions."""

from collections.abc import Collection, Iterable
from typing import Literal

from shippies.results import TIMED_OUT, WHOLE, Outcome, Results

Meaning = Literal["regression", "old-failure", "failure-now-skipped", "fine"]

PATCHED = "(a planted failing test)"
BEST_FIRST = ("passed", "collected", "failed", "skipped")


def look_up(results: Results, test: str) -> Outcome | None:
    """A file or a runner that did not load answers for its tests, and tests for their file."""
    if test in results.outcomes:
        return results.outcomes[test]
    if results.unusable and not results.per_test:
        return results.outcomes.get(WHOLE)
    file, colons, _ = test.partition("::")
    if colons:
        return results.outcomes.get(file)
    inside = (o for t, o in results.outcomes.items() if t.startswith((f"{test}::", f"{test}/")))
    return min(inside, key=lambda outcome: BEST_FIRST.index(outcome.status), default=None)


def passed(results: Results, test: str) -> bool:
    outcome = look_up(results, test)
    return outcome is not None and outcome.status == "passed"


def cleared(results: Results, test: str) -> bool:
    """Beside per-test results, a command as a whole has an outcome only if it fails."""
    return passed(results, test) or (not is_real(test) and test not in results.outcomes)


def is_among(test: str, ids: Collection[str]) -> bool:
    """As for pytest, the id of a file, a class or a function stands for all the tests in it.

    Our ids start at the repository's root, and pytest's own may start further down.
    """
    return any(f"/{name}{end}" in f"/{test}::" for name in ids for end in ("::", "["))


def not_passing(results: Results) -> dict[str, Outcome]:
    found = {t: o for t, o in results.outcomes.items() if o.status in ("failed", "skipped")}
    if results.runner_patched:
        found[PATCHED] = Outcome("failed", "the test runner no longer reports failures")
    return found


def is_real(test: str) -> bool:
    """Whether the id names something that a runner can select."""
    return not test.startswith((WHOLE, PATCHED))


def crashed(results: Results) -> bool:
    return any(test.startswith(WHOLE) for test in results.having("failed"))


def timed_out(outcomes: Iterable[Outcome]) -> bool:
    """Such a run is too slow to repeat."""
    return any(outcome.message.startswith(TIMED_OUT) for outcome in outcomes)


def meaning(now: Outcome, base: Outcome | None, *, certain: bool) -> Meaning | None:
    """`None` where only a whole run of the base can tell.

    Passing alone proves a pass, and the same reason an old skip. Failing alone proves nothing,
    since the test may need those before it.
    """
    if base and base.status == "passed":
        return "regression"
    if base and base.status == now.status == "skipped" and base.message == now.message:
        return "fine"
    if not certain:
        return None
    failed_before = base is not None and base.status == "failed"
    if now.status == "failed":
        return "old-failure" if failed_before else "regression"
    return "failure-now-skipped" if failed_before else "fine"
