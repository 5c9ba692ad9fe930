"""A change, and Python source, as the guards read them."""

import ast
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

from shippies.errors import Rejected
from shippies.guards.protected import is_test
from shippies.languages import language_of
from shippies.source import Source
from shippies.syntax import parse_python
from shippies.tree import LINK, Edits, File, Tree

Function = ast.FunctionDef | ast.AsyncFunctionDef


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
        old = tree.read_many(path for path in edits if path in tree)
        was = {path: File(data, tree.mode(path) or "") for path, data in old.items()}
        real = {path: file for path, file in sorted(edits.items()) if file != was.get(path)}
        return cls(tree, real, [Revision(p, _data(was.get(p)), _data(real[p])) for p in real])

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


@lru_cache(maxsize=256)
def parse(path: str, data: bytes) -> ast.Module:
    """Empty for anything but Python that this interpreter can read. Not to be changed."""
    if language_of(path, data) == "python":
        with suppress(Rejected, SyntaxError, ValueError, RecursionError):
            return parse_python(Source.decode(path, data).text)
    return ast.Module([], [])


def text_of(data: bytes) -> str:
    """For searching only: bytes that are not UTF-8 are lost."""
    return data.decode("utf-8-sig", errors="replace")


def functions(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, Function]]:
    """Functions and methods by dotted name, without those nested in a function."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            yield f"{prefix}{child.name}", child
        elif isinstance(child, ast.ClassDef):
            yield from functions(child, f"{prefix}{child.name}.")
        elif not isinstance(child, ast.expr):
            yield from functions(child, prefix)


def last_name(node: ast.AST) -> str:
    """`c` for `c`, `a.b.c` and `a.b.c()`."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
        case ast.Call(function):
            return last_name(function)
    return ""


def names_in(node: ast.AST) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}


def certain(node: ast.expr) -> bool | None:
    """The truth of an expression that no input can change."""
    match node:
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple(items) | ast.List(items):
            return bool(items)
        case ast.UnaryOp(ast.Not(), operand):
            return None if (truth := certain(operand)) is None else not truth
        case ast.BoolOp(operator, values):
            decisive, truths = isinstance(operator, ast.Or), {certain(v) for v in values}
            return decisive if decisive in truths else None if None in truths else not decisive
        case ast.Compare(left, [ast.Eq() | ast.Is() | ast.LtE() | ast.GtE()], [right]):
            return True if ast.dump(left) == ast.dump(right) else None
    return None
