"""What a plan would do, with no test and no model. It leaves no run behind."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from coordinator.mechanical import Input, Mechanic, split
from coordinator.parts import Group, Part, StepStatus, step_status, unmet_need
from coordinator.project import Project
from coordinator.schedule.order import waits
from coordinator.strays import oversized_files, stray_paths
from coordinator.verdict import reason_of
from shippies.checkout import working_tree
from shippies.errors import Rejected
from shippies.git import Git
from shippies.plan.describe import describe
from shippies.plan.types import Plan, Task
from shippies.tree import Edits, Finding, Tree


class StepPreview(Struct, frozen=True):
    id: str
    type: str
    summary: str
    after: tuple[str, ...]
    status: StepStatus
    """For a task, `done` means only that it has files to hand out, and after one, "maybe"."""
    reason: str
    groups: tuple[Group, ...]


class Preview(Struct, frozen=True):
    steps: tuple[StepPreview, ...]
    findings: tuple[Finding, ...]
    diff: str


async def preview(project: Project, plan: Plan, base: Tree | None = None) -> Preview:
    with ExitStack() as stack:

        @cache
        def snapshot() -> str:
            stack.enter_context(project.store.in_use())
            return project.store.snapshot()

        return await _preview(project, plan, base or working_tree(project.root), snapshot)


async def _preview(
    project: Project, plan: Plan, base: Tree, snapshot: Callable[[], str]
) -> Preview:
    tree = base
    order, mechanic = waits(plan.steps, base), Mechanic(project, plan)

    def stored() -> str:
        return project.store.commit(snapshot(), tree.edits)

    statuses: dict[str, StepStatus] = {}
    steps: list[StepPreview] = []
    findings: list[Finding] = []
    unseen: set[str] = set()  # The tasks, and the steps that wait for one.
    for step in plan.steps:
        if blocked := unmet_need(step, statuses):
            parts = [Part(step.id, "", "blocked", blocked)]
        elif isinstance(step, Task):
            from coordinator.schedule.grouping import groups_of

            found = groups_of(step, tree, project.config.private)
            parts = [Part(step.id, group.name, "done", files=group.files) for group in found]
        else:
            start = Input(tree, stored)
            try:
                change = await mechanic.change(step, start)
                parts, tree = split(step, change), tree.after(change.edits)
                findings += change.findings
            except Rejected as rejection:
                parts = [Part(step.id, "", "failed", str(rejection))]
        status, late = step_status(step, parts), not unseen.isdisjoint(order[step.id])
        groups = tuple(Group(step.id, part.name, part.files) for part in parts if part.files)
        reason = reason_of(status, parts)
        if late and status == "failed":
            status, reason = "done", f"it waits for a task, without whose work it fails: {reason}"
        if late or isinstance(step, Task):
            unseen.add(step.id)
        statuses[step.id] = status
        steps.append(
            StepPreview(step.id, step.kind, describe(step), order[step.id], status, reason, groups)
        )
    findings += stray_paths(plan.steps, statuses, base, tree.edits)
    findings += oversized_files(plan.steps, base)
    return Preview(tuple(steps), tuple(findings), _diff(base, tree.edits))


def _diff(base: Tree, edits: Edits) -> str:
    with TemporaryDirectory() as temp:
        for side, files in (("a", base.files(edits)), ("b", edits)):
            Path(temp, side).mkdir()
            for path, file in files.items():
                if file:
                    file.write(Path(temp, side, path))
        git = Git(Path(temp)).without_config()
        patch = git("diff", "--no-index", "--no-prefix", "-M", "a", "b", ok=(0, 1))
    # The two folders stand in for git's prefixes, so some headers have the wrong one, or a spare.
    text = re.sub(r'(?m)^(rename (?:from|to) "?)[ab]/', r"\1", patch.decode(errors="replace"))
    return re.sub(r'(?m)^(diff --git "?)[ab]/(.*?"?) ("?)[ab]/', r"\1a/\2 \3b/", text)
