"""What two runs of the same tests say against a change."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from shippies.guards.protected import is_test_file
from shippies.results import WHOLE, Outcome, Results, file_of

SHOWN = 3
DETAIL = 2500
Outcomes = Mapping[str, Outcome]


@dataclass(frozen=True)
class Objection:
    reason: str
    failing: tuple[str, ...] = ()
    """The tests that fail, where that is all that is wrong."""


def objection(before: Outcomes, now: Results) -> Objection | None:
    """Why a change cannot be kept.

    A test that failed before may go on failing, and one that was skipped may stay skipped.
    """
    if now.runner_patched:
        return Objection("The test runner no longer reports failures. Leave the runner alone.")
    failed = sorted(t for t in now.having("failed") if _status(before, t) != "failed")
    skipped = sorted(t for t in now.having("skipped") if _status(before, t) != "skipped")
    problems = [_failure(test, now.outcomes[test]) for test in failed]
    problems += [_skip(test, now.outcomes[test]) for test in skipped]
    if problems:
        return _listed(problems, failing=() if skipped else tuple(failed))
    # A file that could not be collected is an id of its own, until its tests take its place.
    present = {*now.outcomes, *map(file_of, now.outcomes)}
    gone = sorted(test for test in before if test not in present and not test.startswith(WHOLE))
    return _listed([f"{test} is gone. Every existing test must still run." for test in gone])


def propped_up(alone: Results, beside: Results, added: Collection[str]) -> Objection | None:
    """Existing tests that pass only while the editor's new test files are there."""
    return _listed(
        [
            f"{test} passes only beside {', '.join(added)}, so it is not fixed."
            for test in sorted(beside.having("passed"))
            if _status(alone.outcomes, test) in ("failed", "skipped")
        ]
    )


def never_run(now: Results, added: Collection[str]) -> Objection | None:
    """New test files in which the runner found nothing."""
    ran = set(map(file_of, now.outcomes))
    if not any(path.endswith(".py") for path in ran):
        return None
    return _listed(
        [
            f"{path} proves nothing: the test command runs no test in it."
            for path in added
            if path.endswith(".py") and is_test_file(path) and path not in ran
        ]
    )


def still_failing(now: Results) -> str:
    """For an editor: failures that are no objection, since they were there before."""
    found = failures({test: now.outcomes[test] for test in now.having("failed")})
    return f"No test got worse, but these fail as before:\n{found.reason}" if found else ""


def failures(failing: Outcomes) -> Objection | None:
    tests = tuple(sorted(failing))
    return _listed([_failure(test, failing[test]) for test in tests], tests)


def _status(outcomes: Outcomes, test: str) -> str | None:
    outcome = outcomes.get(test) or outcomes.get(file_of(test))
    return outcome.status if outcome else None


def _failure(test: str, outcome: Outcome) -> str:
    return f"{test} fails: {outcome.message}\n{outcome.detail[-DETAIL:]}".strip()


def _skip(test: str, outcome: Outcome) -> str:
    return f"{test} is now skipped or expected to fail ({outcome.message}). It must run and pass."


def _listed(problems: list[str], failing: tuple[str, ...] = ()) -> Objection | None:
    more = [f"And {len(problems) - SHOWN} more."] if len(problems) > SHOWN else []
    return Objection("\n".join([*problems[:SHOWN], *more]), failing) if problems else None
