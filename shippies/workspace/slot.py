"""One folder of the pool, and the record of what we put in it.

The record holds each file's origin beside a stamp that any write changes, since no process can set
a ctime. So it is never believed over the disk, and a run that is killed cannot leave it wrong.
"""

import fcntl
import itertools
import os
import shutil
import stat
import subprocess
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from shippies.scope import folders_of

Record = dict[bytes, tuple[int, int]]
"""The origin and the stamp of each file, both hashed."""


@dataclass(frozen=True)
class Slot:
    folder: Path

    @property
    def tree(self) -> Path:
        return self.folder / "tree"

    @property
    def private(self) -> Path:
        return self.folder / "lease"

    @contextmanager
    def taken(self) -> Iterator[bool]:
        """False if someone else holds it. The system drops the lock if its holder dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                is_ours = False
            else:
                is_ours = True
            yield is_ours

    def fill(
        self, wanted: Mapping[str, int], folders: Collection[str], put: Callable[[list[str]], None]
    ) -> None:
        """Hold exactly these files, by origin, and these folders. `put` writes the missing ones."""
        remove(self.private)
        remove(self.tree / ".git")
        self.tree.mkdir(exist_ok=True)
        old, record = self._record(), Record()
        needed, present = folders_of(wanted) | folders_of([f"{f}/" for f in folders]), {"."}
        for path, facts in scan(self.tree, lambda folder: folder in needed):
            if stat.S_ISDIR(facts.st_mode) and path in needed:
                present.add(path)
            elif old.get(key := os.fsencode(path)) == (wanted.get(path), _stamp(facts)):
                record[key] = old[key]
            else:
                remove(self.tree / path)
        for folder in sorted(needed - present):
            (self.tree / folder).mkdir(exist_ok=True)
        missing = [path for path in wanted if os.fsencode(path) not in record]
        put(missing)
        for path in missing:
            with suppress(FileNotFoundError):
                record[os.fsencode(path)] = wanted[path], _stamp(os.lstat(f"{self.tree}/{path}"))
        if record != old:
            (self.folder / "record").write_bytes(msgspec.msgpack.encode(record))

    def sweep(self, paths: Collection[str]) -> None:
        """Remove what may hold a secret: these files, and what a command kept for itself."""
        remove(self.private)
        for path in (*paths, ".pytest_cache"):
            file = self.folder.resolve() / self.tree.name / path
            # Beyond a link lie the user's own files.
            if os.path.realpath(file.parent) == str(file.parent):
                with suppress(OSError):
                    remove(file)

    def touched(self, enter: Callable[[str], bool]) -> list[str]:
        """The files that were written, made or removed since `fill`."""
        record, found = self._record(), []
        for path, facts in scan(self.tree, enter):
            if not stat.S_ISDIR(facts.st_mode):
                _, stamp = record.pop(os.fsencode(path), (0, None))
                if stamp != _stamp(facts):
                    found.append(path)
        return [*found, *map(os.fsdecode, record)]

    def _record(self) -> Record:
        try:
            return msgspec.msgpack.decode((self.folder / "record").read_bytes(), type=Record)
        except (FileNotFoundError, msgspec.DecodeError):
            return {}


@contextmanager
def free_slot(pool: Path) -> Iterator[Slot]:
    """The first slot that nobody holds."""
    for number in itertools.count():
        with (slot := Slot(pool / str(number))).taken() as is_ours:
            if is_ours:
                yield slot
                return


def scan(root: Path, enter: Callable[[str], bool]) -> Iterator[tuple[str, os.stat_result]]:
    """Everything under `root`. No link is followed, and folders get their permissions back."""
    pending = [""]
    root.chmod(0o755)
    while pending:
        prefix = pending.pop()
        with os.scandir(f"{root}/{prefix}") as entries:
            listed = [(prefix + e.name, e.stat(follow_symlinks=False)) for e in entries]
        for path, facts in listed:
            if stat.S_ISDIR(facts.st_mode) and enter(path):
                if facts.st_mode & 0o700 != 0o700:
                    (root / path).chmod(0o755)
                pending.append(f"{path}/")
            yield path, facts


def remove(path: Path) -> None:
    """Remove a file or folder, however deep or locked a test left it."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (PermissionError, RecursionError):
        subprocess.run(["chmod", "-R", "u+rwX", path], capture_output=True)
        subprocess.run(["rm", "-rf", path], capture_output=True)
        if path.exists():
            raise


def _stamp(facts: os.stat_result) -> int:
    return hash((facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns))
