"""Write a change into the working tree: all or nothing, and never over newer work."""

import os
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from shippies.checkout import mode_of, read_file
from shippies.delivery.detached import carry_through
from shippies.errors import Refused, Unavailable
from shippies.scope import directory, lineage
from shippies.tree import EXECUTABLE, LINK, Edits, File

STAGE = ".shippies-apply"
SHOWN = 10


@dataclass(frozen=True)
class Swap:
    """A path, and the staged files that hold its two states. Either may be absent."""

    path: str
    old: Path
    new: Path


def pending(root: Path, old: Edits, new: Edits) -> Edits:
    """The edits still to be made. Refuses if a file is in neither its old state nor its new one.

    So a write that was cut short can be finished, or taken back. A removal is always still to be
    made, since its emptied folders may be left.
    """
    found = {path: _on_disk(root, path) for path in new}
    edits = {path: file for path, file in new.items() if file is None or found[path] != file}
    newer = [
        path
        for path, file in edits.items()
        if found[path] not in (old[path], file) or (file and _in_the_way(root, path, new))
    ]
    if newer:
        more = [f"and {len(newer) - SHOWN} more"] if len(newer) > SHOWN else []
        names = "".join(f"\n  {name}" for name in [*sorted(newer)[:SHOWN], *more])
        raise Refused(f"Nothing was written, since it would overwrite newer work in:{names}")
    return edits


def write(root: Path, edits: Edits) -> None:
    """Once begun, it goes on to its end even if we are killed."""
    carry_through(lambda: _write(root, edits))


def _write(root: Path, edits: Edits) -> None:
    """Stage every file first, so that a full disk stops it before anything has changed."""
    stage = root / STAGE
    shutil.rmtree(stage, ignore_errors=True)
    try:
        File(b"*\n").write(stage / ".gitignore")
        # Removals go first, since a file may take the place of a folder.
        paths = sorted(edits, key=lambda path: edits[path] is not None)
        swaps = [Swap(path, stage / f"{n}.old", stage / f"{n}.new") for n, path in enumerate(paths)]
        for swap in swaps:
            _stage(root, swap, edits[swap.path])
        _swap_all(root, swaps)
    except OSError as error:
        raise Refused(f"Nothing was written: {error}") from None
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _mode(root: Path, path: str) -> str | None:
    """As for git, what lies beyond a link is not in the checkout."""
    return None if _files_above(root, path) else mode_of(root / path)


def _files_above(root: Path, path: str) -> list[str]:
    return [above for above in lineage(directory(path)) if mode_of(root / above)]


def _on_disk(root: Path, path: str) -> File | None:
    mode = _mode(root, path)
    return File(read_file(root / path, mode), mode) if mode else None


def _in_the_way(root: Path, path: str, new: Edits) -> bool:
    """A file or link where a folder must go, or a folder of other files where `path` must."""
    if above := _files_above(root, path):
        return above[-1] not in new
    target = root / path
    inside = target.rglob("*") if target.is_dir() and not target.is_symlink() else ()
    return any(
        mode_of(file) and file.suffix != ".pyc" and str(file.relative_to(root)) not in new
        for file in inside
    )


def _stage(root: Path, swap: Swap, file: File | None) -> None:
    mode = _mode(root, swap.path)
    if mode:
        shutil.copy2(root / swap.path, swap.old, follow_symlinks=False)
    if file:
        file.write(swap.new)
    if mode and file and LINK not in (mode, file.mode):
        _succeed(swap.new, file.mode, (root / swap.path).stat())


def _succeed(staged: Path, mode: str, before: os.stat_result) -> None:
    """Give a file the owner and permissions of the one that it replaces, and a later time."""
    bits, now = stat.S_IMODE(before.st_mode), int(staged.stat().st_mtime)
    if (mode == EXECUTABLE) != bool(bits & stat.S_IXUSR):
        bits = bits | (bits & 0o444) >> 2 if mode == EXECUTABLE else bits & ~0o111
    with suppress(PermissionError):
        os.chown(staged, before.st_uid, before.st_gid)
    staged.chmod(bits)
    if 0 <= int(before.st_mtime) - now < 5:
        # Python trusts a .pyc whose source has the same size and second.
        os.utime(staged, (now, int(before.st_mtime) + 1))


def _swap_all(root: Path, swaps: Sequence[Swap]) -> None:
    for done, swap in enumerate(swaps):
        try:
            _put(swap.new, root, swap.path)
        except OSError:
            _remove_emptied(root, swap.path)
            _take_back(root, swaps[:done])
            raise


def _take_back(root: Path, swaps: Sequence[Swap]) -> None:
    try:
        for swap in reversed(swaps):
            _put(swap.old, root, swap.path)
    except OSError as error:
        raise Unavailable(f"Only some files were written ({error}). Run this again.") from None


def _put(staged: Path, root: Path, path: str) -> None:
    if mode_of(staged):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        staged.replace(root / path)
        return
    if _mode(root, path):
        (root / path).unlink()
    _remove_emptied(root, path)


def _remove_emptied(root: Path, path: str) -> None:
    if _files_above(root, path):
        return
    for folder in (root / above for above in lineage(directory(path)) if above != "."):
        with suppress(OSError):
            # A folder with only bytecode in it would still import, as a namespace package.
            if os.listdir(folder) == ["__pycache__"]:
                shutil.rmtree(folder / "__pycache__")
            folder.rmdir()
