"""Dropping the imports that a change left unused."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from shippies.imports.names import Import, items, mentions, scope_of, statements
from shippies.languages import parse, parts, span
from shippies.source import Splice, line_end, line_start, spliced

if TYPE_CHECKING:
    from ast_grep_py import SgNode

KEPT_ON_PURPOSE = re.compile(r"#.*(noqa(?!:)|F401|unused-import)", re.IGNORECASE)
QUOTED_TYPE = re.compile(r"""["'][\w.]+( ?[\[|][\w.,|\[\] ]*)?["']""")


def drop_unused_imports(before: str, after: str, path: str, keep: Collection[str] = ()) -> str:
    """Drop what `before` used and `after` does not, except re-exports and the names in `keep`."""
    old = parse(before, "python")
    while splice := next(_removals(old, after, path, keep), None):
        after = spliced(after, [splice])
    return after


def _removals(old: SgNode, text: str, path: str, keep: Collection[str]) -> Iterator[Splice]:
    root = parse(text, "python")
    for statement in statements(root):
        start, end = span(statement)
        scope = scope_of(statement)
        if KEPT_ON_PURPOSE.search(text, start, line_end(text, end)) or _is_probe(statement):
            continue
        for item, node in items(statement):
            name = item.bound
            is_exported = scope == root and (name in keep or _is_exported(item, path))
            if is_exported or scope.kind() == "class_definition" or _is_used(scope, name):
                continue
            if any(_is_used(was, name) for was in _counterparts(old, scope)):
                yield without(text, statement, node)


def _counterparts(old: SgNode, scope: SgNode) -> list[SgNode]:
    """What a function was before the change, or else the whole module."""
    name = scope.field("name")
    functions = old.find_all(kind="function_definition") if name else []
    return [
        f for f in functions if name and (n := f.field("name")) and n.text() == name.text()
    ] or [old]


def _is_probe(statement: SgNode) -> bool:
    """An import under `try` also finds out whether a module is there."""
    return any(above.kind() == "try_statement" for above in statement.ancestors()[:3])


def _is_exported(item: Import, path: str) -> bool:
    is_front = path.rpartition("/")[2].startswith("__init__.") and bool(item.source)
    return item.alias == item.name or item.name == "*" or (is_front and not item.is_standard)


def _is_used(scope: SgNode, name: str) -> bool:
    """Strings count where they are code: `__all__`, quoted types and doctests."""
    word = rf"(^|[^\w.]){re.escape(name)}\b"
    if name == "*" or scope.find(kind="comment", regex=rf"^#\s*type:.*{word}"):
        return True
    return bool(mentions(scope, name)) or any(
        QUOTED_TYPE.fullmatch(string.text())
        or re.search(rf"(>>>|\.\.\.).*{word}", string.text())
        or any(above.kind() == "type" for above in string.ancestors())
        for string in scope.find_all(kind="string", regex=word)
    )


def without(text: str, statement: SgNode, item: SgNode) -> Splice:
    """How to take one name out of an import statement, and the statement with its last name."""
    spans = [span(node) for _, node in items(statement)]
    if len(spans) == 1:
        return _without_statement(text, statement)
    return without_item(text, spans, spans.index(span(item)))


def without_item(text: str, spans: list[tuple[int, int]], at: int) -> Splice:
    """How to take one item out of a list with commas. A line of its own goes with it."""
    start, end = spans[at]
    first, last = line_start(text, start), line_end(text, end)
    is_alone = re.fullmatch(r"\s*+,?\s*+(#.*+)?\s*", text[first:start] + text[end:last])
    if is_alone and not text.endswith(("\\\n", "\\\r\n"), 0, first):
        return first, last, ""
    if at + 1 < len(spans) and "#" not in text[end : spans[at + 1][0]]:
        return start, spans[at + 1][0], ""
    if at and "#" not in text[spans[at - 1][1] : start]:
        return spans[at - 1][1], end, ""
    return start, end + text.startswith(",", end), ""


def _without_statement(text: str, statement: SgNode) -> Splice:
    block, *above = statement.ancestors()
    start, end = span(statement)
    if above and len(parts(block)) == 1:
        if not re.match(r"if (\w+\.)?TYPE_CHECKING:", above[0].text()) or block.next():
            return start, end, "pass"
        return _without_statement(text, above[0])
    first, last = line_start(text, start), line_end(text, end)
    if joined := re.match(r"[ \t]*;[ \t]*(?=[^\s#])", text[end:last]):
        return start, end + joined.end(), ""
    if text[first:start].strip():
        return text.rindex(";", first, start), end, ""
    # The blank lines on its two sides would add up, so only the longer run stays.
    head, tail = text[:first], text[last:]
    upper = line_end(text, len(head.rstrip())) if head.strip() else 0
    lower = line_start(text, len(text) - len(tail.lstrip()))
    if not head.strip() or (above and not statement.prev()):
        return first, max(lower, last), ""
    if tail.strip() and text.count("\n", upper, first) >= text.count("\n", last, lower):
        return first, lower, ""
    return upper, last, ""
