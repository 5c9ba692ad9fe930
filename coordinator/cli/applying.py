"""`apply` and `undo`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from coordinator.cli import context
from coordinator.cli.context import Json, NoSandbox, RunId

if TYPE_CHECKING:
    from coordinator.deliver import Delivery


def apply(
    run: RunId = None,
    accept_review: Annotated[
        bool, typer.Option("--accept-review", help="Apply although the run ended as REVIEW.")
    ] = False,
    branch: Annotated[
        str | None, typer.Option(metavar="NAME", help="Commit, a commit a step, on a new branch.")
    ] = None,
    include_held: Annotated[
        bool, typer.Option("--include-held", help="Add the held-back work, which is not gated.")
    ] = False,
    no_sandbox: NoSandbox = False,
    json: Json = False,
) -> None:
    """Approve a run: write what it delivered into the working tree, or onto a new branch.

    Example: shippies-coord apply --branch retire-billing
    """
    import anyio

    from coordinator import deliver

    project = context.project(sandbox=not no_sandbox)
    stored, approval = project.journal.open(run), deliver.Approval(accept_review, include_held)
    if branch is None:
        delivery = deliver.apply(project, stored, approval)
    else:
        delivery = anyio.run(deliver.apply_to_branch, project, stored, approval, branch)
    context.show(delivery, json, _applied)


def undo(run: RunId = None, json: Json = False) -> None:
    """Take an applied change back out of the working tree.

    Example: shippies-coord undo
    """
    from coordinator import deliver
    from coordinator.terminal.text import count

    project = context.project()
    delivery = deliver.undo(project, project.journal.open(run))
    context.show(delivery, json, lambda d: f"Undid run {d.run} in {count(len(d.files), 'file')}.")


def _applied(delivery: Delivery) -> str:
    from coordinator.terminal.text import count

    files = count(len(delivery.files), "file")
    if not delivery.files:
        return f"Run {delivery.run} delivered nothing, so there is nothing to apply."
    if delivery.branches:
        return f"Committed {files} on {', '.join(delivery.branches)}."
    return f"Applied to {files}. To take it back: shippies-coord undo {delivery.run}"
