"""The human's last word: apply a run to the working tree or to a branch, or take it back."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import Struct

from coordinator.journal import Run
from coordinator.journal.events import Applied, Undone
from coordinator.parts import candidate
from coordinator.project import Project
from coordinator.verdict import Verdict
from shippies.delivery import working_tree
from shippies.delivery.branch import Commit, Head
from shippies.errors import Refused
from shippies.plan.describe import describe
from shippies.tree import Edits


class Delivery(Struct, frozen=True):
    run: str
    files: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()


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
    if approval.commit not in ("", verdict.commit):
        raise Refused("The change is no longer the one that was approved. Look at it again.")
    commit = verdict.with_held if approval.include_held else verdict.commit
    if commit != run.state.base and verdict.status == "REVIEW" and not approval.accept_review:
        raise Refused(
            f"Run {run.id} ended as REVIEW. Read why with `shippies-coord show {run.id}`, "
            "then add --accept-review."
        )
    return commit


def apply(project: Project, run: Run, approval: Approval) -> Delivery:
    with run.claimed(), project.store.lock("checkout"):
        commit = approved(run, approval)
        if commit == run.state.base:
            return Delivery(run.id)
        files = _move(project, run, commit)
    return Delivery(run.id, files)


def undo(project: Project, run: Run) -> Delivery:
    with run.claimed(), project.store.lock("checkout"):
        if not run.state.applied:
            raise Refused(f"Run {run.id} is not applied to the working tree.")
        return Delivery(run.id, _move(project, run, run.state.base))


def _move(project: Project, run: Run, commit: str) -> tuple[str, ...]:
    """Take the run's files in the working tree from whatever of the run is applied to `commit`."""
    store, base, applied = project.store, run.state.base, run.state.applied
    paths = sorted({*store.edits(base, commit), *store.edits(base, applied or base)})
    old = store.tree(base if applied == commit else applied or base).files(paths)
    edits = working_tree.pending(project.root, old, store.tree(commit).files(paths))
    # An apply is recorded before it writes and an undo after, so a killed one can be run again.
    if not applied:
        run.emit(Applied(commit))
    try:
        working_tree.write(project.root, edits)
    except Refused:
        if not applied:
            run.emit(Undone())
        raise
    if applied:
        run.emit(Undone() if commit == base else Applied(commit))
    return tuple(paths)


async def apply_to_branch(project: Project, run: Run, approval: Approval, name: str) -> Delivery:
    """A commit for each step, on top of HEAD."""
    with run.claimed():
        commit = approved(run, approval)
        if commit == run.state.base:
            return Delivery(run.id)
        head = Head(project.store, run.state.base)
        head.check_name(name)
        commits = head.transplant(step_commits(project, run))
        if head.difference and (objection := await objection_on_head(project, run, head, commits)):
            raise Refused(
                f"Without your uncommitted work the change fails the gate: {objection}\n"
                "Commit that work first, or apply to the working tree."
            )
        if held := project.store.edits(_verdict(run).commit, commit):
            extra = Commit("Add the held-back work\n\nIt has not passed the tests.\n", held)
            commits = head.transplant([*step_commits(project, run), extra])
        if not commits:
            raise Refused("The change touches only files that git does not track.")
        head.create(name, commits)
        run.emit(Applied(commit, name))
    return Delivery(run.id, tuple(sorted(_sum(commits))), (name,))


def step_commits(project: Project, run: Run) -> list[Commit]:
    commits, parent, plan = [], run.state.base, run.state.plan
    for step, verdict in zip(plan.steps, _verdict(run).steps, strict=True):
        subject = f"{plan.name}: {step.id}" if plan.name else step.id
        commits.append(
            Commit(f"{subject}\n\n{describe(step)}\n", project.store.edits(parent, verdict.commit))
        )
        parent = verdict.commit
    return commits


async def objection_on_head(
    project: Project, run: Run, head: Head, commits: Sequence[Commit]
) -> str:
    """Gate these commits on the user's HEAD. What broke, or nothing if they pass."""
    from shippies.gate.judge import Gate

    store, edits = project.store, _sum(commits)
    base = store.commit(run.state.base, head.difference)
    tree = candidate(store.commit(base, edits), edits, _verdict(run).parts)
    gate = Gate(base, run.state.plan.tests, project.workspaces, lambda _: None)
    red = (await gate.judge(tree)).red
    return f"{min(red)}: {red[min(red)].message}" if red else ""


def _sum(commits: Sequence[Commit]) -> Edits:
    return {path: file for commit in commits for path, file in commit.edits.items()}


def _verdict(run: Run) -> Verdict:
    if run.state.verdict is None:
        raise Refused(
            f"Run {run.id} has no verdict yet. Go on with: shippies-coord resume {run.id}"
        )
    return run.state.verdict
