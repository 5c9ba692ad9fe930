"""The way through a run: schedule, merge, gate, verdict."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

import anyio
from msgspec.structs import replace

from coordinator.changes import Changes
from coordinator.journal import Run
from coordinator.journal.events import Judged, Options, Started
from coordinator.journal.log import logging_to
from coordinator.mechanical import Mechanic
from coordinator.merge.merger import Merger
from coordinator.project import Project
from coordinator.schedule.order import waits
from coordinator.schedule.scheduler import Scheduler, Worker
from coordinator.verdict import StepVerdict, Verdict
from shippies.checkout import working_tree
from shippies.config import Config
from shippies.errors import Unavailable, first
from shippies.gate.judge import Gate
from shippies.plan.types import Optimize, Plan, Task

if TYPE_CHECKING:
    from coordinator.temporal.dispatch import Workers


def configured(project: Project, options: Options) -> Config:
    """The project's config, under the caps that were given for this run."""
    caps = {"max_tokens": options.max_tokens, "max_cost": options.max_cost}
    limits = replace(project.config.limits, **{k: v for k, v in caps.items() if v is not None})
    return replace(project.config, limits=limits)


def require_means(project: Project, plan: Plan, options: Options) -> None:
    """Refuse at once a plan that needs a model, owners or a sandbox where there is none."""
    config = configured(project, options)
    tasks = [step for step in plan.steps if isinstance(step, Task)]
    asking = [f"The step {task.id} has no agent, so it" for task in tasks if not task.agent]
    asking += [
        f"The step {task.id} has no benchmark, so it"
        for task in tasks
        if isinstance(task, Optimize) and not task.benchmark
    ]
    if asking and not options.temporal:
        from subagents.model import require_model

        require_model(config, asking[0])
    if any(task.split == "owner" for task in tasks):
        from shippies.owners import owner_finder

        owner_finder(working_tree(project.root))
    if tasks:
        project.workspaces.require_sandbox()


def begin(project: Project, plan: Plan, options: Options) -> Run:
    """A new run, on the checkout as it is now."""
    require_means(project, plan, options)
    with project.store.in_use():
        base = project.store.snapshot()
        if options.temporal and not options.push_all:
            from coordinator.temporal.remote import require_public

            require_public(project.store, base)
        return project.journal.create(plan, base)


async def drive(project: Project, run: Run, options: Options) -> Verdict:
    """Work a run to its verdict, from wherever its journal stands."""
    with run.claimed(), logging_to(run):
        state = run.state
        changes = Changes(project.store, state.base)
        order = waits(state.plan.steps, changes.base_tree)
        run.emit(Started(options, project.workspaces.isolation, order))
        try:
            async with _remote(project, run) as remote, anyio.create_task_group() as tasks:
                elsewhere = remote.run_tests if remote else None
                gate = Gate(state.base, state.plan.tests, project.workspaces, run.emit, elsewhere)
                tasks.start_soon(gate.listing)
                crew = nullcontext(remote.run_group) if remote else _local(project, run, gate)
                async with crew as worker:
                    await Scheduler(project, run, changes, worker, gate).work()
                verdict = await Merger(state, Mechanic(project, state.plan), changes, gate).merge()
                if any(part.proof for part in verdict.parts):
                    from coordinator.merge.speed import measured_whole

                    verdict = await measured_whole(verdict, run, project.workspaces)
        except* (Unavailable, OSError) as errors:
            steps = tuple(StepVerdict(step.id, "blocked") for step in state.plan.steps)
            verdict = Verdict("ERROR", state.base, state.base, steps, error=str(first(errors)))
        run.emit(Judged(verdict))
        project.workspaces.sweep()
    return verdict


@asynccontextmanager
async def _remote(project: Project, run: Run) -> AsyncIterator["Workers | None"]:
    """The workers on other machines, if the run has any."""
    if not run.state.options.temporal:
        yield None
        return

    from coordinator.temporal.dispatch import open_workers

    async with open_workers(project.store, configured(project, run.state.options), run) as workers:
        yield workers


@asynccontextmanager
async def _local(project: Project, run: Run, gate: Gate) -> AsyncIterator[Worker | None]:
    """What works a group in this process, if the plan has a task."""
    state = run.state
    if not any(isinstance(step, Task) for step in state.plan.steps):
        yield None
        return

    from subagents.group import open_crew, run_group

    config = configured(project, state.options)
    replies = tuple(state.replies)
    async with open_crew(
        state.plan, config, project.workspaces, gate.suite, run.emit, replies
    ) as crew:
        yield partial(run_group, crew=crew)
