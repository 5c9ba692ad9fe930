"""Adding imports where a person would."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import TYPE_CHECKING

from shippies.imports.names import (
    FUNCTIONS,
    STATEMENTS,
    Import,
    imports_of,
    items,
    mentions,
    scope_of,
    statements,
)
from shippies.languages import parse, parts, span
from shippies.source import Splice, indent_at, line_end, line_start, newline_at, spliced

if TYPE_CHECKING:
    from ast_grep_py import SgNode


def add_imports(text: str, statements: Iterable[str]) -> str:
    """Add what these statements import, unless the module already has it."""
    for wanted in imports_of("\n".join(statement.strip() for statement in statements)):
        root = parse(text, "python")
        if not _has(root, wanted):
            text = spliced(text, [_merged(text, root, wanted) or _inserted(text, root, wanted)])
    return text


def _has(root: SgNode, wanted: Import) -> bool:
    """Whether the module imports this for certain, and before it needs it."""
    for statement in statements(root):
        if not any(_provides(item, wanted) for item, _ in items(statement)):
            continue
        guards = {above.kind() for above in statement.ancestors()}
        if scope_of(statement) == root and guards <= {"module", "block", "try_statement"}:
            earlier = [m for m in mentions(root, wanted.bound) if span(m) < span(statement)]
            return all(any(a.kind() in FUNCTIONS for a in m.ancestors()) for m in earlier)
    return False


def _provides(item: Import, wanted: Import) -> bool:
    same = (item.bound, item.meaning) == (wanted.bound, wanted.meaning)
    return same and (bool(wanted.source) or f"{item.name}.".startswith(f"{wanted.name}."))


def _head(root: SgNode) -> tuple[SgNode | None, list[SgNode]]:
    """A module's docstring, and the imports that come before any other code."""
    body = parts(root)
    is_documented = body and [part.kind() for part in parts(body[0])] == ["string"]
    docstring = body.pop(0) if is_documented and body[0].kind() == "expression_statement" else None
    return docstring, list(takewhile(lambda node: node.kind() in STATEMENTS, body))


def _merged(text: str, root: SgNode, wanted: Import) -> Splice | None:
    """Put the name into a statement that already imports from its module."""
    for statement in _head(root)[1]:
        names = items(statement)
        first = names[0][0]
        if not wanted.source or first.source != wanted.source or "*" in (first.name, wanted.name):
            continue
        later = [node for item, node in names if _name_order(item) > _name_order(wanted)]
        start, end = span(later[0] if later else names[-1][1])
        if re.fullmatch(r"[ \t]*[\w ]+,[ \t]*(#.*)?\s*", _line(text, start)):
            at = line_start(text, start) if later else line_end(text, end)
            return at, at, f"{indent_at(text, start)}{wanted.item},{newline_at(text, start)}"
        return (start, start, f"{wanted.item}, ") if later else (end, end, f", {wanted.item}")
    return None


def _line(text: str, offset: int) -> str:
    return text[line_start(text, offset) : line_end(text, offset)]


def _inserted(text: str, root: SgNode, wanted: Import) -> Splice:
    newline = newline_at(text, 0)
    docstring, block = _head(root)
    imports = [(items(statement)[0][0], statement) for statement in block]
    peers = [pair for pair in imports if _section(pair[0]) == _section(wanted)]
    # Nothing says which packages are the project's own, but a package keeps its imports together.
    family = [pair for pair in peers if pair[0].package == wanted.package]
    peers = peers if wanted.is_standard else family or peers
    if earlier := [node for item, node in peers if _order(item) <= _order(wanted)]:
        return _below(text, earlier[-1], f"{wanted}{newline}")
    if peers:
        return _above(peers[0][1], f"{wanted}{newline}")
    if earlier := [node for item, node in imports if _section(item) < _section(wanted)]:
        return _below(text, earlier[-1], f"{newline}{wanted}{newline}")
    if block:
        return _above(block[0], f"{wanted}{newline}{newline}")
    if docstring:
        at, _, new = _below(text, docstring, f"{newline}{wanted}{newline}")
    else:
        at, new = _after_header(text), f"{wanted}{newline}"
    rest = text[at:]
    needed = 2 if re.match(r"\s*+(#.*+\s++)*+(def |class |async |@)", rest) else 1
    blank = rest[: len(rest) - len(rest.lstrip())].count("\n")
    return at, at, new + newline * (needed - blank if rest.strip() else 0)


def _after_header(text: str) -> int:
    """Past the comments that belong to the file, not to its first statement."""
    header = re.match(r"(?:(?:#.*\n)+\s*\n)*(?:#(?:!|.*coding[:=]).*\n)*", text)
    return header.end() if header else 0


def _above(statement: SgNode, new: str) -> Splice:
    at = span(statement)[0]
    return at, at, new


def _below(text: str, statement: SgNode, new: str) -> Splice:
    at = line_end(text, span(statement)[1])
    return at, at, new if text.endswith("\n", 0, at) else newline_at(text, 0) + new


def _section(item: Import) -> int:
    if item.source == "__future__":
        return 0
    return 1 if item.is_standard else 3 if item.source.startswith(".") else 2


def _order(item: Import) -> tuple[bool, str]:
    return bool(item.source), item.module.lower()


def _name_order(item: Import) -> tuple[bool, bool, str]:
    """Constants, then classes, then the rest, as isort has it."""
    return not item.name.isupper(), not item.name[0].isupper(), item.name.lower()
