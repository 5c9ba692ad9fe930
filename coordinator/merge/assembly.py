"""The plan applied in order, less what is left out.

A mechanical step is replayed where its input has changed. A model's work is a stored change: it
is never paid for twice, and is blocked where an earlier change to its files is missing.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from coordinator.changes import Changes
from coordinator.journal.events import Skipped
from coordinator.journal.state import State
from coordinator.mechanical import Mechanic
from coordinator.parts import Part, StepStatus, candidate, step_status, unmet_need
from coordinator.schedule.order import roots
from shippies import scope
from shippies.gate.candidate import Candidate
from shippies.plan.types import Mechanical, Rewrite, Step, Task
from shippies.tree import Edits, File

LONE = "its tests fail without their code, which is not done"


@dataclass(frozen=True)
class Choice:
    held: Mapping[str, str] = field(default_factory=dict)
    """Why each group, or whole step, is held back."""
    guessed: frozenset[str] = frozenset()
    """Steps that also change the uses which they could not decide."""
    revived: frozenset[str] = frozenset()
    """Groups whose attempt was red alone, and is tried together with the others."""
    skipped: Skipped = field(default_factory=Skipped)

    def holding(self, groups: Iterable[str], reason: str = "on trial") -> "Choice":
        held = dict.fromkeys(groups, reason) | dict(self.held)
        return Choice(held, self.guessed, self.revived, self.skipped)


@dataclass(frozen=True)
class Assembly:
    parts: Sequence[Part]
    statuses: Mapping[str, StepStatus]
    candidate: Candidate

    @property
    def delivered(self) -> list[Part]:
        return [part for part in self.parts if part.status == "done"]


class Assembler:
    def __init__(self, state: State, mechanic: Mechanic, changes: Changes) -> None:
        self.state, self.mechanic, self.changes = state, mechanic, changes
        self._replays: dict[tuple[str, str, bool], list[Part]] = {}

    async def assemble(self, choice: Choice) -> Assembly:
        edits: dict[str, File | None] = {}
        parts: list[Part] = []
        statuses: dict[str, StepStatus] = {}
        untrusted = False
        for step in self.state.plan.steps:
            own = await self._parts(step, choice, edits, unmet_need(step, statuses), untrusted)
            for n, part in enumerate(own):
                own[n] = part = self._decided(part, choice, edits)
                if part.status == "done":
                    edits |= self.changes.of(part)
                    untrusted |= part.written
            statuses[step.id] = step_status(step, own)
            parts += own
        if lone := self._tests_without_code(statuses):
            parts = [replace(p, status="held", reason=LONE) if p.step in lone else p for p in parts]
            statuses |= dict.fromkeys(lone, "failed")
            edits = dict(self.changes.together(p for p in parts if p.status == "done"))
        planned = self.changes.together(p for p in parts if p.status == "done" and not p.written)
        return Assembly(parts, statuses, candidate(self.changes.commit(edits), planned, parts))

    def _tests_without_code(self, statuses: Mapping[str, StepStatus]) -> set[str]:
        tasks = [step for step in self.state.plan.steps if isinstance(step, Task)]
        unmet = [task for task in tasks if task.phase == "code" and statuses[task.id] != "done"]
        tests = {task.id for task in tasks if task.phase == "test" and statuses[task.id] == "done"}
        return tests.intersection(need for task in unmet for need in task.needs)

    async def _parts(
        self, step: Step, choice: Choice, edits: Edits, blocked: str, untrusted: bool
    ) -> list[Part]:
        stored = self.state.parts_of(step.id)
        if blocked:
            changed = [part for part in stored if part.files] or [Part(step.id, "", "blocked")]
            return [replace(part, status="blocked", reason=blocked) for part in changed]
        if isinstance(step, Task) or step.id in choice.held or step.id in choice.skipped.groups:
            return stored
        guess, parent = step.id in choice.guessed, stored[0].parent
        dirty = self._dirty(step, stored, edits) if parent else set()
        if parent and not dirty and not guess:
            return stored
        key = step.id, self.changes.commit(edits), guess
        if key not in self._replays:
            self._replays[key] = await self.mechanic.make(
                step, key[1], untrusted=untrusted, guess=guess, earlier=stored, dirty=dirty
            )
        return list(self._replays[key])

    def _dirty(self, step: Mechanical, stored: Sequence[Part], edits: Edits) -> set[str]:
        """The files that the step reads which are no longer as it saw them."""
        saw = self.changes.between(self.changes.base, stored[0].parent)
        reads: Callable[[str], bool] = (
            scope.covers(step.paths, step.exclude)
            if isinstance(step, Rewrite)
            else scope.matcher(roots(step, self.changes.base_tree))
        )
        return {
            path
            for path in filter(reads, saw.keys() | edits.keys())
            if path not in saw or path not in edits or saw[path] != edits[path]
        }

    def _decided(self, part: Part, choice: Choice, edits: Edits) -> Part:
        if part.id in choice.revived and part.status == "failed":
            part = replace(part, status="done", reason="")
        if part.status != "done":
            return part
        files = tuple(path for path in part.files if path not in choice.skipped.files)
        if not files or {part.id, part.step} & choice.skipped.groups:
            return replace(part, status="skipped", reason="the reviewer left it out")
        if reason := choice.held.get(part.id) or choice.held.get(part.step):
            return replace(part, status="held", reason=reason)
        if files != part.files:
            # What is left is not what its editor wrote, so no later run may reuse it.
            part = replace(part, files=files, key="in part" if part.written else "")
        if not part.written:
            return part
        tree = self.changes.base_tree.after(self._near(part, edits))
        if clashes := self.changes.clashes(part, tree):
            reason = f"an earlier change to {clashes[0]} is held back, or clashes with it"
            return replace(part, status="blocked", reason=reason)
        return part

    @staticmethod
    def _near(part: Part, edits: Edits) -> Edits:
        return {path: edits[path] for path in part.files if path in edits}
