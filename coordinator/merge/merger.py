"""Merge optimistically and gate once. On red, hold back the culprit and gate the rest."""

from dataclasses import replace

from coordinator.changes import Changes
from coordinator.journal.state import State
from coordinator.mechanical import Mechanic
from coordinator.merge.assembly import Assembler, Assembly, Choice
from coordinator.merge.blame import Blame
from coordinator.merge.trials import Allowance, Trials
from coordinator.parts import Part
from coordinator.strays import oversized_files, stray_paths
from coordinator.verdict import Counts, StepVerdict, Verdict, reason_of, status_of
from shippies.gate.compare import passed
from shippies.gate.judge import Gate, Judgement
from shippies.results import Results

GATES = 8
"""If the tree is still red after so many, nothing is delivered."""


class Merger:
    def __init__(self, state: State, mechanic: Mechanic, changes: Changes, gate: Gate) -> None:
        self.state, self.changes, self.gate = state, changes, gate
        self.assembler = Assembler(state, mechanic, changes)
        self.allowance = Allowance()

    async def merge(self) -> Verdict:
        choice = await self._with_attempts_green_together(Choice(skipped=self.state.skipped))
        for _ in range(GATES):
            assembly = await self.assembler.assemble(choice)
            judgement = await self._judge(assembly)
            if not judgement.red:
                return await self._verdict(choice, assembly, judgement)
            choice = await Blame(await self._trials(assembly, judgement)).narrowed(choice)
        reason = f"the suite was still red after {GATES} gates: {min(judgement.red)} fails"
        choice = choice.holding(assembly.statuses, reason)
        assembly = await self.assembler.assemble(choice)
        return await self._verdict(choice, assembly, await self._judge(assembly))

    async def _judge(self, assembly: Assembly) -> Judgement:
        if assembly.delivered or set(assembly.statuses.values()) == {"done"}:
            return await self.gate.judge(assembly.candidate)
        await self.gate.listing()  # There is nothing to gate, but a base with no tests is an error.
        return Judgement(Results({}), {})

    async def _trials(self, assembly: Assembly, judgement: Judgement) -> Trials:
        tree = assembly.candidate
        origins = {tree.follow(test): test for test in (await self.gate.listing()).outcomes}
        return Trials(self.gate, self.assembler, self.allowance, tree, judgement.red, origins)

    def _red_alone(self) -> dict[str, tuple[str, ...]]:
        parts = (part for step in self.state.groups for part in self.state.parts_of(step))
        return {part.id: part.failing for part in parts if part.failing and part.files}

    async def _with_attempts_green_together(self, choice: Choice) -> Choice:
        """Attempts that only the tests rejected get one try together."""
        attempts = self._red_alone()
        if not attempts:
            return choice
        together = await self.assembler.assemble(replace(choice, revived=frozenset(attempts)))
        if len(together.delivered) < 2:
            return choice
        tree, tests = together.candidate, {test for tests in attempts.values() for test in tests}
        results = await self.gate.runs.results(tree, tests, "together", untrusted=True)
        green = [g for g, tests in attempts.items() if all(passed(results, t) for t in tests)]
        return replace(choice, revived=frozenset(green))

    async def _verdict(self, choice: Choice, assembly: Assembly, judgement: Judgement) -> Verdict:
        everything = replace(choice, held={}, revived=frozenset(self._red_alone()))
        steps, commit = [], self.changes.base
        by_step: dict[str, list[Part]] = {step: [] for step in assembly.statuses}
        for part in assembly.parts:
            by_step[part.step].append(part)
        for step, status in assembly.statuses.items():
            edits = self.changes.together(part for part in by_step[step] if part.status == "done")
            commit = self.changes.store.commit(commit, edits)
            reason = reason_of(status, by_step[step])
            steps.append(StepVerdict(step, status, tuple(sorted(edits)), reason, commit))
        kept = (part for part in assembly.parts if part.status in ("done", "idle"))
        findings = (*(finding for part in kept for finding in part.findings), *judgement.findings)
        made = (path for part in assembly.parts for path in part.files)
        findings += tuple(
            stray_paths(self.state.plan.steps, assembly.statuses, self.changes.base_tree, made)
        )
        findings += tuple(oversized_files(self.state.plan.steps, self.changes.base_tree))
        results = judgement.results
        counts = [len(results.having(status)) for status in ("passed", "failed", "skipped")]
        return Verdict(
            status_of(steps, findings),
            assembly.candidate.commit,
            (await self.assembler.assemble(everything)).candidate.commit,
            tuple(steps),
            tuple(assembly.parts),
            tuple(dict.fromkeys(findings)),
            Counts(counts[0], counts[1], counts[2], results.per_test or not results.outcomes),
        )
