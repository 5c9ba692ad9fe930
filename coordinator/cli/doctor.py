"""`doctor`."""

from __future__ import annotations

from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from coordinator.cli import context
from coordinator.cli.context import Json

if TYPE_CHECKING:
    from coordinator.doctor import Diagnosis

MARKS = {"ok": "done", "missing": "REVIEW", "broken": "failed"}


def doctor(json: Json = False) -> None:
    """Say what is set up, what is missing, and how to get it.

    It makes one small call to each configured model. It exits with 2 if something is broken.

    Example: shippies-coord doctor
    """
    import anyio

    from coordinator.doctor import diagnose

    diagnosis = anyio.run(diagnose, Path.cwd())
    context.show(diagnosis, json, _render)
    raise typer.Exit(2 if any(check.status == "broken" for check in diagnosis.checks) else 0)


def _render(diagnosis: Diagnosis) -> str:
    from coordinator.terminal.text import indented, marked
    from shippies.config import user_config_file

    lines = []
    for check in diagnosis.checks:
        lines.append(marked(MARKS[check.status], f"{check.name}: {check.detail}"))
        lines += indented(check.remedy, 4) if check.remedy else []
    for name, preset in diagnosis.agents.items():
        lines += ["", f"To use {name} as a task's editor, give the task:"]
        lines += [
            f"    agent: {preset.command}",
            f"and add to {user_config_file()}:",
            "    [agent]",
        ]
        grants = {"env": preset.grants.env, "read": preset.grants.read}
        lines += [f"    {key} = {dumps(names)}" for key, names in grants.items() if names]
    return "\n".join(lines)
