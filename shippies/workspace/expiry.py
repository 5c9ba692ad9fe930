"""Keeping the pool small. All of it can be made again, so only time is at stake."""

import time
from collections.abc import Iterable
from pathlib import Path

from shippies.workspace.slot import remove
from shippies.workspace.survey import source_of

POOL = "workspaces"
"""Its folder in a store."""
WEEK = 7 * 24 * 3600
MOST_INSTALLATIONS, MOST_PACKS = 3, 1


def is_idle(path: Path) -> bool:
    return path.lstat().st_mtime < time.time() - WEEK


def trim(pool: Path, root: Path) -> None:
    """Nothing may be using the pool. `root` is its checkout."""
    locks = (*pool.glob("slots/*/lock"), *pool.glob("agents/*/lock"))
    stale = [lock.parent for lock in locks if is_idle(lock)]
    stale += _surplus(pool.glob("installed/*"), MOST_INSTALLATIONS)
    stale += _surplus(pool.glob("objects/*"), MOST_PACKS)
    stale += pool.glob("tmp*")  # Left by a kill.
    cache = pool / "bytecode"
    for file in cache.rglob("*.pyc"):
        if not (root / (source_of(str(file.relative_to(cache))) or "")).is_file():
            stale.append(file)
    for path in stale:
        remove(path)


def _surplus(entries: Iterable[Path], most: int) -> list[Path]:
    by_use = sorted(entries, key=lambda entry: -entry.lstat().st_mtime)
    return [entry for place, entry in enumerate(by_use) if place >= most or is_idle(entry)]
