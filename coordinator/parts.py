"""Groups, and what became of each."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from shippies.gate.candidate import Candidate
from shippies.measure.proof import Proof
from shippies.plan.types import Plan, Step, Task
from shippies.tree import Edits, Finding

StepStatus = Literal["done", "partial", "failed", "blocked"]
PartStatus = Literal["done", "idle", "failed", "stopped", "blocked", "held", "skipped"]
"""`held`: the gate blamed it. `skipped`: the reviewer left it out. `stopped`: `resume` goes on."""


class Group(Struct, frozen=True):
    """A node of the DAG: one directory of a step, or a step that cannot be split."""

    step: str
    name: str = ""
    files: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    """The groups that it waits for, beyond the steps that its step waits for."""
    tests: tuple[str, ...] = ()
    """The failing tests that it must cure."""
    focus: tuple[tuple[str, int], ...] = ()

    @property
    def id(self) -> str:
        return group_id(self.step, self.name)


class Part(Struct, frozen=True, omit_defaults=True):
    """A group's work. Its change is how `files` differ between `parent` and `commit`."""

    step: str
    name: str
    status: PartStatus
    reason: str = ""
    parent: str = ""
    commit: str = ""
    files: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    moves: dict[str, str] = {}
    renames: dict[str, str] = {}
    can_guess: bool = False
    failing: tuple[str, ...] = ()
    """The tests that rejected a task's attempt, where nothing else did."""
    red: tuple[str, ...] = ()
    """The failing tests that a `test` phase added."""
    proof: Proof | None = None
    key: str = ""
    """A digest of a task and its files: where it is the same, the work need not be done again."""

    @property
    def id(self) -> str:
        return group_id(self.step, self.name)

    @property
    def written(self) -> bool:
        """By a model or an agent: only a task's parts have a key."""
        return bool(self.key)

    @property
    def finished(self) -> bool:
        """A group that cured only some of its tests is delivered, with a reason for the rest."""
        return self.status == "idle" or (self.status == "done" and not self.reason)


def group_id(step: str, name: str) -> str:
    return f"{step}:{name}" if name else step


def step_status(step: Step, parts: Sequence[Part]) -> StepStatus:
    statuses = {part.status for part in parts} - {"idle"}
    if not statuses:
        return "done" if step.optional else "failed"
    if "done" in statuses:
        return "done" if all(part.finished for part in parts) else "partial"
    return "blocked" if statuses <= {"blocked", "stopped"} else "failed"


def unmet_need(step: Step, statuses: dict[str, StepStatus]) -> str:
    """Why the step is blocked, or nothing."""
    unmet = [need for need in step.needs if statuses[need] != "done"]
    return f"it needs {' and '.join(unmet)}, which is not done" if unmet else ""


def mends(plan: Plan) -> bool:
    return any(isinstance(step, Task) and step.phase == "fix" for step in plan.steps)


def candidate(commit: str, planned: Edits, parts: Sequence[Part]) -> Candidate:
    """What the gate must know of a tree that was made of these parts."""
    done = [part for part in parts if part.status == "done"]
    written = [part for part in done if part.written]
    return Candidate(
        commit,
        planned,
        written=tuple(
            (part.proof.pruned if part.proof else part.parent, part.commit) for part in written
        ),
        written_files=frozenset(path for part in written for path in part.files),
        moves=tuple(part.moves for part in done if part.moves),
        renames=tuple(part.renames for part in done if part.renames),
    )
