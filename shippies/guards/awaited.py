"""Tests that fail before a change, and must pass after it."""

import re
from collections.abc import Collection

from shippies.guards.outcomes import Objection, Outcomes, objection
from shippies.guards.protected import is_protected
from shippies.results import WHOLE, Outcome, Results, file_of
from shippies.tree import Tree

NO_CONFTEST = "while loading conftest"
NOT_RUN = Outcome("failed", "it was not run")


def selection(awaited: Collection[str], tree: Tree) -> frozenset[str] | None:
    """The test files to run. `None`, the whole suite, where an id names no file."""
    files = frozenset(map(file_of, awaited))
    return files if all(path in tree for path in files) else None


def unmet(awaited: Collection[str], now: Results) -> dict[str, Outcome]:
    """What still fails. The id of a file that could not be loaded stands for all its tests."""
    left: dict[str, Outcome] = {}
    for test in awaited:
        found = _outcomes(test, now)
        failed = {name: outcome for name, outcome in found.items() if outcome.status == "failed"}
        # Beside per-test results, a command as a whole has an outcome only if it fails.
        passes = test.startswith(WHOLE) or any(o.status == "passed" for o in found.values())
        left |= failed if failed or passes else {test: NOT_RUN}
    return left


def gained(awaited: Collection[str], now: Results) -> frozenset[str]:
    """How far a change has come: the tests that pass, and the files that load at last."""
    found = {name: o for test in awaited for name, o in _outcomes(test, now).items()}
    loaded = [test for test in awaited if test not in found and _outcomes(test, now)]
    return frozenset([*loaded, *Results(found).having("passed")])


def stopped_in_code(base: Results, tree: Tree) -> bool:
    """Whether a conftest.py does not load, and the fault may be in code that an editor may mend."""
    trace = base.output.partition(NO_CONFTEST)[2]
    paths = re.findall(r"[\w./-]+\.py\b", trace)
    return any(path in tree and not is_protected(path, tree) for path in paths)


def objection_to_fix(before: Outcomes, now: Results) -> Objection | None:
    """What loads at last may hold tests that were always skipped. The gate reports them."""
    if before.keys() == {WHOLE} and NO_CONFTEST in before[WHOLE].detail:
        # No test ran before, so none has got worse.
        return objection({**before, **now.outcomes}, now)
    broken = Results(dict(before)).having("failed")
    skips = [t for t in now.having("skipped") if t not in before and file_of(t) in broken]
    return objection({**before, **{test: now.outcomes[test] for test in skips}}, now)


def _outcomes(test: str, now: Results) -> dict[str, Outcome]:
    inside = (f"{test}::", f"{test}/")
    return {t: o for t, o in now.outcomes.items() if t == test or t.startswith(inside)}
