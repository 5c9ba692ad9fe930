"""On a red gate, find what to hold back, by replaying subsets against the tests that failed."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from coordinator.merge.assembly import Choice
from coordinator.merge.search import culprits
from coordinator.merge.trials import Only, Trials
from coordinator.parts import Part
from shippies.gate.compare import is_real
from shippies.results import Outcome
from shippies.scope import directory

HINTS, DEPENDANTS = 2, 8


class Blame:
    def __init__(self, trials: Trials) -> None:
        self.trials, self.assembler, self.red = trials, trials.assembler, trials.red

    async def narrowed(self, choice: Choice) -> Choice:
        """A choice on which the red tests pass, or have been shown to be flaky."""
        only, failing = await self.trials.steady(choice)
        choice, failing = await self._with_guesses(choice, only, failing)
        broken, found = failing, []
        while failing:
            test = min(failing, key=lambda test: (not is_real(test), test))
            guilty = await self._guilty(choice, test, only)
            guilty = await self._or_a_dependant(choice, guilty, test, only)
            found.append(guilty)
            after = choice.holding(guilty)
            left = failing & await self.trials.failing(after, only) - {test}
            choice, failing = choice.holding(guilty, self._reason(test, failing - left)), left
        # A part may have clashed only with one that was then held back for another test.
        for part in (part for guilty in found[:-1] for part in guilty):
            held = {name: why for name, why in choice.held.items() if name != part}
            if not broken & await self.trials.failing(replace(choice, held=held), only):
                choice = replace(choice, held=held)
        return choice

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
                left = await self.trials.failing(bolder, only) if done >= set(some) else failing
                if left < failing:
                    choice, failing = bolder, left
        return choice, failing

    async def _guilty(self, choice: Choice, test: str, only: Only) -> list[str]:
        """The groups or steps to hold back for one test."""
        parts = (await self.assembler.assemble(choice)).delivered
        ids = [part.id for part in parts]

        async def fails(without: Sequence[str], besides: Sequence[str] = ()) -> bool:
            return test in await self.trials.failing(choice.holding([*without, *besides]), only)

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
            if test not in await self.trials.failing(choice.holding([part]), only):
                return [part]
        return guilty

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
