"""`optimize`."""

from pathlib import Path
from typing import Annotated

import typer

from coordinator.cli.options import EditorOptions, RunOptions, gathering
from coordinator.cli.running import start
from shippies.errors import Refused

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
