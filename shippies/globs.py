"""Matching paths against many globs at once.

One regular expression for each would backtrack. Here the globs form a tree of path segments, which
a path walks once.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache

ANY_DEPTH = "**"


@dataclass(eq=False, slots=True)
class _Segment:
    repeats: bool = False
    names: dict[str, _Segment] = field(default_factory=dict)
    globs: dict[str, _Segment] = field(default_factory=dict)
    number: int = 0
    """Of the last glob that ends here."""

    def child(self, name: str) -> _Segment:
        if self.repeats and name == ANY_DEPTH:
            return self
        table = self.names if set("*?[").isdisjoint(name) else self.globs
        return table.setdefault(name, _Segment(repeats=name == ANY_DEPTH))

    def after(self, name: str) -> Iterator[_Segment]:
        if self.repeats:
            yield self
        if name in self.names:
            yield self.names[name]
        for glob, segment in self.globs.items():
            if segment.repeats:
                yield from segment.after(name)
            elif fnmatchcase(name, glob):
                yield segment


class Globs:
    """As in .gitignore: a glob with no slash but at its end matches at any depth."""

    def __init__(self) -> None:
        self._root = _Segment()
        self._in_folder = lru_cache(maxsize=64)(self._walk)

    def add(self, glob: str, number: int, *, contents: bool = True) -> None:
        """With `contents` it also matches all that is in a folder which it matches."""
        anywhere = [] if "/" in glob.rstrip("/") else [ANY_DEPTH]
        names = [*anywhere, *filter(None, glob.replace("[^", "[!").split("/"))]
        segment = self._root
        for name in names:
            segment = segment.child(name)
        is_folder = glob.endswith("/") or segment.repeats
        if not is_folder:
            segment.number = number
        if is_folder or contents:
            segment.child(ANY_DEPTH).child("*").number = number

    def last_match(self, path: str) -> int:
        """The highest number of those that match, or 0."""
        folder, _, name = path.rpartition("/")
        return max((s.number for s in _step(self._in_folder(folder), name)), default=0)

    def _walk(self, folder: str) -> set[_Segment]:
        reached = {self._root}
        for name in filter(None, folder.split("/")):
            reached = _step(reached, name)
        return reached


def _step(reached: Iterable[_Segment], name: str) -> set[_Segment]:
    return {segment for above in reached for segment in above.after(name)}
