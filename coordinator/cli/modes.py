"""`fix`, `feature`, `scaffold`, `optimize` and `explain`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coordinator.cli import context
from coordinator.cli.context import Json
from coordinator.cli.options import EditorOptions, MaxCost, MaxTokens, RunOptions, gathering
from coordinator.cli.running import check_writable, start
from shippies.errors import Refused

if TYPE_CHECKING:
    from coordinator.modes.explain import Explanation

Spec = Annotated[str, typer.Argument(metavar="SPEC", help="A file, or the spec itself in words.")]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, or an empty one.")]
Question = Annotated[
    str, typer.Argument(metavar="[QUESTION]", help="Default: a guide.", show_default=False)
]
Continue = Annotated[bool, typer.Option("--continue", help="Follow the last answer up.")]
Wish = Annotated[str, typer.Argument(metavar="TEXT", help="The feature, in plain words.")]
Paths = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[PATH]...", exists=True, help="Files or folders. Default: all."),
]
Benchmark = Annotated[
    str | None,
    typer.Option(
        metavar="COMMAND", help="Timed at the repository's root. Default: the model writes one."
    ),
]


@gathering
def fix(*, editor: EditorOptions, given: RunOptions) -> None:
    """Make the failing tests pass, without touching them.

    Example: shippies-coord fix --apply
    """
    from coordinator.modes.tasks import fix_tasks

    start(given.project(), editor.plan("fix", fix_tasks()), given)


@gathering
def feature(text: Wish, *, editor: EditorOptions, given: RunOptions) -> None:
    """Add a feature, test first. Tests that fail come before the code that makes them pass.

    Example: shippies-coord feature "Add rebate(), a tenth of the fee."
    """
    from coordinator.modes.tasks import feature_tasks

    if not text.strip():
        raise Refused("The feature is blank. Say what should be added.")
    start(given.project(), editor.plan("feature", feature_tasks(text)), given)


@gathering
def scaffold(spec: Spec, folder: Folder, *, editor: EditorOptions, given: RunOptions) -> None:
    """Start a Python project from a spec. Tests come first, and a SUCCESS is applied.

    Example: shippies-coord scaffold "A FastAPI service with JWT auth" auth-service
    """
    from dataclasses import replace

    from msgspec import structs

    from coordinator.modes import scaffold as new
    from coordinator.modes.tasks import feature_tasks
    from coordinator.project import Project
    from coordinator.run import require_means
    from coordinator.words import say

    text, root = new.read_spec(spec), Path(os.path.realpath(folder))
    plan = editor.plan("scaffold", feature_tasks(new.wish(text, root)))
    plan = structs.replace(plan, tests=new.isolated(plan.tests))
    with new.new_repository(root):
        check_writable(given.report)
        require_means(Project(root, not given.no_sandbox), plan, given.stored())
        new.seed(root, text)
    try:
        start(Project(root, not given.no_sandbox), plan, replace(given, apply=True))
    finally:
        say(f"The run belongs to the new repository: cd {root}")


@gathering
def optimize(
    paths: Paths = None, benchmark: Benchmark = None, *, editor: EditorOptions, given: RunOptions
) -> None:
    """Make the code faster, module by module. Only what measurement proves is kept.

    Example: shippies-coord optimize src --benchmark "python bench.py"
    """
    from shippies.plan.types import Optimize

    project = given.project()
    places = tuple(_inside(project.root, path) for path in paths or [project.root])
    step = Optimize(id="optimize", paths=places, benchmark=benchmark or "", split="file")
    start(project, editor.plan("optimize", [step]), given)


def _inside(root: Path, path: Path) -> str:
    if not path.resolve().is_relative_to(root):
        raise Refused(f"{path} is outside the repository, {root}.")
    return path.resolve().relative_to(root).as_posix()


def explain(
    question: Question = "",
    going_on: Continue = False,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    json: Json = False,
) -> None:
    """Answer a question about the code, or write a guide to it. Nothing is changed or run.

    Example: shippies-coord explain "How does an order get its price?"
    """
    import anyio

    from coordinator.modes.explain import Conversation
    from coordinator.verdict import EXIT_CODES

    project = context.project()
    conversation = Conversation(project, project.capped(max_tokens, max_cost), going_on=going_on)
    while True:
        said = anyio.run(conversation.ask, question)
        context.show(said, json, _explanation)
        if json or not (question := _follow_up()):
            raise typer.Exit(EXIT_CODES[said.status])


def _explanation(said: Explanation) -> str:
    from coordinator.terminal.text import indented, marked
    from coordinator.words import harmless
    from shippies.plural import count

    checked = f"SUCCESS  {count(len(said.citations), 'cited place')} checked to exist"
    verdict = marked(said.status, "REVIEW" if said.problems else checked)
    problems = [line for problem in said.problems for line in indented(problem, 2)]
    return "\n".join([harmless(said.answer), "", verdict, *problems])


def _follow_up() -> str:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return ""
    typer.echo("\nAsk more, or press Enter to stop: ", nl=False, err=True)
    return sys.stdin.readline().strip()
