"""The human's last word: apply a run to the working tree or to a branch, or take it back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import shorten
from typing import TYPE_CHECKING

from msgspec import Struct

from coordinator.journal import Run
from coordinator.journal.events import Applied, Drafted, Undone
from coordinator.parts import candidate, mends
from coordinator.project import Project
from coordinator.review.decisions import STALE
from coordinator.verdict import Verdict
from coordinator.words import say
from shippies.delivery import working_tree
from shippies.delivery.branch import Commit, Head
from shippies.errors import Refused, Unavailable
from shippies.plan.describe import describe
from shippies.plan.types import Step
from shippies.plural import count
from shippies.tree import Edits

if TYPE_CHECKING:
    from shippies.gate.judge import Gate

LONGEST_SUBJECT = 100


class Delivery(Struct, frozen=True):
    run: str
    files: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()
    stacked: dict[str, str] = {}
    """The branch that a branch starts from, where that is not HEAD."""


@dataclass(frozen=True)
class Approval:
    accept_review: bool = False
    include_held: bool = False
    commit: str = ""
    """The exact tree that was approved, where the approver saw one."""


def approved(run: Run, approval: Approval) -> str:
    """The commit to deliver, or a refusal that says what is missing."""
    verdict = _verdict(run)
    if verdict.status == "ERROR":
        raise Refused(f"Run {run.id} ended as ERROR, so nothing in it is proved: {verdict.error}")
    commit = verdict.with_held if approval.include_held else verdict.commit
    if approval.commit not in ("", commit):
        raise Refused(STALE)
    if run.state.draft != Drafted():
        raise Refused(
            f"Run {run.id} has decisions on the page that have not been gated. "
            "Gate or discard them there: shippies-coord ui"
        )
    if commit != run.state.base and verdict.status == "REVIEW" and not approval.accept_review:
        raise Refused(
            f"Run {run.id} ended as REVIEW. Read why with `shippies-coord show {run.id}`, "
            "then add --accept-review."
        )
    return commit


def apply(project: Project, run: Run, approval: Approval) -> Delivery:
    with project.store.lock("checkout"), run.claimed():
        commit = approved(run, approval)
        if commit == run.state.base:
            return Delivery(run.id)
        files = _move(project, run, commit)
    return Delivery(run.id, files)


def message(delivery: Delivery) -> str:
    """What an apply did, for people."""
    files = count(len(delivery.files), "file")
    if not delivery.files:
        return f"Run {delivery.run} delivered nothing, so there is nothing to apply."
    if not delivery.branches:
        return f"Applied to {files}. To take it back: shippies-coord undo {delivery.run}"
    branches = (
        f"{name} (stacked on {delivery.stacked[name]})" if name in delivery.stacked else name
        for name in delivery.branches
    )
    described = f"For a pull request: shippies-coord show {delivery.run} --markdown"
    return f"Committed {files} on {', '.join(branches)}. {described}"


def undo(project: Project, run: Run) -> Delivery:
    with project.store.lock("checkout"), run.claimed():
        if not run.state.applied:
            raise Refused(f"Run {run.id} is not applied to the working tree.")
        return Delivery(run.id, _move(project, run, run.state.base))


def _move(project: Project, run: Run, commit: str) -> tuple[str, ...]:
    """Take the run's files in the working tree from whatever of the run is applied to `commit`."""
    store, base, applied = project.store, run.state.base, run.state.applied
    in_doubt = run.state.writing
    paths = sorted({*store.edits(base, commit), *store.edits(base, applied or base)})
    old = store.tree(base if applied == commit else applied or base).files(paths)
    edits = working_tree.pending(project.root, old, store.tree(commit).files(paths))
    # Recorded first, so that whichever of `apply` and `undo` follows a kill knows both states.
    run.emit(Applied(applied or commit, writing=True))
    try:
        working_tree.write(project.root, edits)
    except Refused:
        if not in_doubt:
            run.emit(Applied(applied) if applied else Undone())
        raise
    try:
        run.emit(Undone() if commit == base else Applied(commit))
    except Unavailable as error:
        raise Unavailable(f"The files are written; run this again to record it. {error}") from None
    return tuple(paths)


async def apply_to_branch(project: Project, run: Run, approval: Approval, name: str) -> Delivery:
    """A commit for each step, on top of HEAD."""
    with run.claimed():
        commit = approved(run, approval)
        if commit == run.state.base:
            return Delivery(run.id)
        head = Head(project.store, run.state.base)
        head.check_name(name)
        commits = await HeadGate(project, run, head).admit(step_commits(project, run))
        if held := project.store.edits(_verdict(run).commit, commit):
            extra = Commit("Add the held-back work\n\nIt has not passed the tests.\n", held)
            commits = head.transplant([*step_commits(project, run), extra])
        if not commits:
            raise Refused("HEAD has the change already, or it touches only untracked files.")
        head.publish({name: head.commit(commits)})
        run.emit(Applied(commit, name))
    return Delivery(run.id, tuple(sorted(total(commits))), (name,))


def step_commits(project: Project, run: Run) -> list[Commit]:
    commits, parent, plan = [], run.state.base, run.state.plan
    for step, verdict in zip(plan.steps, _verdict(run).steps, strict=True):
        edits = project.store.edits(parent, verdict.commit)
        parts = (part for part in _verdict(run).parts if part.step == step.id)
        moves = {old: new for part in parts for old, new in part.moves.items()}
        commits.append(Commit(_commit_message(plan.name, step), edits, moves))
        parent = verdict.commit
    return commits


def _commit_message(name: str, step: Step) -> str:
    whole = f"{name}: {describe(step)}" if name else describe(step)
    subject = shorten(whole, LONGEST_SUBJECT, placeholder=" …")
    body = "" if subject == whole else f"{describe(step)}\n\n"
    return f"{subject}\n\n{body}Step: {step.id}\n"


class HeadGate:
    """The gate for commits on the user's HEAD, which may lack some of the run's base."""

    def __init__(self, project: Project, run: Run, head: Head) -> None:
        self.project, self.run, self.head = project, run, head

    @cached_property
    def _gate(self) -> "Gate":
        from shippies.gate.judge import Gate

        base = self.project.store.commit(self.run.state.base, self.head.difference)
        plan, workspaces = self.run.state.plan, self.project.workspaces
        return Gate(base, plan.tests, workspaces, lambda _: None, mending=mends(plan))

    async def admit(self, commits: Sequence[Commit]) -> list[Commit]:
        """The run's commits as changes to HEAD, gated unless they make the tree that passed."""
        moved = self.head.transplant(commits)
        if not (left_out := sorted(self.head.difference)):
            return moved
        more = f" and {len(left_out) - 1} more" * (len(left_out) > 1)
        say(f"Running the tests again, without your uncommitted {left_out[0]}{more}…")
        if objection := await self.objection(moved):
            raise Refused(
                f"Without your uncommitted work the change fails the gate: {objection}\n"
                "Commit that work first, or apply to the working tree."
            )
        return moved

    async def objection(self, commits: Sequence[Commit]) -> str:
        """What broke, or nothing if they pass."""
        edits = total(commits)
        commit = self.project.store.commit(self._gate.base.commit, edits)
        red = (await self._gate.judge(candidate(commit, edits, _verdict(self.run).parts))).red
        return f"{min(red)}: {red[min(red)].message}" if red else ""


def total(commits: Sequence[Commit]) -> Edits:
    return {path: file for commit in commits for path, file in commit.edits.items()}


def _verdict(run: Run) -> Verdict:
    if run.state.verdict is None:
        raise Refused(
            f"Run {run.id} has no verdict yet. Go on with: shippies-coord resume {run.id}"
        )
    return run.state.verdict
