"""The difference between stored commits, as files, hunks and lines."""

import os
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from shippies.store import ABSENT, Store

COMMIT = re.compile(rb"^[0-9a-f]{40}\0", re.MULTILINE)
HUNK = re.compile(r"^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?([^\n]*)\n", re.MULTILINE)


class Hunk(Struct, frozen=True):
    old: int
    new: int
    """The number of its first line, on each side."""
    heading: str
    lines: tuple[str, ...]
    """Each starts with a space, `-` or `+`, or with the backslash of git's own remark."""


class FilePatch(Struct, frozen=True):
    path: str
    old_path: str
    notes: tuple[str, ...]
    """What the hunks do not show."""
    hunks: tuple[Hunk, ...]


def patches(store: Store, pairs: Sequence[tuple[str, str]]) -> list[list[FilePatch]]:
    """For each old and new commit. One call of git serves all, since there may be thousands."""
    asked = "".join(f"{new} {old}\n" for old, new in pairs).encode()
    output = store.git(
        "diff-tree", "--stdin", "--always", "-r", "-M", "--raw", "-p", "-z", stdin=asked
    )
    return [_files(diff) for diff in COMMIT.split(output)[1:]]


def _files(diff: bytes) -> list[FilePatch]:
    # Names come from the listing, where git quotes nothing; the patches follow in the same order.
    listing, _, text = diff.partition(b"\0\0")
    texts = iter(re.split(r"(?m)^diff --git ", text.decode(errors="replace"))[1:])
    fields = iter(os.fsdecode(listing).split("\0") if listing else ())
    found = []
    for facts in fields:
        old_mode, new_mode, _, _, status = facts[1:].split()
        old_path = next(fields)
        path = next(fields) if status[0] == "R" else old_path
        # A file that became a link is printed as a removal and then an addition.
        bodies = [next(texts) for _ in range(2 if status == "T" else 1)]
        notes = _notes(old_mode, new_mode, path != old_path, "".join(bodies))
        hunks = (hunk for body in bodies for hunk in _hunks(body))
        found.append(FilePatch(path, old_path, tuple(notes), tuple(hunks)))
    return found


def _notes(old_mode: str, new_mode: str, moved: bool, body: str) -> Iterator[str]:
    if ABSENT in (old_mode, new_mode):
        yield "new" if old_mode == ABSENT else "deleted"
    if moved:
        yield "moved"
    if new_mode not in (ABSENT, "100644" if old_mode == ABSENT else old_mode):
        yield {"100755": "executable", "120000": "link"}.get(new_mode, "plain file")
    if "\nBinary files " in body:
        yield "binary"


def _hunks(body: str) -> Iterator[Hunk]:
    for old, new, heading, text in zip(*[iter(HUNK.split(body)[1:])] * 4, strict=True):
        yield Hunk(int(old), int(new), heading, tuple(text.split("\n")[:-1]))
