"""`run` and `resume`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coordinator.cli import context
from coordinator.cli.context import RunId
from coordinator.cli.options import RunOptions, WorkOptions, gathering
from shippies.errors import Refused

if TYPE_CHECKING:
    from coordinator.journal import Run
    from coordinator.journal.events import Options
    from coordinator.project import Project
    from shippies.plan.types import Plan

PlanFile = Annotated[Path, typer.Argument(metavar="PLAN", help="The plan, as YAML.")]


@gathering
def run(plan: PlanFile, *, given: RunOptions) -> None:
    """Carry a plan out in private workspaces, and gate it. The checkout is left alone.

    Example: shippies-coord run plan.yaml --report report.json
    """
    project = given.project()
    start(project, read_plan(project, plan), given)


def read_plan(project: Project, file: Path) -> Plan:
    from shippies.plan.load import load_plan

    def skills() -> list[str]:
        from shippies.checkout import working_tree
        from subagents.skills import skills_of

        return list(skills_of(working_tree(project.root)))

    return load_plan(file, skills)


@gathering
def resume(run: RunId = None, *, given: WorkOptions) -> None:
    """Go on with a run. It may have been killed, interrupted, sampled or out of budget.

    Example: shippies-coord resume --max-cost 5
    """
    from msgspec.structs import replace

    from coordinator.run import require_means

    project = given.project()
    stored = project.journal.open(run)
    options = given.over(replace(stored.state.options, sample=None, leave_stopped=False))
    check_writable(given.report)
    if stored.state.unfinished:
        require_means(project, stored.state.plan, options)
        work(project, stored, options)
    conclude(project, stored, given)


def start(project: Project, plan: Plan, given: RunOptions) -> None:
    from coordinator.retention import prune_if_due
    from coordinator.run import begin

    check_writable(given.report)
    options = given.stored()
    with project.store.in_use():
        run = begin(project, plan, options)
        work(project, run, options)
    try:
        conclude(project, run, given)
    finally:
        prune_if_due(project)


def work(project: Project, run: Run, options: Options) -> None:
    import anyio

    from coordinator.run import drive
    from coordinator.terminal.progress import watching

    try:
        with watching(run):
            anyio.run(drive, project, run, options)
    except* KeyboardInterrupt:
        typer.echo(f"Interrupted. Go on with: shippies-coord resume {run.id}", err=True)
        raise KeyboardInterrupt from None


def check_writable(report: Path | None) -> None:
    """Before the run, not after an hour of it."""
    if report and (
        report.is_dir() or not os.access(report if report.exists() else report.parent, os.W_OK)
    ):
        raise Refused(f"The report cannot be written to {report}.")


def conclude(project: Project, run: Run, given: WorkOptions) -> None:
    from coordinator import deliver
    from coordinator.report import report
    from coordinator.terminal.summary import summary
    from coordinator.verdict import EXIT_CODES

    verdict = run.state.verdict
    assert verdict
    try:
        if given.apply and verdict.status == "SUCCESS":
            deliver.apply(project, run, deliver.Approval())
    finally:
        content = report(run)
        if given.report:
            given.report.write_text(context.as_json(content) + "\n", encoding="utf-8")
        context.show(content, given.json, lambda _: summary(run))
    raise typer.Exit(EXIT_CODES[verdict.status])
