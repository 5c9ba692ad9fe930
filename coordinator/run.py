"""The way through a run: schedule, merge, gate, verdict."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import anyio

from coordinator.changes import Changes
from coordinator.journal import Run
from coordinator.journal.events import Judged, Options, Started
from coordinator.journal.log import logging_to
from coordinator.mechanical import Mechanic
from coordinator.merge.merger import Merger
from coordinator.parts import mends
from coordinator.project import Project
from coordinator.schedule.order import waits
from coordinator.schedule.scheduler import Scheduler, Worker
from coordinator.verdict import StepVerdict, Verdict
from shippies.checkout import working_tree
from shippies.errors import Unavailable, first
from shippies.gate.judge import Gate
from shippies.plan.types import Optimize, Plan, Task


def require_means(project: Project, plan: Plan, options: Options) -> None:
    """Refuse at once a plan that needs a model, owners or a sandbox where there is none."""
    tasks = [step for step in plan.steps if isinstance(step, Task)]
    asking = [f"The step {task.id} has no agent, so it" for task in tasks if not task.agent]
    asking += [
        f"The step {task.id} has no benchmark, so it"
        for task in tasks
        if isinstance(task, Optimize) and not task.benchmark
    ]
    if asking and not options.temporal:
        from subagents.model import require_model

        require_model(project.capped(options.max_tokens, options.max_cost), asking[0])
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
            verdict = await _to_verdict(project, run, changes)
        except* (Unavailable, OSError) as errors:
            steps = tuple(StepVerdict(step.id, "blocked") for step in state.plan.steps)
            verdict = Verdict("ERROR", state.base, state.base, steps, error=str(first(errors)))
        run.emit(Judged(verdict))
        project.workspaces.sweep()
    return verdict


async def _to_verdict(project: Project, run: Run, changes: Changes) -> Verdict:
    async with _placed(project, run) as (gate, worker), anyio.create_task_group() as tasks:
        tasks.start_soon(gate.listing)
        await Scheduler(project, run, changes, worker, gate).work()
        verdict = await Merger(run.state, Mechanic(project, run.state.plan), changes, gate).merge()
    if not any(part.proof for part in verdict.parts):
        return verdict

    from coordinator.merge.speed import measured_whole

    return await measured_whole(verdict, run, project.workspaces)


@asynccontextmanager
async def _placed(project: Project, run: Run) -> AsyncIterator[tuple[Gate, Worker | None]]:
    """The gate, and what works a group: on other machines, or in this process."""
    plan, options, workspaces = run.state.plan, run.state.options, project.workspaces
    config = project.capped(options.max_tokens, options.max_cost)
    new_gate = partial(Gate, run.state.base, plan.tests, workspaces, run.emit, mending=mends(plan))
    if options.temporal:
        from coordinator.temporal.dispatch import open_workers

        async with open_workers(project.store, config, run) as workers:
            yield new_gate(workers.run_tests), workers.run_group
    elif any(isinstance(step, Task) for step in plan.steps):
        from subagents.group import open_crew, run_group

        gate, replies = new_gate(), tuple(run.state.replies)
        async with open_crew(plan, config, workspaces, gate.suite, run.emit, replies) as crew:
            yield gate, partial(run_group, crew=crew)
    else:
        yield new_gate(), None
