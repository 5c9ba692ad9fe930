"""After code has arrived in a module, what it took from that module is simply at hand."""

import ast
from collections.abc import Iterator, Sequence

from lsp.move.unused import imports_in, without_imports, without_unused
from lsp.python.blocks import block, parsed, reparsed
from lsp.python.imports import written
from lsp.python.layout import Layout, module_at
from lsp.python.module import Module
from lsp.python.project import Project
from lsp.python.resolve import Resolver
from lsp.python.scopes import Symbol
from lsp.text import spliced
from shippies.imports.names import Import
from shippies.source import Splice, newline_at
from shippies.tree import Edits


def without_self_imports(project: Project, edits: Edits, paths: Sequence[str]) -> Edits:
    """The files at `paths` as `edits` has them, less their imports of themselves."""
    after = project.after(edits)
    return after.edits({path: _settled(Resolver(after), parsed(after, path)) for path in paths})


def _settled(resolver: Resolver, module: Module) -> str:
    content = spliced(module.text, _qualifiers(resolver, module))
    content = without_unused(resolver, module, content, lambda _: False)
    # An alias that a function imports is its own, and must not become the module's.
    imports = (s for scope in module.scopes() if not scope.is_module for s in scope.statements)
    local = {written(s, a) for s in imports if isinstance(s, ast.ImportFrom) for a in s.names}
    inward = {i for i in imports_in(content) if _is_inward(resolver.layout, module.path, i)}
    inward -= {item for item in local if item.bound != item.name}
    content = without_imports(content, inward.__contains__)
    for item in sorted(inward, key=str):
        if item.bound != item.name:
            content = _with_alias(reparsed(module.path, content), item)
    return content


def _qualifiers(resolver: Resolver, module: Module) -> Iterator[Splice]:
    """The `scale.` of each `scale.weigh` in `scale` itself, unless a local name is in the way."""
    for node in ast.walk(module.node):
        match node:
            case ast.Attribute(owner, name, ast.Load()) if name in module.scope.bindings:
                start, end = module.span(node)
                scope = module.scope_of(module.chain(end - 1))
                is_plain = resolver.lookup(name, scope) == Symbol(module.scope, name)
                if is_plain and resolver.resolve(owner, scope) == module_at(module.path):
                    yield start, end, name


def _is_inward(layout: Layout, path: str, item: Import) -> bool:
    source = layout.imported(path, item.source) if item.source else None
    return source == module_at(path) and not layout.child(module_at(path), item.name)


def _with_alias(module: Module, item: Import) -> str:
    """`from here import a as b` becomes `b = a`, as soon as there is an `a`."""
    content, bindings = module.text.content, module.scope.bindings.get(item.name)
    top = module.top(bindings[-1].node) if bindings else module.node.body[-1]
    at, newline = block(module, top)[1], newline_at(content, 0)
    gap = newline * 2 * (top.lineno != top.end_lineno)
    return f"{content[:at]}{gap}{item.bound} = {item.name}{newline}{content[at:]}"
