"""What a symbol's move may break without any reference showing it."""

import ast
import re
from collections.abc import Iterator, Sequence

from lsp.move.address import Address
from lsp.move.django import relabelled
from lsp.move.references import Reference
from lsp.move.siblings import left_siblings, sibling_importers
from lsp.move.symbol.definition import Definition, fills
from lsp.python.index import Index
from lsp.python.layout import base_of
from lsp.python.nodes import ImportStatement, decorators, eager
from shippies.scope import directory
from shippies.tree import Finding

PLAIN_DECORATORS = re.compile(
    r"\b(?:dataclass\w*|\w*cache|\w*contextmanager|overload|final|mark)\b"
)


def hazards(index: Index, definition: Definition, found: Sequence[Reference]) -> Iterator[Finding]:
    symbol, new = definition.symbol, definition.new.dotted
    module, name = symbol.module, symbol.name
    yield from _unrun_decorators(definition, found)
    yield from _fillers_left(definition)
    yield from _own_place(index, definition)
    yield from relabelled(index, filter(None, [symbol.body]), definition.path, lambda app: app)
    if "globals" in definition.used_by_rest and not definition.is_left_behind:
        message = f"globals() no longer holds {name}, which is now in {new}"
        yield module.text.finding(module.text.find("globals")[0], message)
    for place in (reference.found for reference in found):
        is_named = isinstance(place.node, ast.Constant) and place.node.value == name
        is_above = module.path.startswith(f"{base_of(place.text.path)}/")
        is_lazy = is_named and is_above and "__getattr__" in place.text.content
        if is_lazy and not index.resolver.lookup(name, place.scope):
            yield place.finding(f"this may load {name} lazily, which is now in {new}")
    for importer, statement in sibling_importers(
        index, Address.of(index.layout, base_of(module.path))
    ):
        if importer.text.find(name):
            yield importer.finding(statement, f"this may be for {name}, which is now in {new}")


def _unrun_decorators(definition: Definition, found: Sequence[Reference]) -> Iterator[Finding]:
    resolver, module = definition.draft.resolver, definition.symbol.module
    is_taken = any(r.owner and resolver.follow(r.value) == definition.symbol for r in found)
    if not (is_taken or definition.is_left_behind or definition.target):
        message = f"nothing imports {definition.new.dotted}, so this decorator will no longer run"
        every = (node for statement in definition.statements for node in decorators(statement))
        unusual = (node for node in every if not PLAIN_DECORATORS.search(module.code(node)))
        yield from (module.finding(node, message) for node in unusual)


def _fillers_left(definition: Definition) -> Iterator[Finding]:
    """Code of the old module that fills the symbol in a loop or branch, or as `@name.register`."""
    module, name = definition.symbol.module, definition.symbol.name
    message = f"this adds to {name}, but importing {definition.new.dotted} will not run it"
    for statement in eager(s for s in module.node.body if s not in definition.statements):
        own = (node for node in decorators(statement) if module.code(node).startswith(f"{name}."))
        yield from (module.finding(node, message) for node in own)
        if fills(statement, name):
            yield module.finding(statement, message)


def _own_place(index: Index, definition: Definition) -> Iterator[Finding]:
    """Code that finds things from its own place, and will now find others."""
    module = definition.symbol.module
    is_near = directory(definition.path) == directory(module.path)
    names = ("globals",) if is_near else ("globals", "__file__", "__package__")
    for node in definition.nodes:
        if isinstance(node, ast.Name) and node.id in names:
            yield module.finding(node, f"{node.id} will now be that of {definition.new.dotted}")
    if not is_near:
        needed = (b.statement for n in definition.used for b in module.scope.bindings.get(n, ()))
        imports = (statement for statement in needed if isinstance(statement, ImportStatement))
        yield from left_siblings(index, module, [*definition.statements, *imports], definition.path)
