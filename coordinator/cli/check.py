"""`check` and `schema`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import typer

from coordinator.cli import context
from coordinator.cli.context import Json
from coordinator.cli.running import PlanFile, read_plan
from coordinator.words import say

if TYPE_CHECKING:
    from coordinator.planning.preview import Preview

GROUPS_SHOWN = 6


def check(plan: PlanFile, json: Json = False) -> None:
    """Validate a plan, show its DAG, and preview its diff. Runs no test and calls no model.

    It exits with 1 if a step would fail.

    Example: shippies-coord check plan.yaml
    """
    import anyio

    from coordinator.planning.preview import preview

    project = context.project()
    loaded = read_plan(project, plan)
    if sys.stderr.isatty():
        say("Previewing…")
    result = anyio.run(preview, project, loaded)
    context.show(result, json, _render)
    raise typer.Exit(any(step.status != "done" for step in result.steps))


def schema() -> None:
    """Print the JSON Schema of plan.yaml, for editors.

    Example: shippies-coord schema > plan.schema.json
    """
    from shippies.plan.schema import plan_schema

    print(context.as_json(plan_schema()))


def _render(preview: Preview) -> str:
    from coordinator.terminal.text import findings, indented, marked, patch
    from shippies.plural import count

    lines = [patch(preview.diff)] if preview.diff else []
    for step in preview.steps:
        after = f"  (after {', '.join(step.after)})" if step.after else ""
        lines += [marked(step.status, step.id + after), *indented(step.summary, 4)]
        if files := sum(len(group.files) for group in step.groups):
            names = [group.name for group in step.groups if group.name]
            listed = ", ".join(names[:GROUPS_SHOWN]) + ", …" * (len(names) > GROUPS_SHOWN)
            where = f" in {count(len(names), 'group')}: {listed}" if names else ""
            verb = "hands out" if step.type in ("task", "optimize") else "changes"
            lines += indented(f"{verb} {count(files, 'file')}{where}", 4)
        if step.reason:
            lines += indented(
                f"{'unknown' if step.status == 'done' else step.status}: {step.reason}", 4
            )
    return "\n".join([*lines, *findings(preview.findings)])
