"""Parsed code, with its places given as offsets into the file that holds it."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from lsp.python.nodes import COMPREHENSIONS, FUNCTIONS, decorators
from lsp.python.scopes import Scope
from lsp.text import Span, Text
from shippies.syntax import parse_python
from shippies.tree import Finding

ANNOTATION = re.compile(r"\) *-> *\S|def \w+\([^)=]*\w: *\w|\n *[\w.]+: [\w.]+\[")
Chain = tuple[ast.AST, ...]
"""A node's ancestors from the module down, and the node itself."""


def parse(code: str) -> ast.Module | None:
    try:
        return parse_python(code.replace("\r\n", "\n").replace("\r", "\n"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class Module:
    """A Python file, or code embedded in a file: doctests, examples, a quoted annotation."""

    def __init__(
        self, text: Text, node: ast.Module, starts: Sequence[int], outer: Scope | None = None
    ) -> None:
        self.text, self.node, self.path = text, node, text.path
        self.starts = starts
        """The offset in the file of each line of the code."""
        self.embedded = starts is not text.starts
        self.scope = Scope(self, node, outer)
        self._scopes: dict[ast.AST, Scope] = {node: self.scope}

    @classmethod
    def of(cls, text: Text) -> Module | None:
        """None for a file that does not parse."""
        node = parse(text.content)
        return cls(text, node, text.starts) if node else None

    def offset(self, line: int, column: int) -> int:
        """`ast` counts columns in UTF-8 bytes."""
        start = self.starts[line - 1]
        head = self.text.content[start : start + column]
        if head.isascii():
            return start + column
        return start + len(head.encode()[:column].decode(errors="ignore"))

    def span(self, node: Any) -> Span:
        """As `ast` has it: without decorators, or the brackets round an expression."""
        return (
            self.offset(node.lineno, node.col_offset),
            self.offset(node.end_lineno, node.end_col_offset),
        )

    def code(self, node: ast.AST) -> str:
        return self.text.content[slice(*self.span(node))]

    def place(self, node: ast.AST) -> str:
        return self.text.place(self.span(node)[0])

    def finding(self, node: ast.AST, message: str, kind: str = "undecided-use") -> Finding:
        return self.text.finding(self.span(node)[0], message, kind)

    def top(self, node: ast.AST) -> ast.stmt:
        """The top-level statement that holds a node."""
        statement = self.chain(self.span(node)[0])[1]
        assert isinstance(statement, ast.stmt)
        return statement

    def chain(self, offset: int) -> Chain:
        """Down to the innermost node that holds `offset`. Only that branch is visited."""
        line = bisect_right(self.starts, offset)
        point = line, len(self.text.content[self.starts[line - 1] : offset].encode())
        return (self.node, *_descend(self.node, point))

    def inner(self, node: ast.AST, parent: Scope) -> Scope:
        """The scope that a function, class, lambda or comprehension opens."""
        if node not in self._scopes:
            self._scopes[node] = Scope(self, node, parent)
        return self._scopes[node]

    def scope_of(self, chain: Chain) -> Scope:
        """The scope in which the chain's last node is evaluated, or bound."""
        scope = self.scope
        for index, node in enumerate(chain[:-1]):
            if _enters(node, chain[index + 1 :]):
                scope = self.inner(node, scope)
        return scope

    def scopes(self) -> Iterator[Scope]:
        """The module's, and those of all its functions and classes."""
        pending = [self.scope]
        while pending:
            yield (scope := pending.pop())
            pending += scope.children()

    @cached_property
    def export_statements(self) -> list[ast.stmt]:
        """Those that set or extend `__all__`."""
        kinds = ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr
        simple = (s for s in self.scope.statements if isinstance(s, kinds))
        return [statement for statement in simple if self.code(statement).startswith("__all__")]

    @cached_property
    def listed(self) -> list[str]:
        """The names that are written out in `__all__`."""
        values = (getattr(node, "value", None) for node in self._export_nodes())
        return [name for value in values if isinstance(value, str) for name in value.split()]

    @cached_property
    def computes_exports(self) -> bool:
        return any(isinstance(n, ast.Name) and n.id != "__all__" for n in self._export_nodes())

    @property
    def exports(self) -> list[str] | None:
        """All of `__all__`. None if there is none, or it is computed."""
        return self.listed if self.listed and not self.computes_exports else None

    def _export_nodes(self) -> Iterator[ast.AST]:
        for statement in self.export_statements:
            yield from ast.walk(getattr(statement, "value", None) or statement)

    @cached_property
    def declared_globals(self) -> set[str]:
        """The names that its functions declare `global`."""
        scopes = self.scopes() if "global " in self.text.content else ()
        return {n for s in scopes for n, by in s.declared.items() if isinstance(by, ast.Global)}

    @cached_property
    def is_annotated(self) -> bool:
        return bool(ANNOTATION.search(self.text.content))

    @cached_property
    def has_walrus(self) -> bool:
        return ":=" in self.text.content


def _enters(node: ast.AST, rest: Chain) -> bool:
    if isinstance(node, COMPREHENSIONS):
        return not (len(rest) > 1 and rest[1] is node.generators[0].iter)
    if isinstance(node, (*FUNCTIONS, ast.Lambda)) and isinstance(rest[0], ast.arguments):
        return len(rest) == 2 and isinstance(rest[1], ast.arg)
    if isinstance(node, ast.Lambda):
        return True
    return isinstance(node, (*FUNCTIONS, ast.ClassDef)) and isinstance(rest[0], ast.stmt)


def _descend(node: ast.AST, point: tuple[int, int]) -> Chain:
    child: Any
    for child in ast.iter_child_nodes(node):
        if isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant):
            continue
        # Before Python 3.12, each field of an f-string has the span of the whole string.
        if not hasattr(child, "lineno") or isinstance(child, ast.FormattedValue):
            if rest := _descend(child, point):
                return (child, *rest)
        elif point < (child.end_lineno, child.end_col_offset):
            first = (decorators(child) or [child])[0]
            if (first.lineno, first.col_offset) <= point:
                rest = _descend(child, point)
                if rest or not (isinstance(node, ast.FormattedValue) and child is node.format_spec):
                    return (child, *rest)
    return ()
