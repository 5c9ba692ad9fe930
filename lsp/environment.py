"""What a process that we start may know, and the project's own interpreter."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shippies.workspace.interpreter import Interpreter

PASSED_ON = (
    *("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "NODE_PATH", "JAVA_HOME"),
    *("GOPATH", "GOROOT", "GOMODCACHE", "GOCACHE", "CARGO_HOME", "RUSTUP_HOME"),
)


def keyless() -> dict[str, str]:
    """Only variables that are known to hold no secret."""
    return {name: os.environ[name] for name in PASSED_ON if name in os.environ}


def interpreter(root: Path) -> "Interpreter":
    from shippies.workspace.interpreter import find_interpreter

    return find_interpreter(root, keyless())
