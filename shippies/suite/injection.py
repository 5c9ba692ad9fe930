"""Bringing a probe into the project's own Python processes: the suite's, or a benchmark's."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

from shippies.tree import File
from shippies.workspace import Workspace

PROBE = Path(__file__).with_name("probe")
ON_PATH = 'export PYTHONPATH="$SHIPPIES_PROBE${PYTHONPATH:+:$PYTHONPATH}"\n'


@cache
def probe_files(source: Path, *, at_start: bool) -> Mapping[str, bytes]:
    """The package in `source`. `at_start` has every process import its module `loading`."""
    files = {f"_shippies_probe/{file.name}": file.read_bytes() for file in source.glob("*.py")}
    return files | {"sitecustomize.py": (PROBE / "startup.py").read_bytes()} if at_start else files


def keeping(command: str, variable: str, entry: str, separator: str) -> str:
    """The command, with `entry` put in front wherever it sets `variable`."""

    def keep(found: re.Match[str]) -> str:
        is_emptied = found[1] is not None
        return f"{variable}={entry}{'' if is_emptied else separator}"

    return re.sub(rf"""(?<![\w{{]){variable}=(""|''|(?=[\s;]|$))?""", keep, command)


def with_probe(command: str) -> str:
    return ON_PATH + keeping(command, "PYTHONPATH", '"$SHIPPIES_PROBE"', ":")


@contextmanager
def installed(workspace: Workspace, files: Mapping[str, bytes]) -> Iterator[tuple[Path, BinaryIO]]:
    """A new folder that holds `files`, and the file there in which the probe records."""
    folder = Path(tempfile.mkdtemp(dir=workspace.scratch))
    for name, data in files.items():
        File(data).write(folder / name)
    # Opened first, so that no command can put a link or a pipe in its place.
    with (folder / "records").open("x+b") as records:
        yield folder, records


def variables(workspace: Workspace, folder: Path) -> dict[str, str]:
    return {"SHIPPIES_PROBE": str(folder), "SHIPPIES_PYTHON": str(workspace.python)}
