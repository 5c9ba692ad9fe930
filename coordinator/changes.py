"""The edits that stored parts stand for, read from git once."""

from collections.abc import Iterable
from functools import cache

from coordinator.parts import Part
from shippies.store import Store
from shippies.tree import Edits, File, Tree


class Changes:
    def __init__(self, store: Store, base: str) -> None:
        self.store, self.base = store, base
        self.base_tree = store.tree(base)
        self.between = cache(store.edits)
        self._commits: dict[frozenset[tuple[str, File | None]], str] = {}

    def of(self, part: Part) -> Edits:
        return {path: self.between(part.parent, part.commit)[path] for path in part.files}

    def together(self, parts: Iterable[Part]) -> Edits:
        return {path: file for part in parts for path, file in self.of(part).items()}

    def commit(self, edits: Edits) -> str:
        """The base with these edits."""
        key = frozenset(edits.items())
        if key not in self._commits:
            self._commits[key] = self.store.commit(self.base, edits)
        return self._commits[key]

    def clashes(self, part: Part, tree: Tree) -> list[str]:
        """The files that `tree` does not hold as the part found them. Two may add the same one."""
        found = self.store.tree(part.parent)
        # Both trees are edits over one listing, so only a file that either has edited can differ.
        edited = [path for path in part.files if path in tree.edits or path in found.edits]
        now, was, made = tree.files(edited), found.files(edited), self.of(part)
        return [path for path in edited if now[path] not in (was[path], was[path] or made[path])]
