"""Reading and changing what a module lists in `__all__`."""

import ast
from collections.abc import Collection, Iterator, Sequence

from lsp.move.draft import relisted
from lsp.python.module import Module
from lsp.text import Patch
from shippies.source import newline_at

Listing = ast.List | ast.Tuple


def export_statements(module: Module) -> list[ast.stmt]:
    kinds = ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr
    simple = (s for s in module.scope.statements if isinstance(s, kinds))
    return [statement for statement in simple if module.code(statement).startswith("__all__")]


def is_export(module: Module, chain: Sequence[ast.AST]) -> bool:
    return any(statement in chain for statement in export_statements(module))


def unlist(patch: Patch, module: Module, names: Collection[str]) -> None:
    for listing in _listings(module):
        items = [
            None if getattr(item, "value", None) in names else module.code(item)
            for item in listing.elts
        ]
        if None in items:
            start, end = module.span(listing)
            spans = [(a - start, b - start) for a, b in map(module.span, listing.elts)]
            code = relisted(module.code(listing), spans, items)
            kept = [item for item in items if item]
            if not kept or (isinstance(listing, ast.Tuple) and len(kept) == 1 and "," not in code):
                code = f"({''.join(kept)}{',' * len(kept)})" if code[:1] != "[" else "[]"
            patch.replace(module.text, start, end, code)


def enlist(patch: Patch, module: Module, names: Sequence[str]) -> None:
    """Add names to the end of the first list that `__all__` is made from."""
    listing = next(_listings(module), None)
    if not listing or not names:
        return
    text = module.text
    if not listing.elts:
        patch.replace(text, *module.span(listing), listed(names))
        return
    start, end = module.span(listing.elts[-1])
    (first, last), quote = text.line_span(start), text.content[end - 1]
    entries = [f"{quote}{name}{quote}" for name in names]
    margin = text.content[first:start]
    if margin.isspace() and text.content[end] == "," and module.span(listing)[1] > last:
        gap = newline_at(text.content, start) + margin
        patch.insert(text, last, "".join(f"{gap}{entry}," for entry in entries))
    else:
        patch.insert(text, end, "".join(f", {entry}" for entry in entries))


def listed(names: Sequence[str]) -> str:
    return "[" + ", ".join(f'"{name}"' for name in names) + "]"


def _listings(module: Module) -> Iterator[Listing]:
    for statement in export_statements(module):
        yield from (node for node in ast.walk(statement) if isinstance(node, Listing))
