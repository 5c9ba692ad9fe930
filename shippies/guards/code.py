"""Python source, as the guards read it."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from shippies.errors import Rejected
from shippies.imports.names import Import
from shippies.languages import language_of
from shippies.source import Source
from shippies.syntax import parse_python

Function = ast.FunctionDef | ast.AsyncFunctionDef


@lru_cache(maxsize=256)
def parse(path: str, data: bytes) -> ast.Module:
    """Empty for anything but Python that this interpreter can read. Not to be changed."""
    if language_of(path, data) == "python":
        with suppress(Rejected, SyntaxError, ValueError, RecursionError):
            return parse_python(Source.decode(path, data).text)
    return ast.Module([], [])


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


def stored_in(node: ast.AST) -> set[str]:
    names = (child for child in ast.walk(node) if isinstance(child, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def parameters(function: Function) -> set[str]:
    return {argument.arg for argument in function.args.args}


def imports_in(node: ast.AST) -> Iterator[tuple[Import, int]]:
    """Each name that is imported at any depth, with its line."""
    for child in ast.walk(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            source = "." * getattr(child, "level", 0) + (getattr(child, "module", None) or "")
            yield from ((Import(source, a.name, a.asname or ""), child.lineno) for a in child.names)


def span_of(node: ast.stmt) -> range:
    """A statement's lines, with its decorators."""
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return range(first, (node.end_lineno or first) + 1)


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
