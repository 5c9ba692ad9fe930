"""Short notes on a repository that outlast a run, in a file that the user may read and edit."""

import re
from collections.abc import Collection
from pathlib import Path

from shippies.scope import lineage
from shippies.store import Store

HEADER = """# Notes for later runs

Editors are shown the newest lines that start with a dash. A line that starts with a `path` and a
colon goes only to groups at or under that path. Add, change or remove lines as you like.

"""
ABOUT = re.compile(r"- `([^`]+)`:")
LONGEST_NOTE = 300
SHOWN = 1200
"""Characters of notes in one brief."""


def memory_file(store: Store) -> Path:
    return store.folder / "memory.md"


def remember(store: Store, note: str, about: str = "") -> None:
    """Add a note, already masked, on the file or folder `about`, or on the whole repository."""
    place = f"`{about}`: " if about else ""
    line = "- " + " ".join(f"{place}{note[:LONGEST_NOTE]}".split())
    with store.lock("memory"):
        text = _text(store) or HEADER
        if line not in text.splitlines():
            gap = "" if text.endswith("\n") else "\n"
            draft = memory_file(store).with_suffix(".new")
            draft.write_text(f"{text}{gap}{line}\n", encoding="utf-8", errors="surrogateescape")
            draft.replace(memory_file(store))


def recall(store: Store, files: Collection[str]) -> list[str]:
    """The newest notes that bear on these files, oldest first."""
    places = {place for path in files for place in lineage(path)}
    kept: list[str] = []
    room = SHOWN
    for line in reversed(_text(store).splitlines()):
        about = ABOUT.match(line)
        if line.startswith("- ") and (not about or about[1].rstrip("/") in places):
            kept.append(line[:room])
            if (room := room - len(line)) <= 0:
                break
    return kept[::-1]


def _text(store: Store) -> str:
    file = memory_file(store)
    return file.read_text(encoding="utf-8-sig", errors="surrogateescape") if file.exists() else ""
