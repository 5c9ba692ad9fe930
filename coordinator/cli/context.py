"""What every command shares: where it works, and how it prints."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

if TYPE_CHECKING:
    from coordinator.project import Project

T = TypeVar("T")

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
RunId = Annotated[
    str | None, typer.Argument(metavar="[RUN]", help="A run's id. Default: the latest run.")
]
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Run code from a model or an agent unconfined.")
]


def root() -> Path:
    from shippies.checkout import find_root

    return find_root(Path.cwd())


def project(*, sandbox: bool = True) -> Project:
    from coordinator.project import Project

    return Project(root(), sandbox)


def as_json(value: object) -> str:
    from coordinator.encoding import to_json

    return to_json(value, indent=2)


def show(value: T, json: bool, render: Callable[[T], str]) -> None:
    print(as_json(value) if json else render(value))
