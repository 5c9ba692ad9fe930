"""Dropping the imports that a move left unused."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from itertools import takewhile
from typing import TYPE_CHECKING

from lsp.move.draft import Draft
from lsp.move.references import borrowers
from lsp.python.layout import SUFFIXES
from lsp.python.module import Module
from lsp.python.occurrences import Occurrence
from lsp.python.resolve import Resolver
from shippies.imports import add_imports, drop_unused_imports
from shippies.imports.drop import without
from shippies.imports.names import STATEMENTS, Import, items, statements
from shippies.languages import parse, span
from shippies.source import line_end, line_start, spliced

if TYPE_CHECKING:
    from ast_grep_py import SgNode


def tidied(draft: Draft, edited: Mapping[str, str]) -> dict[str, str]:
    """The draft's new texts, less the imports that it left unused or wrote twice."""
    contents = dict(edited)
    for path in sorted(draft.untidy & contents.keys()):
        if module := draft.project.module(path):
            contents[path] = without_unused(draft.resolver, module, contents[path], draft.is_edited)
    for path, imports in draft.written.items():
        for new in sorted(imports, key=str) if path in contents else ():
            contents[path] = _gathered(path, contents[path], new, imports)
    return contents


def without_unused(
    resolver: Resolver, module: Module, after: str, is_edited: Callable[[Occurrence], bool]
) -> str:
    """An import stays while another file takes its name from this one, at a place not edited."""
    before, path = module.text.content, module.path
    dropped = _bound(after) - _bound(drop_unused_imports(before, after, path))
    keep = [
        name
        for name in dropped
        if name not in _bound(before)
        or not all(is_edited(r.found) for r in borrowers(resolver, module, name))
    ]
    return _without_idle_submodules(before, drop_unused_imports(before, after, path, keep))


def _gathered(path: str, text: str, new: Import, written: set[Import]) -> str:
    """Two statements at the head of a file that now import from one module become one."""
    start = f"from {new.source} import " if new.source else f"import {new.item}"
    if not path.endswith(SUFFIXES) or text.count(start) < 2:
        return text
    head = takewhile(_is_head, parse(text, "python").children())
    imports = [node for node in head if node.kind() in STATEMENTS]
    alike = [node for node in imports if _source(node) == (new.source or new)]
    sources = [_source(node) for node in imports]
    is_habit = len({*sources}) < len(sources) - 1
    was_there = not new.source or any(written.isdisjoint(dict(items(node))) for node in alike)
    if len(alike) != 2 or is_habit or not was_there:
        return text
    first, last = span(alike[0])[0], span(alike[1])
    # A star import between them decides by its place which name wins. A comment would be lost.
    if re.search(r"import \*|#", text[first : line_end(text, last[1])]):
        return text
    rest = text[: line_start(text, last[0])] + text[line_end(text, last[1]) :]
    return add_imports(rest, [alike[1].text()])


def _is_head(node: SgNode) -> bool:
    return node.kind() in (*STATEMENTS, "comment") or bool(re.match("r?[\"']", node.text()))


def _source(statement: SgNode) -> str | Import:
    found = [item for item, _ in items(statement)]
    return found[0].source or (found[0] if len(found) == 1 else "")


def without_imports(text: str, is_unwanted: Callable[[Import], bool]) -> str:
    while True:
        removals = (
            without(text, statement, node)
            for statement in statements(parse(text, "python"))
            for item, node in items(statement)
            if is_unwanted(item)
        )
        if not (removal := next(removals, None)):
            return text
        text = spliced(text, [removal])


def imports_in(text: str) -> list[Import]:
    return [item for found in statements(parse(text, "python")) for item, _ in items(found)]


def _without_idle_submodules(before: str, after: str) -> str:
    """`import a.b` that was there for `a.b.c`, where `a` is still in use and `a.b` is not."""

    def uses(item: Import, text: str) -> int:
        return len(re.findall(rf"(?<![\w.]){re.escape(item.name)}\b", text))

    every = imports_in(after)
    plain = [item for item in every if not item.source and not item.alias]
    idle = {
        item
        for item in plain
        if "." in item.name
        and uses(item, after) == every.count(item) < uses(item, before)
        and any(other.bound == item.bound and uses(other, after) > 1 for other in plain)
    }
    return without_imports(after, idle.__contains__) if idle else after


def _bound(text: str) -> set[str]:
    return {item.bound for item in imports_in(text)}
