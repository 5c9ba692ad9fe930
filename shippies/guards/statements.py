"""Which statements a change to Python source really changes.

Comments, layout, docstrings, annotations and imports of the standard library are left out.
"""

import ast
import copy
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from shippies.guards.code import Function, imports_in, last_name, span_of

BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
INERT = ast.Pass | ast.Global | ast.Nonlocal
TYPING = {"TypeVar", "ParamSpec", "TypeVarTuple", "TypeAlias", "NewType", "__all__"}


@dataclass(frozen=True)
class Statement:
    """A simple statement, or the head of a compound one."""

    scope: str
    """The dotted name of its function, or nothing outside any."""
    code: str
    depth: int
    """How many conditions and loops lie between it and its function."""
    line: int = field(compare=False)
    proof: range = field(compare=False)
    """If any of these lines ran, so did the statement."""

    @property
    def is_import(self) -> bool:
        return self.code.startswith("import ")

    def ran(self, covered: Collection[int]) -> bool:
        return any(line in covered for line in self.proof)


@dataclass(frozen=True)
class Hunk:
    """Statements, and those that stand in their place in a later version."""

    went: list[Statement]
    came: list[Statement]

    @property
    def in_place(self) -> bool:
        """Each statement has one successor, which runs when it did."""
        return [s.depth for s in self.went] == [s.depth for s in self.came]


def statements(code: ast.Module) -> list[Statement]:
    return list(_within(code, "", "", 0))


def differences(old: Sequence[Statement], new: Sequence[Statement]) -> Iterator[Hunk]:
    """Function by function, so that putting functions in another order changes nothing."""
    scopes: dict[str, tuple[list[Statement], list[Statement]]] = defaultdict(lambda: ([], []))
    for side, version in enumerate((old, new)):
        for statement in version:
            scopes[statement.scope][side].append(statement)
    for before, after in scopes.values():
        for tag, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            if tag == "equal":
                yield from (Hunk([a], [b]) for a, b in zip(before[i:j], after[k:m], strict=True))
            else:
                yield Hunk(before[i:j], after[k:m])


def _within(node: ast.AST, scope: str, prefix: str, depth: int) -> Iterator[Statement]:
    for block in BLOCKS:
        for child in getattr(node, block, ()):
            yield from _of(child, scope, prefix, depth)


def _of(node: ast.stmt, scope: str, prefix: str, depth: int) -> Iterator[Statement]:
    if _is_inert(node):
        return
    if isinstance(node, Function):
        name = f"{prefix}{node.name}"
        if body := list(_within(node, name, f"{name}.", 0)):
            # Defining a function runs its head, which proves nothing about calling it.
            lines = range(body[0].line, span_of(node).stop)
            yield from (Statement(name, _head(node), 0, node.lineno, lines), *body)
    elif isinstance(node, ast.ClassDef):
        yield Statement(scope, _head(node), depth, node.lineno, span_of(node))
        yield from _within(node, scope, f"{prefix}{node.name}.", depth)
    elif isinstance(node, ast.Import | ast.ImportFrom):
        for item in (item for item, _ in imports_in(node) if not item.is_standard):
            yield Statement(scope, f"import {item!r}", depth, node.lineno, span_of(node))
    elif isinstance(node, ast.Try | ast.TryStar | ast.match_case):
        yield from _within(node, scope, prefix, depth + 1)
    else:
        yield Statement(scope, _head(node), depth, node.lineno, span_of(node))
        yield from _within(node, scope, prefix, depth + (not isinstance(node, ast.With)))


def _is_inert(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
            return True
        case ast.If(test, _, []) if last_name(test) == "TYPE_CHECKING":
            return True
        case ast.Assign([one], other) | ast.AnnAssign(one, other) | ast.AugAssign(one, _, other):
            return bool({last_name(one), last_name(other or one)} & TYPING)
    return isinstance(node, INERT)


def _head(node: ast.stmt) -> str:
    """The statement without its blocks and annotations."""
    if isinstance(node, ast.AnnAssign) and node.value:
        return ast.dump(ast.Assign([node.target], node.value))
    head = copy.copy(node)
    for block in (*BLOCKS, "returns", "type_params"):
        setattr(head, block, None)
    if isinstance(head, Function):
        head.args = copy.deepcopy(head.args)
        for argument in ast.walk(head.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
    return ast.dump(head)
