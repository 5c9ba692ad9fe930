"""The validators' test runs. Groups that finish together share one, which is split when red.

A group is only ever rejected by a run of its own change alone, on the tests that it chose itself.
"""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from dataclasses import replace as with_fields
from functools import partial

from anyio import to_thread
from msgspec.structs import replace

from shippies.gate.compare import timed_out
from shippies.gate.luck import TRIES, TRIES_IF_FLAKY, best_of, flaky_in
from shippies.guards.outcomes import Objection, Outcomes
from shippies.guards.protected import test_files
from shippies.results import Results, file_of
from shippies.store import Store
from shippies.suite import Suite
from shippies.tree import Edits
from subagents.batching import Batcher, both
from subagents.once import Once

FILES_A_START = 100
"""About so many test files are listed in the time that it takes to start the runner."""
PATIENCE = 60.0
SLOWDOWN = 10
"""A run hangs if it outlasts our patience, and this many runs of the tree before the change."""

Selection = frozenset[str] | None
"""Test files or ids. `None` is the whole suite."""


@dataclass(frozen=True)
class Trial:
    commit: str
    edits: Edits
    tests: Selection
    judge: Callable[[Outcomes, Results], Objection | None]
    """Given the outcomes at `commit`, and the results with the edits."""


@dataclass(frozen=True)
class Tried:
    results: Results
    objection: Objection | None
    worse_by: int
    """How many more tests fail than before, if any fails."""
    before: Outcomes
    flaky: frozenset[str] = frozenset()
    """Tests that both passed and failed. They count as passed in `results`."""


class Trials:
    def __init__(self, suite: Suite, store: Store) -> None:
        self._suite, self._store = suite, store
        self._patience = PATIENCE
        self._flaky: set[str] = set()
        self._batcher: Batcher[Trial, Tried] = Batcher(self._settle, at_once=1)
        self._once = Once()
        self._batches = Counter[str]()

    async def run(self, trial: Trial, *, adds_tests: bool = False) -> Tried:
        # One group's new tests must not prop up the run that another makes without its own.
        return await self._batcher.ask((trial.commit, adds_tests), trial)

    async def baseline(self, commit: str, tests: Selection, *, collect: bool = False) -> Results:
        """Confined like the changes that it is compared with, so that it too lacks the network."""
        tests = tests if self._suite.selects else None
        run = partial(self._suite.run, commit, untrusted=True, only=tests, collect=collect)
        return await self._once((commit, tests, collect), run)

    async def _settle(self, trials: Sequence[Trial]) -> list[Tried]:
        paths = [path for trial in trials for path in trial.edits]
        if len(set(paths)) < len(paths):
            return await self._halves(trials)
        tried = await self._together(trials)
        doubted = [trial for trial, t in zip(trials, tried, strict=True) if t.objection]
        if not doubted:
            return tried
        if len(trials) == 1:
            return [await self._unless_unlucky(trials, 0, tried[0])]
        again = iter(await (self._halves if len(doubted) == len(trials) else self._settle)(doubted))
        settled = [next(again) if t.objection else t for t in tried]
        if any(t.objection for t in settled):
            return settled
        # Red together and green apart: they clash, which is for the gate, or a test is flaky.
        place = trials.index(doubted[0])
        flaky = (await self._unless_unlucky(trials, place, tried[place])).flaky
        settled[place] = with_fields(settled[place], flaky=settled[place].flaky | flaky)
        return settled

    async def _unless_unlucky(self, trials: Sequence[Trial], place: int, tried: Tried) -> Tried:
        """Repeat a run that one trial found red, since a flaky test must not use up attempts."""
        trial, runs = trials[place], [tried.results]
        while len(runs) < self._tries(tried):
            runs.append((await self._together(trials))[place].results)
            flaky = frozenset(flaky_in(runs))
            self._flaky |= flaky
            tried = _judged(trial, tried.before, best_of(runs), trial.tests, flaky)
        return tried

    def _tries(self, tried: Tried) -> int:
        """The editor's own new tests get no second one."""
        failing = set(tried.objection.failing if tried.objection else ())
        if not failing or failing - set(tried.before) or timed_out(tried.results.outcomes.values()):
            return 1
        return TRIES_IF_FLAKY if failing <= self._flaky and self._suite.selects else TRIES

    async def _halves(self, trials: Sequence[Trial]) -> list[Tried]:
        half = len(trials) // 2
        first, second = await both(self._settle(trials[:half]), self._settle(trials[half:]))
        return first + second

    async def _together(self, trials: Sequence[Trial]) -> list[Tried]:
        parent = trials[0].commit
        edits = {path: file for trial in trials for path, file in trial.edits.items()}
        tests = _union([trial.tests for trial in trials])
        commit = await to_thread.run_sync(self._store.commit, parent, edits)
        now, listed = await both(
            self._unless_hung(parent, commit, tests), self._listed(parent, tests)
        )
        # Where each run is a whole one, groups wait their turn, so that more of them share it.
        self._batcher.turns.total_tokens = (os.cpu_count() or 1) if self._suite.selects else 1
        before = await self._before(parent, tests, listed, now)
        return [_judged(trial, before, now, tests) for trial in trials]

    async def _listed(self, commit: str, tests: Selection) -> Results:
        """The tests at `commit`. The suite is listed once, whole, as soon as that pays."""
        files = await to_thread.run_sync(lambda: test_files(self._store.tree(commit)))
        self._batches[commit] += 1
        if tests is None or len(files) > FILES_A_START * self._batches[commit]:
            return await self.baseline(commit, tests, collect=True)
        every = (await self.baseline(commit, None, collect=True)).outcomes
        return Results({test: every[test] for test in every if file_of(test) in tests})

    async def _unless_hung(self, parent: str, commit: str, tests: Selection) -> Results:
        """An endless loop must not cost the time limit of a whole suite, at every attempt."""
        limit = self._patience
        results = await self._suite.run(commit, untrusted=True, only=tests, timeout=limit)
        if results.seconds < limit:
            return results
        usual = (await self.baseline(parent, tests)).seconds
        self._patience = max(self._patience, usual * SLOWDOWN)
        if usual * SLOWDOWN <= limit:
            return results
        return await self._suite.run(commit, untrusted=True, only=tests, timeout=usual * SLOWDOWN)

    async def _before(
        self, commit: str, tests: Selection, listed: Results, now: Results
    ) -> Outcomes:
        """The outcomes at `commit`, running no more than is needed to judge `now`."""
        if now.having("failed") or (now.per_test and not listed.outcomes):
            return (await self.baseline(commit, tests)).outcomes
        if skipped := now.having("skipped"):
            return listed.outcomes | (await self.baseline(commit, frozenset(skipped))).outcomes
        return listed.outcomes


def _union(selections: Sequence[Selection]) -> Selection:
    return None if None in selections else frozenset().union(*filter(None, selections))


def _judged(
    trial: Trial,
    before: Outcomes,
    now: Results,
    run: Selection,
    flaky: frozenset[str] = frozenset(),
) -> Tried:
    others = run - trial.tests if run and trial.tests and not now.whole else frozenset()
    before = {test: outcome for test, outcome in before.items() if file_of(test) not in others}
    own = {test: outcome for test, outcome in now.outcomes.items() if file_of(test) not in others}
    results = replace(now, outcomes=own)
    worse_by = len(results.having("failed")) - len(Results(before).having("failed"))
    return Tried(results, trial.judge(before, results), worse_by, before, flaky)
