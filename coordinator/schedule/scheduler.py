"""Work a plan's steps and groups, each on the base plus its ancestors in the DAG.

Work that the journal already holds for the same input is kept, so resuming is just running again.
"""

from collections.abc import Awaitable, Callable, Sequence

import anyio
import msgspec
from msgspec.structs import replace

from coordinator.changes import Changes
from coordinator.journal import Run
from coordinator.journal.events import Began, Expanded, Worked
from coordinator.mechanical import Mechanic
from coordinator.parts import Group, Part, StepStatus, step_status, unmet_need
from coordinator.project import Project
from coordinator.schedule.dag import Dag, Node
from coordinator.schedule.jobs import accepted, job_of, key_of, upstream_of
from coordinator.schedule.order import follows_by_directory
from shippies.gate.judge import Gate
from shippies.plan.types import Mechanical, Step, Task
from subagents.job import Acted, GroupResult, Job

Worker = Callable[[Job], Awaitable[GroupResult]]

TASK_WEIGHT = 1000
"""What a task that is not yet expanded is taken to weigh, where a group weighs its file count."""


class Scheduler:
    def __init__(
        self, project: Project, run: Run, changes: Changes, worker: Worker | None, gate: Gate
    ) -> None:
        self.project, self.run, self.state, self.store = project, run, run.state, project.store
        self.changes, self.worker, self.gate = changes, worker, gate
        self.steps = {step.id: step for step in self.state.plan.steps}
        self.places = {step: place for place, step in enumerate(self.steps)}
        self.dag = Dag()
        self.statuses: dict[str, StepStatus] = {}
        self.groups: dict[str, Group] = {}
        self.starts: dict[str, str] = {}
        """The commit that each task starts from."""
        self.accepted = accepted(run.journal) if worker and not self.state.options.fresh else {}

    async def work(self) -> None:
        for step in self.steps.values():
            after = [
                Node("start" if follows_by_directory(step, self.steps[other]) else "end", other)
                for other in self.state.waits[step.id]
            ]
            start = Node("start", step.id)
            self.dag.add(start, after, weight=TASK_WEIGHT * isinstance(step, Task))
            ends = [Node("end", other) for other in self.state.waits[step.id]]
            self.dag.add(Node("end", step.id), [start, *ends])
        await self.dag.work(self._visit, self.state.options.jobs)

    async def _visit(self, node: Node) -> None:
        if node.kind == "group":
            await self._work_group(self.groups[node.id])
            return
        step = self.steps[node.id]
        if node.kind == "end":
            self.statuses[step.id] = step_status(step, self.state.parts_of(step.id))
        elif reason := unmet_need(step, self.statuses):
            self._record([Part(step.id, "", "blocked", reason)])
        elif isinstance(step, Task):
            await self._expand(step)
        else:
            await self._carry_out(step)

    def _before(self, step: Step) -> list[Part]:
        ended = (n.id for n in self.dag.ancestors(Node("start", step.id)) if n.kind == "end")
        in_order = sorted(ended, key=self.places.__getitem__)
        return [part for other in in_order for part in self.state.parts_of(other)]

    def _commit(self, parts: Sequence[Part]) -> str:
        return self.changes.commit(self.changes.together([p for p in parts if p.status == "done"]))

    def _record(self, parts: Sequence[Part]) -> None:
        groups = tuple(Group(part.step, part.name, part.files) for part in parts)
        self.run.emit(Expanded(parts[0].step, groups))
        self.run.emit(Worked(tuple(parts)))

    async def _carry_out(self, step: Mechanical) -> None:
        before = self._before(step)
        parent = self._commit(before)
        if any(part.parent == parent for part in self.state.parts_of(step.id)):
            return
        self.run.emit(Began(step.id))
        untrusted = any(part.written and part.status == "done" for part in before)
        mechanic = Mechanic(self.project, self.state.plan)
        async with self.project.workspaces.floor.shared():
            self._record(await mechanic.make(step, parent, untrusted=untrusted))

    async def _expand(self, step: Task) -> None:
        from coordinator.schedule.grouping import groups_of

        before = self._before(step)
        self.starts[step.id] = self._commit(before)
        ended = {part.step for part in before}
        upstream = [
            group
            for other in self.state.waits[step.id]
            if other not in ended
            for group in self.state.groups[other]
            if group.id in self.groups
        ]
        tree = self.store.tree(self.starts[step.id])
        if step.phase == "fix":
            groups = await self._causes(step)
        else:
            groups = groups_of(step, tree, self.project.config.private, upstream)
        self.run.emit(Expanded(step.id, tuple(groups)))
        for group in groups:
            self.groups[group.id] = group
            after = [Node("start", step.id), *(Node("group", other) for other in group.after)]
            self.dag.add(Node("group", group.id), after, Node("end", step.id), 1 + len(group.files))

    async def _causes(self, step: Task) -> list[Group]:
        """Finding them costs a run of the suite, so a resumed run keeps those that it has."""
        from coordinator.schedule.causes import causes

        known = [group for group in self.state.groups.get(step.id, ()) if group.tests]
        return known or await causes(step, self.gate, self.project.config.private)

    async def _work_group(self, group: Group) -> None:
        step = self.steps[group.step]
        assert isinstance(step, Task)
        upstream = self.changes.together(upstream_of(group, self.state))
        commit = self.store.commit(self.starts[step.id], upstream)
        job = job_of(group, step, commit, self.state, self.project)
        key = key_of(job, self.state, self.store)
        if not self._is_settled(group, key):
            self.run.emit(Worked((await self._part(group, job, key),)))

    def _is_settled(self, group: Group, key: str) -> bool:
        earlier = self.state.parts.get(group.id)
        if earlier is None or earlier.key != key:
            return False
        return earlier.status != "stopped" or self.state.options.leave_stopped

    async def _part(self, group: Group, job: Job, key: str) -> Part:
        part = Part(group.step, group.name, "idle", parent=job.commit, key=key)
        if not job.files:
            return part
        reused, sample = self.accepted.get(key), self.state.options.sample
        if reused and not self.changes.clashes(reused, self.store.tree(job.commit)):
            self.run.emit(Acted(group.id, 0, "editor", "reused an earlier run's change"))
            return replace(reused, step=group.step, name=group.name)
        if sample and group not in self.state.groups[group.step][:sample]:
            return replace(part, status="stopped", reason="not in the sample")
        self.run.emit(Began(group.id))
        result = await self._unless_stopped(job)
        files = tuple(self.changes.between(job.commit, result.commit or job.commit))
        return replace(part, files=files, **msgspec.structs.asdict(result))

    async def _unless_stopped(self, job: Job) -> GroupResult:
        assert self.worker
        result = GroupResult("stopped", reason="the reviewer stopped it")

        async def watch() -> None:
            while job.group not in self.state.stops:
                await anyio.sleep(0.5)
                self.run.refresh()
            tasks.cancel_scope.cancel()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch)
            result = await self.worker(job)
            tasks.cancel_scope.cancel()
        return result
