"""The ordinary one-line slips that a function admits."""

import ast
import re
from collections.abc import Iterator

from bench.evals.scenario import Fault

LINES = range(4, 26)
"""Of a function, less its docstring."""


def _both_ways(*pairs: tuple[str, str]) -> dict[str, str]:
    return dict(pairs) | {second: first for first, second in pairs}


OPERATORS = {
    "boundary": _both_ways(("<", "<="), (">", ">=")),
    "inverted comparison": _both_ways(("==", "!="), ("<", ">"), ("in", "not in"), ("is", "is not")),
    "arithmetic": _both_ways(("+", "-"), ("*", "//"), ("<<", ">>"), ("&", "|")),
    "and for or": _both_ways(("and", "or")),
}
NEIGHBOURS = _both_ways(
    *(("min", "max"), ("any", "all"), ("True", "False"), ("lower", "upper"), ("keys", "values")),
    *(("startswith", "endswith"), ("lstrip", "rstrip"), ("append", "extend"), ("match", "search")),
)

Function = ast.FunctionDef
Slip = tuple[str, str]
"""Its sort, and the text that takes the place of an expression."""


def faults(path: str, text: str) -> Iterator[tuple[str, Fault]]:
    """Each slip of the file, with the name of its function."""
    lines = text.split("\n")
    for function in filter(_has_usual_size, ast.walk(ast.parse(text))):
        for node in _expressions(function):
            line = lines[node.lineno - 1]
            before, after = line[: node.col_offset], line[node.end_col_offset :]
            for sort, new in _slips(node, line, function) if line.isascii() else ():
                faulty = f"{before}{new}{after}".strip()
                yield function.name, Fault(path, node.lineno, line.strip(), faulty, sort)


def _has_usual_size(node: ast.AST) -> bool:
    if not isinstance(node, Function):
        return False
    first = node.body[0]
    docstring = first.end_lineno - first.lineno + 1 if ast.get_docstring(node) else 0
    return node.end_lineno - node.lineno + 1 - docstring in LINES


def _expressions(function: Function) -> list[ast.expr]:
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    # Python 3.11 gives no true place to the parts of an f-string.
    quoted = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in ast.walk(node)}
    expressions = (node for node in nodes if isinstance(node, ast.expr) and node not in quoted)
    return [node for node in expressions if node.lineno == node.end_lineno]


def _slips(node: ast.expr, line: str, function: Function) -> Iterator[Slip]:
    def text(part: ast.expr) -> str:
        return line[part.col_offset : part.end_col_offset]

    match node:
        case (
            ast.Compare(left=left, comparators=[right, *_])
            | ast.BinOp(left=left, right=right)
            | ast.BoolOp(values=[left, right, *_])
        ):
            head = line[node.col_offset : left.end_col_offset]
            between = line[left.end_col_offset : right.col_offset]
            tail = line[right.col_offset : node.end_col_offset]
            operator = between.strip("() ")
            for sort, others in OPERATORS.items():
                if operator in others:
                    yield sort, head + between.replace(operator, others[operator]) + tail
        case ast.UnaryOp(op=ast.Not()):
            yield "dropped not", re.sub(r"^not\s*", "", text(node))
        case ast.Constant(value=number) if type(number) is int:
            yield "off by one", str(number + 1)
        case ast.Constant(value=bool() as word) | ast.Name(id=word) if str(word) in NEIGHBOURS:
            yield "wrong word", NEIGHBOURS[str(word)]
        case ast.Attribute(attr=word) if word in NEIGHBOURS:
            yield "wrong word", text(node).removesuffix(word) + NEIGHBOURS[word]
        case ast.Call(func=ast.Attribute(value=receiver), args=[], keywords=[]):
            yield "dropped call", text(receiver)
        case ast.Call(args=[first, second], keywords=[]) if text(first) != text(second):
            yield "swapped arguments", f"{text(node.func)}({text(second)}, {text(first)})"
        case ast.Name(id=name, ctx=ast.Load()) if name in (names := _bound(function, node.lineno)):
            yield from (("wrong variable", other) for other in sorted(names - {name}))


def _bound(function: Function, line: int) -> set[str]:
    """The parameters, and the names that are set above the line."""
    names = {parameter.arg for parameter in function.args.args} - {"self", "cls"}
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.lineno < line:
            names.add(node.id)
    return names
