"""Choosing the isolation, and starting a command under it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from shippies import process
from shippies.sandbox import bubblewrap
from shippies.sandbox.policy import Isolation, View


@dataclass(frozen=True)
class Sandbox:
    isolation: Isolation
    layers: bool = False

    def root(self, view: View) -> Path:
        return view.root

    async def run(
        self, view: View, argv: Sequence[str], env: Mapping[str, str], stdin: str, timeout: float
    ) -> process.Finished:
        argv = [*bubblewrap.command(view, self.layers), "--", *argv]
        return await process.run(argv, cwd=view.folder, env=env, stdin=stdin, timeout=timeout)
