"""Scopes and the names that they bind. A scope is read only when it is asked."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from lsp.python.nodes import COMPREHENSIONS, DEFINITIONS, FUNCTIONS

if TYPE_CHECKING:
    from lsp.python.module import Module


@dataclass(frozen=True)
class Binding:
    node: ast.AST
    """A definition, alias, parameter, target, handler or capture."""
    statement: ast.AST
    """What holds it: a statement, a comprehension's clause, or a parameter's function."""

    @property
    def value(self) -> ast.expr | None:
        """What a plain assignment gives the name."""
        match self.statement:
            case ast.Assign(targets, value) if self.node in targets:
                return value
            case ast.AnnAssign(value=value) | ast.NamedExpr(value=value):
                return value
        return None


@dataclass(frozen=True)
class Symbol:
    """A name in the scope that binds it."""

    scope: Scope
    name: str

    @property
    def bindings(self) -> list[Binding]:
        return self.scope.bindings.get(self.name, [])

    @property
    def assignments(self) -> list[Binding]:
        """Its bindings, less any `del`."""
        return [b for b in self.bindings if not isinstance(b.statement, ast.Delete)]

    @property
    def module(self) -> Module:
        return self.scope.module

    @property
    def qualname(self) -> str:
        return ".".join([*self.scope.names, self.name])

    @property
    def body(self) -> Scope | None:
        """The scope of the function or class that it names."""
        nodes = [b.node for b in self.bindings if isinstance(b.node, DEFINITIONS)]
        classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
        return self.module.inner((classes or nodes)[-1], self.scope) if nodes else None

    @property
    def place(self) -> str:
        return self.module.place(self.bindings[0].node) if self.bindings else self.module.path


class Scope:
    def __init__(self, module: Module, node: ast.AST, parent: Scope | None) -> None:
        self.module, self.node, self.parent = module, node, parent

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    @property
    def is_module(self) -> bool:
        return isinstance(self.node, ast.Module)

    @property
    def names(self) -> list[str]:
        """Those of the definitions that lead here from the module."""
        if self.is_module or not self.parent:
            return []
        return [*self.parent.names, self.name]

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "<anonymous>")

    @cached_property
    def statements(self) -> list[ast.AST]:
        """Its own, in order, with those inside `if`, `try` and the like."""
        body = getattr(self.node, "body", None)
        return list(_flattened(body)) if isinstance(body, list) else []

    @cached_property
    def bindings(self) -> dict[str, list[Binding]]:
        found: dict[str, list[Binding]] = {}
        for name, binding in self._bound():
            found.setdefault(name, []).append(binding)
        return found

    @cached_property
    def stars(self) -> list[ast.ImportFrom]:
        imports = (s for s in self.statements if isinstance(s, ast.ImportFrom))
        return [statement for statement in imports if statement.names[0].name == "*"]

    @cached_property
    def declared(self) -> dict[str, ast.AST]:
        """The names that it declares `global` or `nonlocal`."""
        found = (s for s in self.statements if isinstance(s, ast.Global | ast.Nonlocal))
        return {name: statement for statement in found for name in statement.names}

    def children(self) -> list[Scope]:
        return [self.module.inner(s, self) for s in self.statements if isinstance(s, DEFINITIONS)]

    def visible(self) -> Iterator[Scope]:
        """The scopes in which a name used here is looked for, in order."""
        yield self
        below, scope = self, self.parent
        while scope:
            if not scope.is_class or below.is_module:
                yield scope
            below, scope = scope, scope.parent

    def _bound(self) -> Iterator[tuple[str, Binding]]:
        node = self.node
        if isinstance(node, (*FUNCTIONS, ast.Lambda)):
            yield from ((arg.arg, Binding(arg, node)) for arg in parameters(node.args))
        if isinstance(node, COMPREHENSIONS):
            for clause in node.generators:
                yield from ((n.id, Binding(n, clause)) for n in _names([clause.target]))
        for statement in self.statements:
            yield from ((name, Binding(n, statement)) for name, n in _bound_by(statement))
            if self.module.has_walrus:
                yield from ((w.target.id, Binding(w.target, w)) for w in _walruses(statement))


def parameters(args: ast.arguments) -> list[ast.arg]:
    """In the order written."""
    every = [*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg]
    return [arg for arg in every if arg]


def targets(statement: ast.AST) -> Iterator[ast.expr]:
    """The names, attributes and items that a statement assigns or deletes."""
    match statement:
        case ast.Assign(targets=found) | ast.Delete(targets=found):
            yield from _unpacked(found)
        case ast.AnnAssign() | ast.AugAssign() | ast.For() | ast.AsyncFor():
            yield from _unpacked([statement.target])
        case ast.With(items) | ast.AsyncWith(items):
            yield from _unpacked(item.optional_vars for item in items if item.optional_vars)


def _flattened(body: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for statement in body:
        yield statement
        if not isinstance(statement, DEFINITIONS):
            for block in ("body", "cases", "handlers", "orelse", "finalbody"):
                if inner := getattr(statement, block, None):
                    yield from _flattened(inner)


def _bound_by(statement: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    match statement:
        case ast.Import(names) | ast.ImportFrom(names=names):
            yield from ((a.asname or a.name.partition(".")[0], a) for a in names if a.name != "*")
        case ast.match_case(pattern):
            for node in ast.walk(pattern):
                if name := getattr(node, "name", None) or getattr(node, "rest", None):
                    yield name, node
        case object(name=str(name)):  # A definition or a handler.
            yield name, statement
        case object(name=ast.Name(name) as node):  # A `type` statement.
            yield name, node
        case _:
            yield from ((n.id, n) for n in targets(statement) if isinstance(n, ast.Name))


def _unpacked(nodes: Iterable[ast.expr]) -> Iterator[ast.expr]:
    for node in nodes:
        if isinstance(node, ast.Tuple | ast.List):
            yield from _unpacked(node.elts)
        elif isinstance(node, ast.Starred):
            yield from _unpacked([node.value])
        else:
            yield node


def _names(nodes: Iterable[ast.expr]) -> Iterator[ast.Name]:
    return (node for node in _unpacked(nodes) if isinstance(node, ast.Name))


def _walruses(node: ast.AST) -> Iterator[ast.NamedExpr]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.NamedExpr):
            yield child
        if not isinstance(child, ast.stmt | ast.Lambda | ast.ExceptHandler | ast.match_case):
            yield from _walruses(child)
