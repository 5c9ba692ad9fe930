"""`plan`."""

from pathlib import Path
from typing import Annotated

import typer

from coordinator.cli import context
from coordinator.cli.context import Json
from coordinator.cli.options import MaxCost, MaxTokens
from shippies.errors import Refused

Goal = Annotated[str, typer.Argument(metavar="GOAL", help="The change, in plain words.")]
Output = Annotated[
    Path | None,
    typer.Option("-o", "--output", metavar="FILE", help="A new file. Default: print the plan."),
]


def plan(
    goal: Goal,
    output: Output = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    json: Json = False,
) -> None:
    """Have the model write a plan that `check` accepts. Nothing is run.

    Example: shippies-coord plan "Rename calc_total to total_price" -o plan.yaml
    """
    import anyio

    from coordinator.planning.drafting import draft
    from coordinator.words import say, spent

    if not goal.strip():
        raise Refused("the goal is blank. Say what should change.")
    if output and (output.exists() or output.is_symlink()):
        raise Refused(f"{output} exists. Remove it, or name another file.")
    if output and not output.parent.is_dir():
        raise Refused(f"{output}: there is no folder {output.parent}.")

    project = context.project()
    written = anyio.run(draft, project, project.capped(max_tokens, max_cost), goal)
    say(spent(written.usage))
    if output:
        with output.open("x", encoding="utf-8") as file:
            file.write(written.plan)
    summary = f"Wrote {output}. Read it, then: shippies-coord check {output}"
    context.show(written, json, lambda _: summary if output else written.plan.rstrip("\n"))
