"""The real gate and search, over a made-up suite whose one flaky test fails by seeded chance."""

import random

import anyio
import pytest

from coordinator.journal.events import Options
from coordinator.project import Project
from coordinator.run import begin, drive
from shippies.plan.types import Create, Plan
from shippies.results import Outcome, Results
from shippies.suite import Suite

LUCK, STEADY = "test_it.py::test_luck", "test_it.py::test_steady"
SEEDS = range(12)


@pytest.fixture
def verdict_of(make_repo, monkeypatch):
    """Each step adds a file. A file named after a test breaks that test for good."""
    project = Project(make_repo({}), sandbox=False)

    def verdict_of(files, luck):
        """`luck` says whether the flaky test passes this time. Also returns whether it failed."""
        draws = []

        def status(test, tree):
            if test.rpartition("::")[2] in tree:
                return "failed"
            if test == LUCK:
                draws.append(luck())
            return "passed" if test == STEADY or draws[-1] else "failed"

        async def run(_, commit, *, only=None, collect=False, **__):
            tree, tests = project.store.tree(commit), sorted(only or (LUCK, STEADY))
            outcomes = {t: Outcome("collected" if collect else status(t, tree)) for t in tests}
            return Results(outcomes, whole=only is None and not collect)

        monkeypatch.setattr(Suite, "run", run)
        plan = Plan(steps=tuple(Create(id=file, file=file, content="") for file in files))
        verdict = anyio.run(drive, project, begin(project, plan, Options()), Options())
        return verdict, not all(draws)

    return verdict_of


def by_chance(seed, odds=0.5):
    chance = random.Random(seed)
    return lambda: chance.random() > odds


def in_turn(outcomes):
    rest = iter(outcomes)
    return lambda: next(rest, "P") == "P"


def delivered(verdict):
    return [step.id for step in verdict.steps if step.status == "done"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_flaky_test_that_fails_is_reported_and_blames_no_step(verdict_of, seed):
    verdict, failed = verdict_of(["one", "two"], by_chance(seed))

    assert delivered(verdict) == ["one", "two"]
    assert verdict.status == ("REVIEW" if failed else "SUCCESS")
    assert all(LUCK in finding.message for finding in verdict.findings)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("broken", ["test_steady", "test_luck"])
def test_a_flaky_test_hides_no_regression_not_even_its_own(verdict_of, seed, broken):
    verdict, _ = verdict_of(["one", broken, "two"], by_chance(seed, 0.3))
    assert delivered(verdict) == ["one", "two"]


@pytest.mark.parametrize(
    "outcomes",
    [
        pytest.param("F P FPFP", id="twice more on the tree"),
        pytest.param("F P PPPPP F", id="again in the whole suite"),
        pytest.param("F FF", id="twice on the base"),
    ],
)
def test_a_run_of_bad_luck_is_still_told_from_a_steady_failure(verdict_of, outcomes):
    verdict, _ = verdict_of(["one"], in_turn(outcomes.replace(" ", "")))

    assert delivered(verdict) == ["one"]
    assert [finding.kind for finding in verdict.findings] == ["flaky"]
