"""Which of a gate's red tests fail on some choice of parts: what the search for a culprit asks."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial

import anyio

from coordinator.merge.assembly import Assembler, Choice
from shippies.gate.candidate import Candidate
from shippies.gate.compare import crashed, is_real, look_up, not_passing, timed_out
from shippies.gate.judge import GONE, Gate
from shippies.gate.luck import TRIES
from shippies.results import Outcome, Results

SAMPLE = 40
"""How many failing tests are followed at once. The next gate shows whether others still fail."""
WHOLE_TRIALS, NARROW_TRIALS = 30, 300
"""Past these, what is still in doubt is held back."""

Only = Collection[str] | None


@dataclass
class Allowance:
    """The trials of a merge, over all of its gates. One that is asked for again costs nothing."""

    whole: set[object] = field(default_factory=set)
    narrow: set[object] = field(default_factory=set)

    def grants(self, trial: object, *, whole: bool) -> bool:
        made, most = (self.whole, WHOLE_TRIALS) if whole else (self.narrow, NARROW_TRIALS)
        made.add(trial)
        return len(made) <= most


@dataclass(frozen=True)
class Trials:
    gate: Gate
    assembler: Assembler
    allowance: Allowance
    gated: Candidate
    red: Mapping[str, Outcome]
    origins: Mapping[str, str]
    """Without the step that moved or renamed it, a test has the id that it had on the base."""

    async def steady(self, choice: Choice) -> tuple[Only, set[str]]:
        """What to run in each trial, and the tests that then fail each time on the gated choice."""
        runs, tree, sample = self.gate.runs, self.gated, self._sample()
        if sample and (failing := await self._failing_alone(choice, sample)):
            return sample, failing
        # They pass alone, so they need the tests before them, or fail at random.
        for _ in range(1 if timed_out(self.red.values()) else TRIES - 1):
            if self.red.keys() - runs.flaky(tree.commit):
                await runs.repeat(tree, None, "gate", untrusted=tree.untrusted)
        return None, await self.failing(choice, None) - runs.flaky(tree.commit)

    async def failing(self, choice: Choice, only: Only) -> set[str]:
        tree = (await self.assembler.assemble(choice)).candidate
        if tree.commit == self.gate.base.commit:
            return set()
        tests = set(self.red if only is None else only)
        if not self.allowance.grants((tree.commit, frozenset(tests)), whole=only is None):
            return tests
        ids = None if only is None else self._ids(only)
        results = await self.gate.runs.results(tree, ids, "blame", untrusted=self.gated.untrusted)
        return {test for test in tests if self._fails(test, results)}

    def _sample(self) -> list[str]:
        """A few of the failing tests from each file."""
        by_file: dict[str, list[str]] = {}
        for test in sorted(filter(is_real, self.red)):
            by_file.setdefault(test.partition("::")[0], []).append(test)
        each = max(1, SAMPLE // max(1, len(by_file)))
        tests = [test for tests in by_file.values() for test in tests[:each]]
        return tests[:SAMPLE] if self.gate.suite.selects else []

    async def _failing_alone(self, choice: Choice, only: Collection[str]) -> set[str]:
        """Those that fail alone each time, and not for the mere lack of the tests before them."""
        base, tree, runs, ids = self.gate.base, self.gated, self.gate.runs, self._ids(only)

        async def repeat(*trees: Candidate) -> None:
            again = partial(runs.repeat, only=ids, purpose="blame", untrusted=tree.untrusted)
            async with anyio.create_task_group() as tasks:
                for each in trees:
                    tasks.start_soon(again, each)

        alone = partial(runs.results, base, ids, "blame", untrusted=tree.untrusted)
        await alone()
        # A failure on the base shows a flaky test as well as a pass on the tree does.
        pairs = 1 if timed_out(self.red.values()) else TRIES - 1
        await repeat(tree, *[base, tree] * pairs)
        failing = await self.failing(choice, only) - runs.flaky(tree.commit)
        before = await alone()
        return {test for test in failing if not self._fails(test, before)}

    def _ids(self, tests: Collection[str]) -> set[str]:
        return {*tests, *(self.origins.get(test, test) for test in tests)}

    def _fails(self, test: str, results: Results) -> bool:
        if not is_real(test):
            return test in not_passing(results)
        if outcome := look_up(results, test) or look_up(results, self.origins.get(test, test)):
            return outcome.status != "passed"
        return self.red[test] is GONE or crashed(results)
