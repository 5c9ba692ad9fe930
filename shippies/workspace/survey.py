"""What a checkout holds besides its commit: ignored files, submodules and environments."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from shippies.scope import directory

MAX_FILES, MAX_BYTES = 5000, 256 * 2**20
"""An ignored folder or file past either limit is borrowed from the checkout, and not copied."""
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


def survey(root: Path, tracked: Collection[str], skip: Collection[Path] = ()) -> Survey:
    occupied = folders_of(tracked)

    def walk(folder: str, found: Survey, bounded: bool) -> bool:
        """False if the folder proves too large to copy."""
        for path, entry in _entries(root, folder):
            if entry.name == ".git" and folder not in occupied:
                found.repositories.add(folder)
            if path in occupied and entry.is_dir(follow_symlinks=False):
                walk(path, found, False)
            elif path in tracked:
                with suppress(OSError):
                    found.tracked[path] = Original.of(root, entry.stat(follow_symlinks=False))
            elif entry.name in LEFT_OUT or Path(entry.path) in skip:
                continue
            elif entry.is_dir() and is_environment(Path(entry.path)):
                found.environments[path] = Path(entry.path).resolve()
            elif not entry.is_dir(follow_symlinks=False):
                _add_file(found, root, path, entry)
            elif entry.name == "__pycache__":
                walk(path, found, False)
            else:
                found.folders.add(path)
                if not (walk(path, found, True) if bounded else enter(path, found)):
                    return False
            if bounded and len(found.ignored) > MAX_FILES:
                return False
        return True

    def enter(folder: str, found: Survey) -> bool:
        inside = Survey()
        if walk(folder, inside, True) and sum(f.size for f in inside.ignored.values()) <= MAX_BYTES:
            found.absorb(inside)
        else:
            found.large[folder] = root / folder
        return True

    whole = Survey()
    walk(".", whole, False)
    return whole


def folders_of(paths: Collection[str]) -> set[str]:
    """Every folder that holds one of `paths`, at any depth."""
    found, level = {"."}, {path.rpartition("/")[0] or "." for path in paths}
    while level := level - found:
        found |= level
        level = set(map(directory, level))
    return found


def _entries(root: Path, folder: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    prefix = "" if folder == "." else f"{folder}/"
    # A folder that the user cannot read, such as a container's volume, their tests cannot either.
    with suppress(OSError), os.scandir(root / folder) as entries:
        yield from [(prefix + entry.name, entry) for entry in entries]


def _add_file(found: Survey, root: Path, path: str, entry: os.DirEntry[str]) -> None:
    with suppress(OSError):
        original = Original.of(root, entry.stat(follow_symlinks=False))
        if not (original.is_link or entry.is_file()):
            return
        if source_of(path):
            found.bytecode[path] = original
        elif original.size > MAX_BYTES:
            found.large[path] = root / path
        else:
            found.ignored[path] = original


def source_of(path: str) -> str | None:
    """The module that `path` is the cached bytecode of, if it is that."""
    folder, cache, name = path.rpartition("__pycache__/")
    return f"{folder}{name.partition('.')[0]}.py" if cache and name.endswith(".pyc") else None
