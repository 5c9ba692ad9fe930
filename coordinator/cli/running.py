"""`run` and `resume`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coordinator.cli import context
from coordinator.cli.context import Json, NoSandbox, RunId
from shippies.errors import Refused

if TYPE_CHECKING:
    from coordinator.journal import Run
    from coordinator.journal.events import Options
    from coordinator.project import Project
    from shippies.plan.types import Plan

PlanFile = Annotated[Path, typer.Argument(metavar="PLAN", help="The plan, as YAML.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Groups worked at once. Default: 16.")]
Report = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the report here.")]
Apply = Annotated[bool, typer.Option("--apply", help="Apply a SUCCESS at once.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Reuse no change from an earlier run.")]
Sample = Annotated[
    int | None, typer.Option(min=1, help="Work this many groups of each task; project the cost.")
]
MaxTokens = Annotated[int | None, typer.Option(min=0, help="Stop at this many tokens.")]
MaxCost = Annotated[float | None, typer.Option(min=0, metavar="DOLLARS", help="Stop at this cost.")]


def run(
    plan: PlanFile,
    jobs: Jobs = None,
    report: Report = None,
    apply: Apply = False,
    fresh: Fresh = False,
    sample: Sample = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    no_sandbox: NoSandbox = False,
    json: Json = False,
) -> None:
    """Carry a plan out in private workspaces, and gate it. The checkout is left alone.

    Example: shippies-coord run plan.yaml --report report.json
    """
    from coordinator.journal.events import Options
    from shippies.plan.load import load_plan

    options = Options(jobs or Options().jobs, fresh, sample, not no_sandbox, max_tokens, max_cost)
    start(context.project(sandbox=options.sandbox), load_plan(plan), options, report, apply, json)


def resume(
    run: RunId = None,
    jobs: Jobs = None,
    report: Report = None,
    apply: Apply = False,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    no_sandbox: NoSandbox = False,
    json: Json = False,
) -> None:
    """Go on with a run that was killed, interrupted, sampled or out of budget.

    Example: shippies-coord resume --max-cost 5
    """
    from msgspec.structs import replace

    from coordinator.run import require_means

    project = context.project(sandbox=not no_sandbox)
    stored = project.journal.open(run)
    given = {"jobs": jobs, "max_tokens": max_tokens, "max_cost": max_cost}
    options = replace(stored.state.options, **{k: v for k, v in given.items() if v is not None})
    options = replace(options, sample=None, sandbox=not no_sandbox, leave_stopped=False)
    _check_writable(report)
    if stored.state.unfinished:
        require_means(project, stored.state.plan, options)
        work(project, stored, options)
    conclude(project, stored, report, apply, json)


def start(
    project: Project, plan: Plan, options: Options, report: Path | None, apply: bool, json: bool
) -> None:
    from coordinator.run import begin

    _check_writable(report)
    run = begin(project, plan, options)
    work(project, run, options)
    conclude(project, run, report, apply, json)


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


def _check_writable(report: Path | None) -> None:
    """Before the run, not after an hour of it."""
    if report and (
        report.is_dir() or not os.access(report if report.exists() else report.parent, os.W_OK)
    ):
        raise Refused(f"The report cannot be written to {report}.")


def conclude(project: Project, run: Run, file: Path | None, apply: bool, json: bool) -> None:
    from coordinator import deliver
    from coordinator.report import report
    from coordinator.terminal.summary import summary
    from coordinator.verdict import EXIT_CODES

    verdict = run.state.verdict
    assert verdict
    try:
        if apply and verdict.status == "SUCCESS":
            deliver.apply(project, run, deliver.Approval())
    finally:
        content = report(run)
        if file:
            file.write_text(context.as_json(content) + "\n", encoding="utf-8")
        context.show(content, json, lambda _: summary(run))
    raise typer.Exit(EXIT_CODES[verdict.status])
