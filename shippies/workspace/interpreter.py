"""The project's Python, and where it imports from."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# The current folder is first on the path, so this imports nothing that is not loaded already.
PROBE = """
import os, site, sys
paths = [sys.base_prefix, sys.base_exec_prefix] + sys.path
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        for target in getattr(module, "MAPPING", {}).values():
            paths += [target, target + ".py"]
for finder in sys.meta_path:
    paths += list(getattr(finder, "_redirections", {}).values())
facts = [sys.executable, sys.prefix, site.getuserbase()] + paths
sys.stdout.buffer.write(os.fsencode("\\0".join([""] + facts)))
"""


@dataclass(frozen=True)
class Interpreter:
    program: Path
    prefix: Path
    user_base: Path | None = None
    paths: tuple[Path, ...] = ()
    """Its standard library and packages, and the targets of editable installs."""

    @property
    def is_venv(self) -> bool:
        return (self.prefix / "pyvenv.cfg").exists()

    @property
    def is_environment(self) -> bool:
        return self.is_venv or (self.prefix / "conda-meta").exists()


def find_interpreter(root: Path, env: Mapping[str, str]) -> Interpreter:
    """The checkout's `.venv` or `venv`, else the active environment, else `python3` on PATH."""
    active = [os.environ.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX")]
    prefixes = [root / ".venv", root / "venv", *(Path(prefix) for prefix in active if prefix)]
    candidates = (prefix / "bin/python" for prefix in prefixes)
    fallback = Path(shutil.which("python3") or sys.executable)
    program = next(filter(os.path.exists, candidates), fallback)
    # A project in another language runs its tests even where this Python is broken.
    with suppress(OSError, subprocess.SubprocessError, ValueError):
        done = subprocess.run(
            [program, "-B", "-c", PROBE],
            cwd=root,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
        real, prefix, user_base, *paths = map(Path, os.fsdecode(done.stdout).split("\0")[1:])
        found = tuple(path for path in paths if path.is_absolute() and os.path.exists(path))
        return Interpreter(real, prefix, user_base, found)
    return Interpreter(program, program.parent.parent)
