"""After code has arrived in a module, what it took from that module is simply at hand."""

import ast
from collections.abc import Iterator, Sequence

from lsp.move.blocks import block, parsed, reparsed
from lsp.move.draft import Draft
from lsp.move.tidy import imports_in, without_imports
from lsp.python.layout import Layout, ModuleRef, base_of
from lsp.python.module import Module
from lsp.python.resolve import Resolver
from lsp.python.scopes import Symbol
from lsp.text import spliced
from shippies.imports import drop_unused_imports
from shippies.imports.names import Import
from shippies.source import newline_at
from shippies.tree import Edits


def settled(draft: Draft, edits: Edits, paths: Sequence[str]) -> Edits:
    """The files at `paths` as `edits` has them, less their imports of themselves."""
    after = draft.project_after(edits)
    texts = {path: _without_self_imports(Resolver(after), parsed(after, path)) for path in paths}
    return {path: draft.file(path, text) for path, text in texts.items()}


def _without_self_imports(resolver: Resolver, module: Module) -> str:
    layout, path = resolver.layout, module.path
    content = spliced(module.text, _qualifiers(resolver, module))
    content = drop_unused_imports(module.text.content, content, path)
    if content != module.text.content:
        content = without_imports(content, lambda item: _is_idle(layout, path, item, content))
    inward = {item for item in imports_in(content) if _is_inward(layout, path, item)}
    content = without_imports(content, inward.__contains__)
    for item in sorted(inward, key=str):
        if item.bound != item.name:
            content = _with_alias(reparsed(path, content), item)
    return content


def _qualifiers(resolver: Resolver, module: Module) -> Iterator[tuple[int, int, str]]:
    """The `scale.` of each `scale.weigh` in `scale` itself, unless a local name is in the way."""
    own = ModuleRef((base_of(module.path),))
    for node in ast.walk(module.node):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            start, end = module.span(node)
            is_own = node.attr in module.scope.bindings
            scope = module.scope_of(module.chain(end - 1)) if is_own else None
            is_plain = scope and resolver.lookup(node.attr, scope) == Symbol(
                module.scope, node.attr
            )
            if scope and is_plain and resolver.resolve(node.value, scope) == own:
                yield start, end, node.attr


def _source(layout: Layout, path: str, item: Import) -> ModuleRef | None:
    dotted = item.module.lstrip(".")
    return layout.imported(path, len(item.module) - len(dotted), dotted)


def _is_inward(layout: Layout, path: str, item: Import) -> bool:
    own = ModuleRef((base_of(path),))
    return (
        bool(item.source)
        and _source(layout, path, item) == own
        and not layout.child(own, item.name)
    )


def _is_idle(layout: Layout, path: str, item: Import, content: str) -> bool:
    """`import yard.scale` in `scale` itself, when `yard` stays in use for other things."""
    is_own = not item.source and _source(layout, path, item) == ModuleRef((base_of(path),))
    others = [other for other in imports_in(content) if other != item]
    return is_own and content.count(item.name) == 1 and any(o.bound == item.bound for o in others)


def _with_alias(module: Module, item: Import) -> str:
    """`from here import a as b` becomes `b = a`, as soon as there is an `a`."""
    content, bindings = module.text.content, module.scope.bindings.get(item.name)
    top = module.chain(module.span(bindings[-1].node)[0])[1] if bindings else module.node.body[-1]
    assert isinstance(top, ast.stmt)
    at, newline = block(module, top)[1], newline_at(content, 0)
    gap = newline * 2 * (top.lineno != top.end_lineno)
    return f"{content[:at]}{gap}{item.bound} = {item.name}{newline}{content[at:]}"
