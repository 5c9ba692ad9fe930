"""A change, as the guards read it."""

import ast
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from shippies.guards.code import parse
from shippies.guards.protected import is_test
from shippies.tree import LINK, Edits, File, Tree


@dataclass(frozen=True)
class Revision:
    """One file before and after a change. A missing file is empty."""

    path: str
    old: bytes
    new: bytes

    @cached_property
    def old_code(self) -> ast.Module:
        return parse(self.path, self.old)

    @cached_property
    def new_code(self) -> ast.Module:
        return parse(self.path, self.new)


@dataclass(frozen=True, eq=False)
class Diff:
    """Edits, and the tree that they are made to."""

    before: Tree
    edits: Edits
    revisions: list[Revision]

    @classmethod
    def of(cls, tree: Tree, edits: Edits) -> "Diff":
        """Edits that leave a file as it was are dropped."""
        was = tree.files(edits)
        real = {path: file for path, file in sorted(edits.items()) if file != was[path]}
        return cls(tree, real, [Revision(p, _data(was[p]), _data(real[p])) for p in real])

    def without(self, paths: Collection[str]) -> "Diff":
        edits = {path: file for path, file in self.edits.items() if path not in paths}
        return Diff(self.before, edits, [r for r in self.revisions if r.path in edits])

    @cached_property
    def after(self) -> Tree:
        return self.before.after(self.edits)

    @cached_property
    def product(self) -> list[Revision]:
        """The revisions of everything but tests."""
        return [r for r in self.revisions if not is_test(r.path, self.before)]

    @cached_property
    def new_tests(self) -> list[str]:
        """The test files, helpers and data that are added."""
        return [p for p in self.edits if p not in self.before and is_test(p, self.before)]


def _data(file: File | None) -> bytes:
    return file.data if file and file.mode != LINK else b""
