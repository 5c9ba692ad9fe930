"""Run what a model wrote, or a peer that runs it, where it can write only to the repository."""

import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import anyio

from bench.evals.releases import packages
from shippies.process import Finished
from shippies.sandbox import Access, launch
from shippies.sandbox.policy import View

TEST_SECONDS = 120


def confined(
    root: Path,
    command: str,
    *,
    timeout: float = TEST_SECONDS,
    readable: Sequence[Path] = (),
    services: tuple[str, ...] = (),
    env: Mapping[str, str] = {},
) -> Finished:
    """It has an empty home, and no network but `services`, each a `host:port`."""
    with tempfile.TemporaryDirectory() as private:
        view = View(
            Access("model", services),
            folder=root,
            root=root,
            private=Path(private),
            readable=[Path(sys.base_prefix), packages(), *readable],
            hidden=(),
            writable=(),
            cached=(),
            borrowed={".git": root / ".git"} if (root / ".git").exists() else {},
            layered={},
        )
        for folder in (view.tmp, view.home, view.scratch):
            folder.mkdir()
        usual = {"PATH": f"{root}/.venv/bin:/usr/local/bin:/usr/bin:/bin", "HOME": str(view.home)}
        variables = usual | {"LANG": "C.UTF-8", "PYTEST_ADDOPTS": "--color=no"} | dict(env)
        argv = ["/bin/sh", "-c", command]
        return anyio.run(launch.run, "bubblewrap", view, argv, variables, "", timeout)
