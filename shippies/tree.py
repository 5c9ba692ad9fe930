"""A repository's files at one moment, and a change to them."""

from __future__ import annotations

import os
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from msgspec import Struct

REGULAR, EXECUTABLE, LINK = "100644", "100755", "120000"
LARGEST_FILE = 16_000_000
"""A larger file is carried along, but never searched or edited: parsing it would take gigabytes."""
TOO_LARGE = f"is over {LARGEST_FILE // 10**6} MB, so it is neither searched nor edited"
BYTES_AT_ONCE = 8_000_000


@dataclass(frozen=True, slots=True, weakref_slot=True)
class File:
    """A file's bytes and git mode. A link's bytes are its target."""

    data: bytes
    mode: str = REGULAR

    def write(self, path: Path) -> None:
        """Create `path`, which must not exist."""
        try:
            self._create(path)
        except FileNotFoundError:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._create(path)

    def _create(self, path: Path) -> None:
        if self.mode == LINK:
            path.symlink_to(os.fsdecode(self.data))
            return
        permissions = 0o777 if self.mode == EXECUTABLE else 0o666
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, permissions), "wb") as file:
            file.write(self.data)


Edits = Mapping[str, File | None]
"""New files by path. `None` removes one."""


class Finding(Struct, frozen=True):
    """Something that a human must look at. Any finding makes a run REVIEW."""

    kind: str
    message: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.message}" if place else self.message


@dataclass(frozen=True)
class Change:
    """What a step makes of a tree."""

    edits: Edits
    findings: tuple[Finding, ...] = ()
    moves: Mapping[str, str] = field(default_factory=dict)
    """Old path to new, so that the gate can follow a test that moved."""
    renames: Mapping[str, str] = field(default_factory=dict)
    """Old name to new, so that the gate can follow a test whose id holds the name."""
    can_guess: bool = False
    """Some uses were left undecided, and the step can be tried again with them changed."""


@dataclass(frozen=True, eq=False)
class Tree:
    """Immutable files, read when asked for. Paths are relative, with forward slashes."""

    listing: Mapping[str, str]
    """The mode of each path that `fetch` can read."""
    fetch: Callable[[Sequence[str]], Iterable[bytes]]
    edits: Edits = field(default_factory=dict)
    """What has changed since the listing."""
    folder: Path | None = None
    """A folder that holds exactly this tree, if there is one. It is not ours to write in."""
    sizes: Mapping[str, int] = field(default_factory=dict)
    """Of the listed files, in bytes."""

    @classmethod
    def of(cls, files: Mapping[str, str | bytes]) -> Tree:
        """A tree held in memory."""
        data = {path: v.encode() if isinstance(v, str) else v for path, v in files.items()}
        modes, sizes = dict.fromkeys(data, REGULAR), {path: len(data[path]) for path in data}
        return cls(modes, lambda paths: [data[path] for path in paths], sizes=sizes)

    @cached_property
    def paths(self) -> list[str]:
        """Every file and link, sorted."""
        kept = [path for path in self.listing if path not in self.edits]
        return sorted(kept + [path for path, file in self.edits.items() if file])

    def under(self, folder: str) -> list[str]:
        """The paths in a folder other than the root, at any depth."""
        paths = self.paths  # "0" is the character after "/".
        return paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")]

    def __contains__(self, path: str) -> bool:
        return self.mode(path) is not None

    def mode(self, path: str) -> str | None:
        if path in self.edits:
            file = self.edits[path]
            return file.mode if file else None
        return self.listing.get(path)

    def is_oversized(self, path: str) -> bool:
        return self.size(path) > LARGEST_FILE

    def size(self, path: str) -> int:
        return len(file.data) if (file := self.edits.get(path)) else self.sizes.get(path, 0)

    def read(self, path: str) -> bytes:
        return self.read_many([path])[path]

    def read_many(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Much faster than one `read` a file. A missing path is a `KeyError`."""
        wanted = list(paths)
        unedited = [path for path in wanted if path not in self.edits]
        found = dict(zip(unedited, self.fetch(unedited), strict=True)) if unedited else {}
        return {p: file.data if (file := self.edits.get(p)) else found[p] for p in wanted}

    def scan(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Each file that is not oversized, holding only a few megabytes at a time."""
        batch, room = [], BYTES_AT_ONCE
        for path in paths:
            if (size := self.size(path)) <= LARGEST_FILE:
                batch.append(path)
                room -= size
            if room < 0:
                yield from self.read_many(batch).items()
                batch, room = [], BYTES_AT_ONCE
        yield from self.read_many(batch).items()

    def file(self, path: str) -> File | None:
        return self.files([path])[path]

    def revised(self, path: str, data: bytes) -> File:
        """New bytes for `path`, keeping its mode."""
        return File(data, self.mode(path) or REGULAR)

    def files(self, paths: Iterable[str]) -> dict[str, File | None]:
        modes = {path: self.mode(path) for path in paths}
        data = self.read_many(path for path, mode in modes.items() if mode)
        return {path: File(data[path], mode) if mode else None for path, mode in modes.items()}

    def real(self, edits: Edits) -> Edits:
        """The edits that would change something."""
        now = self.files(edits)
        return {path: file for path, file in edits.items() if file != now[path]}

    def after(self, edits: Edits) -> Tree:
        return replace(self, edits={**self.edits, **edits}, folder=None) if edits else self
