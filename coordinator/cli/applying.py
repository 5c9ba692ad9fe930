"""`review`, `apply` and `undo`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from coordinator.cli import context
from coordinator.cli.context import Json, NoSandbox, RunId
from coordinator.cli.options import WorkOptions
from coordinator.cli.running import conclude, work
from shippies.errors import Refused

if TYPE_CHECKING:
    from coordinator.journal import Run
    from coordinator.project import Project

Only = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Keep only this step, group, file or folder. Repeatable."),
]
Skip = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Leave out this step, group, file or folder. Repeatable."),
]


def review(
    run: RunId = None,
    only: Only = None,
    skip: Skip = None,
    send_back: Annotated[
        list[str] | None,
        typer.Option(metavar="GROUP", help="Have this group's editor try again. Repeatable."),
    ] = None,
    comment: Annotated[str, typer.Option(metavar="TEXT", help="What the editor is told.")] = "",
    no_sandbox: NoSandbox = False,
    json: Json = False,
) -> None:
    """Reject parts of a run or send groups back, and gate what is left. Nothing is applied.

    Example: shippies-coord review --send-back port:billing --comment "Keep the old default."
    """
    if comment and not send_back:
        raise Refused("--comment goes with --send-back GROUP.")
    project = context.project(sandbox=not no_sandbox)
    stored = project.journal.open(run)
    _decide(project, stored, only or [], skip or [], dict.fromkeys(send_back or [], comment))
    conclude(project, stored, WorkOptions(json=json))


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
    only: Only = None,
    skip: Skip = None,
    split: Annotated[
        Literal["owner"] | None,
        typer.Option(help="Make a gated branch for each owner, named after --branch."),
    ] = None,
    no_sandbox: NoSandbox = False,
    json: Json = False,
) -> None:
    """Approve a run: write what it delivered into the working tree, or onto a new branch.

    Example: shippies-coord apply --branch retire-billing
    """
    import anyio

    from coordinator import deliver
    from coordinator.review.decisions import only_by_choice
    from coordinator.review.split import apply_by_owner

    project = context.project(sandbox=not no_sandbox)
    stored = project.journal.open(run)
    if only or skip:
        deliver.approved(stored, deliver.Approval(accept_review=True))
        _decide(project, stored, only or [], skip or [], {})
        accept_review |= bool(stored.state.verdict and only_by_choice(stored.state.verdict))
    approval = deliver.Approval(accept_review, include_held)
    if split:
        delivery = anyio.run(apply_by_owner, project, stored, approval, branch or "")
    elif branch is None:
        delivery = deliver.apply(project, stored, approval)
    else:
        delivery = anyio.run(deliver.apply_to_branch, project, stored, approval, branch)
    context.show(delivery, json, deliver.message)


def undo(run: RunId = None, json: Json = False) -> None:
    """Take an applied change back out of the working tree.

    Example: shippies-coord undo
    """
    from coordinator import deliver
    from shippies.plural import count

    project = context.project()
    delivery = deliver.undo(project, project.journal.open(run))
    context.show(delivery, json, lambda d: f"Undid run {d.run} in {count(len(d.files), 'file')}.")


def _decide(
    project: Project, run: Run, only: list[str], skip: list[str], comments: dict[str, str]
) -> None:
    from coordinator.review.decisions import decide, options_to_gate_again, selection

    decide(project, run, selection(run.state, only, skip), comments)
    if run.state.verdict is None:
        work(project, run, options_to_gate_again(run.state, sandbox=project.sandbox))
