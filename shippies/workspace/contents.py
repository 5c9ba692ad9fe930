"""Which files a lease holds, and where each comes from.

A file that is as in the checkout keeps its time there, and any other is dated now. So `make`
rebuilds what it should, and the checkout's bytecode serves exactly the unchanged modules.
"""

import os
import shutil
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from shippies.checkout import mode_of
from shippies.store import Store, state_home
from shippies.tree import REGULAR, Edits, File
from shippies.workspace.extras import Extras
from shippies.workspace.slot import Slot
from shippies.workspace.survey import Original, Survey, source_of, survey


@dataclass(frozen=True)
class Baseline:
    """The checkout when the first workspace was asked for. A commit is told by how it differs."""

    store: Store
    commit: str
    taken: int
    found: Survey
    cache: Path
    """Bytecode that the user's own code compiled in a workspace."""
    in_place: bool

    @classmethod
    def take(cls, store: Store, cache: Path, *, in_place: bool, borrow: bool) -> "Baseline":
        """`in_place` says that commands will see a workspace at the checkout's own path."""
        taken, commit = time.time_ns(), store.snapshot()
        found = survey(store.root, set(store.tree(commit).paths), [state_home()], borrow=borrow)
        # A file that changed during the snapshot may not be the one that it holds.
        found.tracked = {p: file for p, file in found.tracked.items() if file.changed < taken}
        baseline = cls(store, commit, taken, found, cache, in_place)
        found.bytecode = {
            path: file
            for path, file in (*found.bytecode.items(), *survey(cache, ()).bytecode.items())
            if (source := baseline._source(path)) and file.modified >= source.changed
        }
        return baseline

    def write(self, paths: Collection[str], folder: Path) -> None:
        tree = self.store.tree(self.commit)

        def date(path: str, target: Path) -> None:
            same = self.found.tracked.get(path)
            _date(target, same.modified if same else time.time_ns())

        for path, data in tree.scan(paths):
            tree.revised(path, data).write(target := folder / path)
            date(path, target)
        for path in filter(tree.is_oversized, paths):
            tree.revised(path, b"").write(target := folder / path)
            self.store.copy_out(self.commit, path, target)
            date(path, target)

    def keep_bytecode(self, slot: Slot, differs: Collection[str]) -> None:
        """Take what a lease compiled from modules that are as in the checkout."""
        touched = slot.touched(lambda folder: folder != ".git")
        changed = {*touched, *differs}
        for path in touched:
            source, file = self._source(path), slot.tree / path
            if source and source_of(path) not in changed and mode_of(file) == REGULAR:
                # Dated so, it is refused from the moment that its source changes again.
                os.utime(file, ns=(source.changed, source.changed))
                (self.cache / path).parent.mkdir(parents=True, exist_ok=True)
                kept = file.replace(self.cache / path)
                self.found.bytecode[path] = Original.of(self.cache, kept.stat())

    def _source(self, bytecode: str) -> Original | None:
        """The checkout's module, if this is bytecode of it that can be used in any workspace."""
        module = source_of(bytecode) or ""
        source = self.found.tracked.get(module) or self.found.ignored.get(module)
        # pytest does not correct the file names in the bytecode of a module that has moved.
        if source is None or source.is_link or ("-pytest" in bytecode and not self.in_place):
            return None
        return source


def fill(
    slot: Slot, baseline: Baseline, edits: Edits, extras: Extras, is_hidden: Callable[[str], bool]
) -> None:
    """Make `slot` hold the baseline after `edits`, and the extras."""
    base, found = baseline.store.tree(baseline.commit), baseline.found
    wanted = {
        path: _origin(found.tracked[path]) if path in found.tracked else baseline.taken
        for path in base.paths
        if path not in edits and not is_hidden(path)
    }
    copies = {path: file for path, file in extras.copies.items() if path not in wanted}
    unchanged = {p for p, file in copies.items() if file == found.ignored.get(p)}
    copies |= {
        path: file
        for path, file in found.bytecode.items()
        if (source_of(path) in wanted or source_of(path) in unchanged) and path not in edits
    }
    wanted |= {path: hash((file, baseline.taken)) for path, file in edits.items() if file}
    wanted |= {path: _origin(file) for path, file in copies.items()}
    wanted |= {path: hash(target) for path, target in extras.links.items()}

    def write(paths: list[str]) -> None:
        stored = []
        for path in paths:
            if path in extras.links:
                (slot.tree / path).symlink_to(extras.links[path])
            elif path in copies:
                # What the user cannot read, or has removed meanwhile, their tests would not see.
                with suppress(PermissionError, FileNotFoundError):
                    shutil.copy2(copies[path].home / path, slot.tree / path, follow_symlinks=False)
            elif edited := edits.get(path):
                put(slot.tree / path, edited)
            else:
                stored.append(path)
        baseline.write(stored, slot.tree)

    slot.fill(wanted, extras.folders, write)


def put(path: Path, file: File) -> None:
    file.write(path)
    _date(path, time.time_ns())


def _date(path: Path, moment: int) -> None:
    os.utime(path, ns=(moment, moment), follow_symlinks=False)


def _origin(file: Original) -> int:
    return hash((file.size, file.modified, file.changed))
