"""A tree that is put before the gate, and what the gate must know of how it was made."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache

from shippies.tree import Edits, Tree

WORD = re.compile(r"\w+")
TEST_BODY = re.compile(r"(?m)^([ \t]*)(?:async )?def (test\w*).*(?:\n(?:\1[ \t)].*|\r?$))*")


@dataclass(frozen=True)
class Candidate:
    commit: str
    planned: Edits = field(default_factory=dict)
    """What the user's own steps changed."""
    written: tuple[tuple[str, str], ...] = ()
    """The commits before and after each change by a model or an agent."""
    written_files: frozenset[str] = frozenset()
    moves: tuple[Mapping[str, str], ...] = ()
    renames: tuple[Mapping[str, str], ...] = ()

    @property
    def untrusted(self) -> bool:
        return bool(self.written)

    def follow(self, test: str) -> str:
        """The id that a test of the base has here, if the plan's moves and renames reached it."""
        path, colons, name = test.partition("::")
        for moves in self.moves:
            path = moves.get(path, path)
        for renames in self.renames:
            for old, new in renames.items():
                if old in name:
                    name = re.sub(rf"\b{re.escape(old)}\b", new, name)
        return path + colons + name

    def removed_by_plan(self, gone: Collection[str], base: Tree) -> set[str]:
        """The tests whose file, name or parameter one of the user's own steps took out."""
        before = base.read_many(path for path in self.planned if path in base)

        @cache
        def lost_words(path: str) -> set[str]:
            file = self.planned[path]
            return set(_words(before[path]) - _words(file.data if file else b""))

        def removed(test: str) -> bool:
            path, _, name = test.rpartition("::")
            path, _, scope = path.partition("::")
            if path in before and lost_words(path) & set(WORD.findall(f"{scope} {name}")):
                return True
            if (path or name) in before and self.planned[path or name] is None:
                return True
            # An inherited test is written in another file than the one that its id names.
            function = WORD.findall(name.partition("[")[0])[-1:]
            return any(word in lost_words(other) for word in function for other in before)

        return set(filter(removed, gone))


def _words(data: bytes) -> Counter[str]:
    """Those that can be part of an id, as the words inside a test cannot."""
    return Counter(WORD.findall(TEST_BODY.sub(r"\2", data.decode(errors="replace"))))
