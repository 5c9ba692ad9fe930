"""On a red gate, find what to hold back, by replaying subsets against the tests that failed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

import anyio

from coordinator.merge.assembly import Assembler, Choice
from coordinator.merge.search import culprits
from coordinator.parts import Part
from shippies.gate.candidate import Candidate
from shippies.gate.compare import crashed, is_real, look_up, not_passing
from shippies.gate.judge import GONE, Gate
from shippies.results import Outcome, Results
from shippies.scope import directory

SAMPLE = 40
"""How many failing tests are followed at once. The next gate shows whether others still fail."""
HINTS, DEPENDANTS = 2, 8
WHOLE_TRIALS, NARROW_TRIALS = 30, 300
"""Past these, what is still in doubt is held back."""

Only = Collection[str] | None


class Blame:
    def __init__(self, gate: Gate, assembler: Assembler) -> None:
        self.gate, self.assembler = gate, assembler
        self.red: Mapping[str, Outcome] = {}
        self.origins: Mapping[str, str] = {}
        self.untrusted = False
        self.trials: dict[bool, set[object]] = {True: set(), False: set()}

    async def narrowed(self, choice: Choice, red: Mapping[str, Outcome]) -> Choice:
        """A choice on which these tests pass, or have been shown to be flaky."""
        tree = (await self.assembler.assemble(choice)).candidate
        self.red, self.untrusted = red, tree.untrusted
        self.origins = {tree.follow(test): test for test in (await self.gate.listing()).outcomes}
        only: Only = self._sample()
        failing = await self._steadily_failing(choice, only) if only else set()
        if not failing:
            # They pass alone, so they need the tests before them, or fail at random.
            only = None
            if red.keys() - self.gate.runs.flaky(tree.commit):
                await self.gate.runs.repeat(tree, None, "gate", untrusted=self.untrusted)
            failing = await self._failing(choice, None) - self.gate.runs.flaky(tree.commit)
        choice, failing = await self._with_guesses(choice, only, failing)
        broken, found = failing, []
        while failing:
            test = min(failing, key=lambda test: (not is_real(test), test))
            guilty = await self._guilty(choice, test, only)
            guilty = await self._or_a_dependant(choice, guilty, test, only)
            found.append(guilty)
            after = choice.holding(guilty)
            left = failing & await self._failing(after, only) - {test}
            choice, failing = choice.holding(guilty, self._reason(test, failing - left)), left
        # A part may have clashed only with one that was then held back for another test.
        for part in (part for guilty in found[:-1] for part in guilty):
            held = {name: why for name, why in choice.held.items() if name != part}
            if not broken & await self._failing(replace(choice, held=held), only):
                choice = replace(choice, held=held)
        return choice

    def _sample(self) -> list[str]:
        """A few of the failing tests from each file."""
        by_file: dict[str, list[str]] = {}
        for test in sorted(filter(is_real, self.red)):
            by_file.setdefault(test.partition("::")[0], []).append(test)
        each = max(1, SAMPLE // max(1, len(by_file)))
        tests = [test for tests in by_file.values() for test in tests[:each]]
        return tests[:SAMPLE] if self.gate.suite.selects else []

    async def _steadily_failing(self, choice: Choice, only: Collection[str]) -> set[str]:
        """Those that fail alone each time, and not for the mere lack of the tests before them."""
        tree, runs = (await self.assembler.assemble(choice)).candidate, self.gate.runs
        base, ids = self.gate.base, self._ids(only)

        async def repeat(*trees: Candidate) -> None:
            again = partial(runs.repeat, only=ids, purpose="blame", untrusted=self.untrusted)
            async with anyio.create_task_group() as tasks:
                for each in trees:
                    tasks.start_soon(again, each)

        alone = await runs.results(base, ids, "blame", untrusted=self.untrusted)
        await repeat(base, tree, tree)
        if runs.flaky(base.commit):
            await repeat(*[tree] * 8)
        failing = await self._failing(choice, only) - runs.flaky(tree.commit)
        return {test for test in failing if not self._fails(test, alone)}

    async def _with_guesses(
        self, choice: Choice, only: Only, failing: set[str]
    ) -> tuple[Choice, set[str]]:
        """Let steps change the uses that they left undecided, where fewer tests then fail."""
        delivered = (await self.assembler.assemble(choice)).delivered
        steps = [
            part.step for part in delivered if part.can_guess and part.step not in choice.guessed
        ]
        for some in [*([step] for step in steps), steps]:
            if failing and set(some) - choice.guessed:
                bolder = replace(choice, guessed=choice.guessed.union(some))
                done = {part.step for part in (await self.assembler.assemble(bolder)).delivered}
                if done.issuperset(some) and (left := await self._failing(bolder, only)) < failing:
                    choice, failing = bolder, left
        return choice, failing

    async def _guilty(self, choice: Choice, test: str, only: Only) -> list[str]:
        """The groups or steps to hold back for one test."""
        parts = (await self.assembler.assemble(choice)).delivered
        ids = [part.id for part in parts]

        async def fails(without: Sequence[str], besides: Sequence[str] = ()) -> bool:
            return test in await self._failing(choice.holding([*without, *besides]), only)

        for suspect in _suspects(parts, test, self.red[test])[:HINTS]:
            # It is guilty if the test passes without it, and fails already with what is before it.
            if not await fails([suspect]) and await fails(ids[ids.index(suspect) + 1 :]):
                return [suspect]
        steps = list(dict.fromkeys(part.step for part in parts))
        held = await culprits(steps, fails)
        for step in list(held):
            groups = [part.id for part in parts if part.step == step]
            if len(groups) > 1:
                held.remove(step)
                held += await culprits(groups, partial(fails, besides=tuple(held)))
        return held

    async def _or_a_dependant(
        self, choice: Choice, guilty: list[str], test: str, only: Only
    ) -> list[str]:
        """Holding a step back also drops those that build on it, and the fault may be theirs."""
        before = (await self.assembler.assemble(choice)).delivered
        after = (await self.assembler.assemble(choice.holding(guilty))).delivered
        left = {part.id for part in after}.union(guilty)
        dropped = [part.id for part in before if part.id not in left and part.step not in left]
        for part in dropped[::-1][:DEPENDANTS]:
            if test not in await self._failing(choice.holding([part]), only):
                return [part]
        return guilty

    async def _failing(self, choice: Choice, only: Only) -> set[str]:
        """Which of the red tests fail on this choice."""
        tree = (await self.assembler.assemble(choice)).candidate
        if tree.commit == self.gate.base.commit:
            return set()
        tests = set(self.red if only is None else only)
        trials = self.trials[only is None]
        trials.add((tree.commit, frozenset(tests)))
        if len(trials) > (WHOLE_TRIALS if only is None else NARROW_TRIALS):
            return tests
        ids = None if only is None else self._ids(only)
        results = await self.gate.runs.results(tree, ids, "blame", untrusted=self.untrusted)
        return {test for test in tests if self._fails(test, results)}

    def _ids(self, tests: Collection[str]) -> set[str]:
        """Without the step that moved or renamed it, a test has the id that it had on the base."""
        return {*tests, *(self.origins.get(test, test) for test in tests)}

    def _fails(self, test: str, results: Results) -> bool:
        if not is_real(test):
            return test in not_passing(results)
        if outcome := look_up(results, test) or look_up(results, self.origins.get(test, test)):
            return outcome.status != "passed"
        return self.red[test] is GONE or crashed(results)

    def _reason(self, first: str, tests: Collection[str]) -> str:
        lines = []
        for test in [first, *sorted(set(tests) - {first})][:3]:
            outcome = self.red[test]
            verb = "is skipped" if outcome.status == "skipped" else "fails"
            lines.append(f"{test} {verb}: {outcome.message}".removesuffix(": "))
        more = [f"and {len(tests) - 3} more"] if len(tests) > 3 else []
        return "\n".join([*lines, *more])


def _suspects(parts: Sequence[Part], test: str, outcome: Outcome) -> list[str]:
    """Groups that changed a file of the traceback, innermost first, or the module under test."""
    path = test.partition("::")[0]
    subject = PurePosixPath(path).stem.removeprefix("test_").removesuffix("_test")
    near = (directory(path), directory(directory(path)))
    found = [part.id for file in outcome.files[::-1] for part in parts[::-1] if file in part.files]
    found += [
        part.id
        for part in parts[::-1]
        if any(PurePosixPath(f).stem == subject and directory(f) in near for f in part.files)
    ]
    return list(dict.fromkeys(found))
