"""Changing what a module lists in `__all__`."""

import ast
from collections.abc import Iterator, Sequence

from lsp.python.imports import relisted
from lsp.python.module import Module
from lsp.text import Patch
from shippies.source import newline_at

Listing = ast.List | ast.Tuple


def unlist(patch: Patch, module: Module, name: str) -> None:
    for listing in _listings(module):
        items = [
            None if getattr(e, "value", None) == name else module.code(e) for e in listing.elts
        ]
        if None in items:
            code, kept = relisted(module, listing, listing.elts, items), [*filter(None, items)]
            if not kept or (isinstance(listing, ast.Tuple) and len(kept) == 1 and "," not in code):
                code = f"({''.join(kept)}{',' * len(kept)})" if code[:1] != "[" else "[]"
            patch.replace(module.text, *module.span(listing), code)


def enlist(patch: Patch, module: Module, names: Sequence[str]) -> None:
    """Add names to the end of the first list that `__all__` is made from."""
    listing = next(_listings(module), None)
    if not listing or not names:
        return
    text = module.text
    if not listing.elts:
        patch.replace(text, *module.span(listing), _display(names))
        return
    start, end = module.span(listing.elts[-1])
    margin, last, quote = text.before(start), text.line_span(start)[1], text.content[end - 1]
    entries = [f"{quote}{name}{quote}" for name in names]
    if margin.isspace() and text.content[end] == "," and module.span(listing)[1] > last:
        gap = newline_at(text.content, start) + margin
        patch.insert(text, last, "".join(f"{gap}{entry}," for entry in entries))
    else:
        patch.insert(text, end, "".join(f", {entry}" for entry in entries))


def export_line(names: Sequence[str]) -> str:
    return f"__all__ = {_display(names)}"


def _display(names: Sequence[str]) -> str:
    return "[" + ", ".join(f'"{name}"' for name in names) + "]"


def _listings(module: Module) -> Iterator[Listing]:
    for statement in module.export_statements:
        yield from (node for node in ast.walk(statement) if isinstance(node, Listing))
