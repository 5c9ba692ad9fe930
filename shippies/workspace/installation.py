"""`tests.setup`: installing into a private copy of the environment, and keeping the result."""

import hashlib
import os
import re
import shutil
import stat
import subprocess
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from shippies.dependencies import declared
from shippies.errors import Rejected
from shippies.tree import Tree
from shippies.workspace.interpreter import Interpreter
from shippies.workspace.slot import Slot, remove, scan
from shippies.workspace.survey import Survey, is_environment, survey

TIMEOUT = 3600
NAMES_ITS_PLACE = re.compile(r"^bin/[^/]+$|\.(pth|egg-link|cfg)$|/_+editable[^/]*\.py$")


@dataclass(frozen=True)
class Installation:
    """What one run of `setup` left, other than the commit's files."""

    folder: Path
    found: Survey

    @classmethod
    def load(cls, folder: Path, tracked: Collection[str]) -> "Installation":
        os.utime(folder)
        found = survey(folder, tracked)
        # Code from a model may have made a link that leads to something which it must not see.
        found.environments = {a: to for a, to in found.environments.items() if to == folder / a}
        return cls(folder, found)


def fingerprint(command: str, tree: Tree, python: Interpreter) -> str:
    """Equal for two trees whose setup gives the same environment."""
    named = sorted({os.path.normpath(word) for word in re.findall(r"[\w./-]+", command)})
    scripts = tree.read_many(path for path in named if path in tree)
    sites = [path for path in python.paths if path.name.endswith("-packages")]
    installed = sorted(path.name for site in sites for path in site.glob("*.*-info"))
    facts = command, declared(tree), scripts, python.program, installed
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def venv_place(root: Path, python: Interpreter) -> str:
    """Where in a workspace the private Python environment goes."""
    return "venv" if python.prefix == root / "venv" else ".venv"


def copy_environments(
    environments: Mapping[str, Path], python: Interpreter, root: Path, folder: Path, seen_at: Path
) -> None:
    place = venv_place(root, python)
    sources = {**environments, **({place: python.prefix} if python.is_venv else {})}
    for at, source in sources.items():
        if not os.path.lexists(folder / at):
            shutil.copytree(source, folder / at, symlinks=True)
            new = seen_at / at
            _relocate(folder / at, {source: new, root / at: new})
    if not (folder / place).exists():
        _extend(python, folder / place, seen_at / place)
    # Otherwise `pip` would be whichever one comes next on PATH, which installs elsewhere.
    for pip in (folder / place / "bin/pip", folder / place / "bin/pip3"):
        if pip.parent.exists() and not os.path.lexists(pip):
            _script(pip, '#!/bin/sh\nexec "$(dirname "$0")/python" -m pip "$@"\n')


def keep(slot: Slot, tracked: Collection[str], destination: Path, root: Path | None) -> None:
    """Move what `setup` made out of the slot. `root` is given if it ran at the slot's own path."""
    remove(slot.tree / ".git")

    def enter(folder: str) -> bool:
        return not is_environment(slot.tree / folder)

    made = set(slot.touched(enter)).difference(tracked)
    for path, facts in scan(slot.tree, enter):
        if not stat.S_ISDIR(facts.st_mode):
            if path not in made:
                (slot.tree / path).unlink()
        elif root and not enter(path):
            _relocate(slot.tree / path, {slot.tree / path: destination / path, slot.tree: root})
    destination.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):  # Another run was quicker, and its result is as good.
        slot.tree.rename(destination)


def failure(code: int | None, output: str) -> Rejected:
    how = f"did not end in {TIMEOUT} s" if code is None else f"failed with exit code {code}"
    return Rejected(f"tests.setup {how}:\n{output[-4000:].strip()}")


def _extend(python: Interpreter, venv: Path, seen_at: Path) -> None:
    """A virtual environment on top of a Python that is not one, with its packages and scripts."""
    options = ("--without-pip", "--system-site-packages")
    with suppress(OSError, subprocess.CalledProcessError):  # The project may not be Python's.
        argv = [str(python.program), "-I", "-B", "-m", "venv", *options, str(venv)]
        subprocess.run(argv, capture_output=True, check=True)
        _relocate(venv, {venv: seen_at})
        for script in python.program.parent.iterdir():
            with suppress(OSError, UnicodeError), script.open() as file:
                ours = venv / "bin" / script.name
                if re.match(r"#!\S*python", file.readline(256)) and not os.path.lexists(ours):
                    _script(ours, f"#!/usr/bin/env python\n{file.read()}")


def _script(path: Path, text: str) -> None:
    path.write_text(text)
    path.chmod(0o755)


def _relocate(environment: Path, moves: Mapping[Path, Path]) -> None:
    """A virtual environment's scripts and editable installs hold absolute paths."""
    table = {bytes(old): bytes(new) for old, new in moves.items() if old != new}
    if not table or environment.name == "node_modules":
        return
    places = re.compile(b"|".join(map(re.escape, sorted(table, key=len, reverse=True))))
    for path, facts in scan(environment, lambda folder: folder.count("/") < 3):
        if stat.S_ISREG(facts.st_mode) and NAMES_ITS_PLACE.search(path):
            file = environment / path
            if b"\0" not in (data := file.read_bytes()) and places.search(data):
                file.unlink()  # It may be read-only, or a hard link into an installer's cache.
                file.write_bytes(places.sub(lambda found: table[found[0]], data))
                file.chmod(stat.S_IMODE(facts.st_mode))
