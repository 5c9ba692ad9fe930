"""Which files a lease holds, and where each comes from.

A file that is as in the checkout keeps its time there, and any other is dated now. So `make`
rebuilds what it should, and the checkout's bytecode serves exactly the unchanged modules.
"""

import os
import shutil
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from shippies.scope import lineage
from shippies.store import Store
from shippies.tree import LINK, Edits, File
from shippies.workspace.slot import Slot
from shippies.workspace.survey import Original, Survey, folders_of, source_of, survey

BATCH = 2000
"""How many files are held in memory at once."""


@dataclass(frozen=True)
class Baseline:
    """The checkout when the first workspace was asked for. A commit is told by how it differs."""

    store: Store
    commit: str
    taken: int
    found: Survey
    cache: Path
    """Bytecode that the user's own code compiled in a workspace."""

    @classmethod
    def take(cls, store: Store, cache: Path, skip: Collection[Path]) -> "Baseline":
        taken, commit = time.time_ns(), store.snapshot()
        found = survey(store.root, set(store.tree(commit).paths), skip)
        # A file that changed during the snapshot may not be the one that it holds.
        found.tracked = {p: file for p, file in found.tracked.items() if file.changed < taken}
        return cls(store, commit, taken, found, cache)

    def original(self, path: str) -> Original | None:
        return self.found.tracked.get(path) or self.found.ignored.get(path)

    def choose_bytecode(self, in_place: bool) -> None:
        """Keep what was compiled after its source last changed, the checkout's or ours."""
        # pytest does not correct the file names in the bytecode of a module that has moved.
        theirs = [(p, f) for p, f in self.found.bytecode.items() if in_place or "-pytest" not in p]
        self.found.bytecode = {
            path: file
            for path, file in (*theirs, *survey(self.cache, ()).bytecode.items())
            if (source := self.original(source_of(path) or "")) and file.modified >= source.changed
            if not source.is_link
        }

    def keep_bytecode(self, slot: Slot, touched: Collection[str], edits: Edits) -> None:
        changed, kept = {*touched, *edits}, {}
        for path in touched:
            module = source_of(path) or ""
            source, file = self.original(module), slot.tree / path
            if source and not source.is_link and module not in changed and not file.is_symlink():
                with suppress(OSError):
                    # Dated so, it is refused from the moment that its source changes again.
                    os.utime(file, ns=(source.changed, source.changed))
                    (self.cache / path).parent.mkdir(parents=True, exist_ok=True)
                    kept[path] = Original.of(self.cache, file.replace(self.cache / path).stat())
        self.found.bytecode = self.found.bytecode | kept


@dataclass
class Contents:
    baseline: Baseline
    edits: Edits
    """From the baseline to the commit."""
    copies: dict[str, Original] = field(default_factory=dict)
    links: dict[str, Path] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)

    def fill(self, slot: Slot, shown: Callable[[str], bool]) -> None:
        baseline = self.baseline
        tree, tracked = baseline.store.tree(baseline.commit), baseline.found.tracked
        wanted = {
            path: _origin(tracked[path]) if path in tracked else baseline.taken
            for path in tree.paths
            if path not in self.edits and shown(path)
        }
        for path, file in self.edits.items():
            if file and shown(path):
                wanted[path] = hash((file, baseline.taken))
        self._add_extras(wanted)
        slot.fill(wanted, self.folders, lambda paths: self._put(slot.tree, paths))

    def _add_extras(self, wanted: dict[str, int]) -> None:
        """A file of the commit wins over an ignored file or folder that is in its way."""
        made = {path for path, file in self.edits.items() if file}
        taken = folders_of(made)

        def is_free(path: str) -> bool:
            return made.isdisjoint(lineage(path))

        self.copies = {p: f for p, f in self.copies.items() if p not in taken and is_free(p)}
        self.links = {p: to for p, to in self.links.items() if p not in taken and is_free(p)}
        self.folders = set(filter(is_free, self.folders))
        for path, file in self.baseline.found.bytecode.items():
            module = source_of(path) or ""
            present = module in wanted or module in self.copies
            if present and module not in self.edits and path not in wanted and path not in made:
                self.copies[path] = file
        wanted |= {path: _origin(file) for path, file in self.copies.items()}
        wanted |= {path: hash(target) for path, target in self.links.items()}

    def _put(self, folder: Path, paths: list[str]) -> None:
        baseline = self.baseline
        tree = baseline.store.tree(baseline.commit).after(self.edits)
        stored = [path for path in paths if path not in self.copies and path not in self.links]
        for start in range(0, len(stored), BATCH):
            for path, data in tree.read_many(stored[start : start + BATCH]).items():
                same = None if path in self.edits else baseline.found.tracked.get(path)
                put(folder / path, File(data, tree.mode(path) or LINK), same and same.modified)
        for path in paths:
            if path in self.links:
                (folder / path).symlink_to(self.links[path])
            elif path in self.copies:
                # What the user cannot read, or has removed meanwhile, their tests would not see.
                with suppress(PermissionError, FileNotFoundError):
                    source = self.copies[path].home / path
                    shutil.copy2(source, folder / path, follow_symlinks=False)


def put(path: Path, file: File, modified: int | None = None) -> None:
    file.write(path)
    moment = modified or time.time_ns()
    os.utime(path, ns=(moment, moment), follow_symlinks=False)


def _origin(file: Original) -> int:
    return hash((file.size, file.modified, file.changed))


def node_links(at: str, folder: Path, seen_at: Path) -> Mapping[str, Path]:
    """A `node_modules` made of links, in which tools can make their cache folders.

    A link is copied as it is, so that one to a package of the monorepo leads into the workspace.
    """
    links: dict[str, Path] = {}
    for entry in folder.iterdir():
        path = f"{at}/{entry.name}"
        if entry.is_symlink():
            links[path] = entry.readlink()
        elif entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
            links |= node_links(path, entry, seen_at / entry.name)
        elif not entry.name.startswith((".cache", ".vite", ".tmp")):
            links[path] = seen_at / entry.name
    return links
