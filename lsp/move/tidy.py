"""Dropping the imports that a move left unused."""

import re
from collections.abc import Callable, Iterator, Mapping

from lsp.move.draft import Draft
from lsp.move.references import Reference, references_in
from lsp.python.module import Module
from lsp.python.scopes import Symbol
from shippies.imports import drop_unused_imports
from shippies.imports.drop import without
from shippies.imports.names import Import, items, statements
from shippies.languages import parse
from shippies.source import spliced


def tidied(draft: Draft, edited: Mapping[str, str]) -> dict[str, str]:
    """The draft's new texts. An import stays while another file takes the name from this one."""
    contents = dict(edited)
    for path in sorted(draft.untidy & contents.keys()):
        if module := draft.project.module(path):
            before, after = module.text.content, contents[path]
            contents[path] = drop_unused_imports(before, after, path)
            dropped = _bound(after) - _bound(contents[path])
            taken = (reference for name in dropped for reference in borrowers(draft, module, name))
            keep = {_word(reference) for reference in taken if not draft.is_edited(reference.found)}
            if keep:
                contents[path] = drop_unused_imports(before, after, path, keep)
            contents[path] = _without_idle_submodules(before, contents[path])
    return contents


def borrowers(draft: Draft, module: Module, name: str) -> Iterator[Reference]:
    """The places in other files that mean the variable `name` of `module`."""
    project, leaf = draft.project, draft.layout.name(module.path).rpartition(".")[2]
    for path in project.data:
        is_near = path != module.path and project.mentions(path, leaf)
        text = project.text(path) if is_near and project.mentions(path, name) else None
        taken = (
            rf"\b{leaf}\b(?:[.:]|, ['\"]| as | import (?:\*|[^\n(]*|\([^)]*))(?:{name}\b|(?<=[* ]))"
        )
        if text and re.search(taken, text.content):
            every = references_in(draft.resolver, text, name)
            yield from (r for r in every if r.value == Symbol(module.scope, name))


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


def _word(reference: Reference) -> str:
    return reference.found.text.content[reference.found.start : reference.found.end]
