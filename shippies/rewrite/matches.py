"""What a match captured, and what else lies in it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING

from shippies.languages import is_comment, span
from shippies.rewrite.query import METAVARIABLE, WITH_LAST, Query
from shippies.source import spliced

if TYPE_CHECKING:
    from ast_grep_py import SgNode

LAYOUT = str.maketrans("", "", " \t\r\n\f\\,;")
BRANCHES = ("else_clause", "elif_clause", "except_clause", "finally_clause")


class Unfit(Exception):
    """A site cannot be rewritten without a risk to its meaning, so it is left."""


@dataclass(frozen=True)
class Capture:
    nodes: Sequence[SgNode]
    """Less the commas and comments."""
    start: int = 0
    end: int = 0


@dataclass(frozen=True, eq=False)
class Match:
    node: SgNode
    start: int
    end: int
    captures: dict[str, Capture]


def find_matches(root: SgNode, query: Query) -> list[Match]:
    """Inner matches come before those that hold them. Of two with one span, the inner counts."""
    names = query.variables - query.transformed
    nodes = {span(node): node for node in root.find_all(query.config)}
    return [
        Match(nodes[where], *where, {name: _capture(nodes[where], name) for name in names})
        for where in sorted(nodes, key=lambda where: (where[1], -where[0]))
    ]


def _capture(site: SgNode, name: str) -> Capture:
    if node := site.get_match(name):
        return Capture([node], *span(node))
    nodes = _items(site, name) or _items(site, name + WITH_LAST)[:-1]
    return Capture(nodes, span(_heading(nodes[0]))[0], span(nodes[-1])[1]) if nodes else Capture([])


def _items(site: SgNode, name: str) -> list[SgNode]:
    return [n for n in site.get_multiple_matches(name) if n.kind() != "," and not is_comment(n)]


def _heading(node: SgNode) -> SgNode:
    """The first comment of a Python block, which the grammar puts outside it. Or else `node`."""
    first = node if node.kind() == "block" or node.prev() else node.parent()
    if not first or first.kind() != "block":
        return node
    column = node.range().start.column
    comments = takewhile(
        lambda n: is_comment(n) and n.range().start.column == column, first.prev_all()
    )
    return [node, *comments][-1]


def loose_comments(text: str, match: Match, query: Query) -> list[tuple[int, str]]:
    """The comments outside the captures. `Unfit` if there is code that the pattern does not name.

    ast-grep lets `if $C: f()` match a statement that goes on, and `$A < $B` match `a < b < c`.
    """

    def captured(found: re.Match[str]) -> str:
        capture = match.captures[found[2]]
        return text[capture.start : capture.end]

    for capture in match.captures.values():
        if capture.nodes[1:] and capture.nodes[-1].kind() in BRANCHES:
            raise Unfit("it has a branch that the pattern does not name")
    if (
        re.search(r",\s*\]\Z", match.node.text())
        and len(match.node.field_children("subscript")) == 1
    ):
        raise Unfit("its index is a tuple, which the pattern does not name")
    if query.language == "python" and _is_chained_assignment(match.node):
        raise Unfit("it is part of a chained assignment")
    site = text[match.start : match.end]
    named = {METAVARIABLE.sub(captured, pattern).translate(LAYOUT) for pattern in query.patterns}
    if site.translate(LAYOUT) in named:
        return []
    comments = [span(node) for node in _comments(match.node, match)]
    code = spliced(site, [(start - match.start, end - match.start, "") for start, end in comments])
    if named and code.translate(LAYOUT) not in named:
        raise Unfit("it has code that the pattern does not name")
    return [(start, text[start:end].rstrip()) for start, end in comments]


def _is_chained_assignment(node: SgNode) -> bool:
    """The grammar nests `a = b = c`, but `b = c` is no value."""
    kind = "assignment"
    return node.kind() == kind and (node.has(kind=kind) or node.inside(kind=kind))


def _comments(node: SgNode, match: Match) -> Iterator[SgNode]:
    start, end = span(node)
    if any(c.start <= start and end <= c.end for c in match.captures.values()):
        return
    if is_comment(node) and node != match.node:
        yield node
        return
    for child in node.children():
        yield from _comments(child, match)
