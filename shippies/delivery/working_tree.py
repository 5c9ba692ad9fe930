"""Write a change into the working tree: all or nothing, and never over newer work."""

import os
import shutil
import signal
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shippies.checkout import mode_of, read_file
from shippies.errors import Refused
from shippies.scope import directory, lineage
from shippies.tree import EXECUTABLE, LINK, Edits, File

STAGE = ".shippies-apply"
SHOWN = 10


def pending(root: Path, old: Edits, new: Edits) -> Edits:
    """The edits still to be made. Refuses if a file is in neither its old state nor its new one.

    So a write that was killed halfway can be finished, or taken back.
    """
    found = {path: _on_disk(root, path) for path in new}
    edits = {path: file for path, file in new.items() if found[path] != file}
    newer = [p for p in edits if found[p] != old[p] or (edits[p] and _in_the_way(root, p, new))]
    if newer:
        more = [f"and {len(newer) - SHOWN} more"] if len(newer) > SHOWN else []
        names = "".join(f"\n  {name}" for name in [*sorted(newer)[:SHOWN], *more])
        raise Refused(f"Nothing was written, since it would overwrite newer work in:{names}")
    return edits


def write(root: Path, edits: Edits) -> None:
    """Prepare every file first, so that a full disk stops it before anything has changed."""
    stage = root / STAGE
    shutil.rmtree(stage, ignore_errors=True)
    try:
        with _uninterrupted():
            File(b"*\n").write(stage / ".gitignore")
            for n, (path, file) in enumerate(edits.items()):
                if file:
                    _prepare(stage / str(n), file, root / path)
            _swap(root, stage, edits)
    except OSError as error:
        raise Refused(f"Nothing was written: {error}") from None
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _on_disk(root: Path, path: str) -> File | None:
    mode = mode_of(root / path)
    return File(read_file(root / path, mode), mode) if mode else None


def _in_the_way(root: Path, path: str, new: Edits) -> bool:
    """A file or link where a folder must go, or a folder of other files where `path` must."""
    if any(mode_of(root / above) and above not in new for above in lineage(directory(path))):
        return True
    target = root / path
    inside = target.rglob("*") if target.is_dir() and not target.is_symlink() else ()
    return any(
        mode_of(file) and file.suffix != ".pyc" and str(file.relative_to(root)) not in new
        for file in inside
    )


def _prepare(staged: Path, file: File, target: Path) -> None:
    file.write(staged)
    mode = mode_of(target)
    if LINK in (mode, file.mode) or mode is None:
        return
    before, now = target.stat(), int(staged.stat().st_mtime)
    bits = stat.S_IMODE(before.st_mode)
    if mode != file.mode:
        bits = bits | (bits & 0o444) >> 2 if file.mode == EXECUTABLE else bits & ~0o111
    with suppress(PermissionError):
        os.chown(staged, before.st_uid, before.st_gid)
    staged.chmod(bits)
    if 0 <= int(before.st_mtime) - now < 5:
        # Python trusts a .pyc whose source has the same size and second.
        os.utime(staged, (now, int(before.st_mtime) + 1))


def _swap(root: Path, stage: Path, edits: Edits) -> None:
    done: list[tuple[Path, str]] = []
    try:
        for n, (path, file) in sorted(enumerate(edits.items()), key=lambda e: bool(e[1][1])):
            backup = stage / f"{n}.old"
            if mode_of(root / path):
                shutil.copy2(root / path, backup, follow_symlinks=False)
            done.append((backup, path))
            _put(stage / str(n) if file else None, root, path)
    except OSError:
        for backup, path in reversed(done):
            with suppress(OSError):
                _put(backup if mode_of(backup) else None, root, path)
        raise


def _put(source: Path | None, root: Path, path: str) -> None:
    if source:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        source.replace(root / path)
        return
    (root / path).unlink(missing_ok=True)
    for folder in (root / above for above in lineage(directory(path)) if above != "."):
        # A folder with only bytecode in it would still import, as a namespace package.
        if os.listdir(folder) == ["__pycache__"]:
            shutil.rmtree(folder / "__pycache__")
        if os.listdir(folder):
            break
        folder.rmdir()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    before = signal.pthread_sigmask(
        signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    )
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
