"""What a checkout holds besides its commit: ignored files, submodules and environments."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from pathlib import Path

from shippies.scope import directory, folders_of

MAX_FILES, MAX_BYTES = 5000, 256 * 2**20
"""An ignored folder or file past either limit is borrowed from the checkout, and not copied."""
MAX_TOTAL, SMALL = 2**30, 4 * 2**20
"""Once that much has been copied, only what is small still is."""
LEFT_OUT = {".git", ".pytest_cache", ".mypy_cache", ".ruff_cache"}


@dataclass(frozen=True, slots=True)
class Original:
    """A file outside the workspace, as it was when it was surveyed."""

    home: Path
    size: int
    modified: int
    changed: int
    is_link: bool

    @classmethod
    def of(cls, home: Path, facts: os.stat_result) -> "Original":
        is_link = stat.S_ISLNK(facts.st_mode)
        return cls(home, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, is_link)


@dataclass
class Survey:
    """Every key is a path in the checkout."""

    tracked: dict[str, Original] = field(default_factory=dict)
    ignored: dict[str, Original] = field(default_factory=dict)
    bytecode: dict[str, Original] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    """Those that hold nothing of the commit."""
    repositories: set[str] = field(default_factory=set)
    environments: dict[str, Path] = field(default_factory=dict)
    large: dict[str, Path] = field(default_factory=dict)

    def absorb(self, other: "Survey") -> None:
        for name, found in vars(other).items():
            getattr(self, name).update(found)


def is_environment(folder: Path) -> bool:
    marks = ("pyvenv.cfg", "conda-meta")
    return folder.name == "node_modules" or any(os.path.exists(folder / m) for m in marks)


def is_cache(folder: Path) -> bool:
    return os.path.exists(folder / "CACHEDIR.TAG")


def survey(
    root: Path, tracked: Collection[str], skip: Collection[Path] = (), *, borrow: bool = True
) -> Survey:
    """Without `borrow`, only a cache counts as large, since that is left out."""
    occupied, found, room = folders_of(tracked), Survey(), MAX_TOTAL

    def limit(path: str) -> float:
        return min(MAX_BYTES, room) if borrow or is_cache(root / path) else inf

    pending = ["."]
    while pending:
        for path, entry in _entries(root, pending.pop()):
            if path in tracked:
                with suppress(OSError):
                    found.tracked[path] = Original.of(root, entry.stat(follow_symlinks=False))
            elif path in occupied:
                pending.append(path)
            elif (part := _extra(root, path, entry, skip, limit(path))) is None:
                found.large[path] = root / path
            else:
                found.absorb(part)
                room = max(SMALL, room - sum(file.size for file in part.ignored.values()))
    return found


def _extra(
    root: Path, top: str, entry: os.DirEntry[str], skip: Collection[Path], room: float
) -> Survey | None:
    """What is in one file or folder that holds nothing of the commit. None if it is too large."""
    found, pending = Survey(), [(top, entry)]
    while pending:
        path, entry = pending.pop()
        if entry.name == ".git" and path != top:
            found.repositories.add(directory(path))
        if entry.name in LEFT_OUT:
            continue
        if os.path.isdir(entry) and is_environment(root / path):
            found.environments[path] = (root / path).resolve()
        elif entry.is_dir(follow_symlinks=False):
            if root / path not in skip:
                pending += _entries(root, path)
                if entry.name != "__pycache__":
                    found.folders.add(path)
        elif entry.is_symlink() or entry.is_file():
            with suppress(OSError):
                file = Original.of(root, entry.stat(follow_symlinks=False))
                (found.bytecode if source_of(path) else found.ignored)[path] = file
                room -= 0 if path in found.bytecode else file.size
        if room < 0 or (len(found.ignored) > MAX_FILES and room < inf):
            return None
    return found


def _entries(root: Path, folder: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    prefix = "" if folder == "." else f"{folder}/"
    # A folder that the user cannot read, such as a container's volume, their tests cannot either.
    with suppress(OSError), os.scandir(root / folder) as entries:
        yield from [(prefix + entry.name, entry) for entry in entries]


def source_of(path: str) -> str | None:
    """The module that `path` is the cached bytecode of, if it is that."""
    folder, cache, name = path.rpartition("__pycache__/")
    return f"{folder}{name.partition('.')[0]}.py" if cache and name.endswith(".pyc") else None
