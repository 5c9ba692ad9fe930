"""The one place that calls git, shielded from hooks and from the caller's `GIT_*` variables."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

from shippies.errors import Refused, Unavailable

SETTINGS = [
    *("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false"),
    *("-c", "gc.auto=0", "-c", "core.quotePath=false"),
]
USER_VARIABLES = ("GIT_CONFIG_", "GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_SSH", "GIT_SSL")
"""These say who the user is. The other `GIT_*` variables could point git at another repository."""
NO_CONFIG = {
    "GIT_CONFIG_GLOBAL": os.devnull,  # This is why we need git 2.32.
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_ATTR_NOSYSTEM": "1",
    "XDG_CONFIG_HOME": os.devnull,  # Attributes and ignore rules are read here with no setting.
}


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    locks: tuple[int, ...] = ()
    """Descriptors that git keeps open, so that they stay locked if it outlives us."""

    def __call__(
        self,
        *args: str,
        stdin: bytes = b"",
        ok: tuple[int, ...] = (0,),
        into: BinaryIO | None = None,
    ) -> bytes:
        """What git prints, unless that goes `into` a file."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(USER_VARIABLES)
        }
        try:
            done = subprocess.run(
                ["git", "-C", self.folder, *SETTINGS, *args],
                input=stdin,
                stdout=into or subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={
                    **inherited,
                    "GIT_OPTIONAL_LOCKS": "0",
                    "GIT_LITERAL_PATHSPECS": "1",
                    **self.env,
                },
                # Ctrl-C is ours to handle: it must not cut a write to the store in half.
                process_group=0,
                pass_fds=self.locks,
            )
        except FileNotFoundError:
            raise Refused("git is not installed, or is not on PATH.") from None
        if done.returncode not in ok:
            raise Unavailable(
                f"git {args[0]} failed: {done.stderr.decode(errors='replace').strip()}"
            )
        return done.stdout

    def line(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> str:
        return os.fsdecode(self(*args, stdin=stdin, ok=ok)).rstrip("\n")

    def fields(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self(*args, stdin=stdin, ok=ok)).split("\0")[:-1]

    def entries(self, commit: str) -> dict[str, tuple[str, str]]:
        """The mode and object id of each path in a commit."""
        rows = (row.partition("\t") for row in self.fields("ls-tree", "-r", "-z", commit))
        return {path: (facts[:6], facts.rpartition(" ")[2]) for facts, _, path in rows}

    def without_config(self) -> "Git":
        """Deaf to the user's and the system's settings, for work that is ours alone."""
        return self.using(**NO_CONFIG)

    def using(self, **env: str | Path) -> "Git":
        return replace(self, env={**self.env, **{name: str(v) for name, v in env.items()}})


def nul_separated(paths: list[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))
