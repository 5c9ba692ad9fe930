"""How code at some place can name a module, in the style in which it named another."""

import ast

from lsp.move.address import Address
from lsp.move.draft import Draft
from lsp.python.layout import base_of
from lsp.python.module import Module
from lsp.python.nodes import ImportStatement, head_of, source_name
from lsp.python.occurrences import Occurrence
from lsp.python.resolve import Resolver
from lsp.python.scopes import Scope, Symbol
from shippies.errors import Rejected
from shippies.imports.names import Import


def is_free(resolver: Resolver, name: str, scope: Scope, target: Address) -> bool:
    """Whether binding `name` to the module `target` would hide nothing, and not be hidden."""
    meaning = resolver.lookup(name, scope)
    if target.is_named_by(resolver.follow(meaning)):
        return True
    module = scope.module
    chains = map(module.chain, module.text.find(name))
    is_used = any(
        isinstance(node := chain[-1], ast.Name | ast.arg) and name == module.code(node)[: len(name)]
        for chain in chains
    )
    return not (is_used or isinstance(meaning, Symbol))


def reach(draft: Draft, found: Occurrence, node: ast.expr, target: Address, path: str) -> str:
    """An expression for `target` in the place of `node`. The import that it needs is added.

    `path` is where the file will be.
    """
    resolver, scope = draft.resolver, found.scope
    anchor = _anchor(resolver, head_of(node), scope)
    draft.untidy.add(found.text.path)
    if name := _bound_already(resolver, scope, target):
        return name
    if not anchor:
        if not scope.module.embedded:
            draft.doubt(found, f"check that {target.dotted} is imported here")
        return target.dotted
    module, statement, is_dotted = anchor
    keeps_name = getattr(node, "id", "") == target.leaf
    if not is_dotted and (keeps_name or is_free(resolver, target.leaf, scope, target)):
        draft.add(module, statement, target.importing(path, bool(getattr(statement, "level", 0))))
        return target.leaf
    if not is_free(resolver, target.top, scope, target.outermost):
        raise Rejected(
            f"{found.place}: {target.dotted} cannot be named here, because {target.top!r} means"
            " something else. Rename that first."
        )
    draft.add(module, statement, Import("", target.dotted))
    return target.dotted


def _bound_already(resolver: Resolver, scope: Scope, target: Address) -> str:
    """A name in sight that is sure to hold `target`."""
    for outer in scope.visible():
        for name, bindings in outer.bindings.items():
            symbol, statement = Symbol(outer, name), bindings[0].statement
            is_sure = isinstance(statement, ImportStatement) and statement in getattr(
                outer.node, "body", ()
            )
            mentioned = is_sure and target.leaf in outer.module.code(statement)
            if mentioned and target.is_named_by(resolver.follow(symbol)):
                return name if resolver.lookup(name, scope) == symbol else ""
    return ""


def _anchor(
    resolver: Resolver, head: ast.expr, scope: Scope
) -> tuple[Module, ImportStatement, bool] | None:
    """The import that gives `head` its meaning, and whether it is of the form `import a.b`."""
    value = resolver.reference(head, scope)
    if isinstance(value, Symbol) and value.module.path == scope.module.path:
        for binding in value.bindings:
            if isinstance(statement := binding.statement, ImportStatement):
                is_plain = not (source_name(statement) or getattr(binding.node, "asname", None))
                return value.module, statement, is_plain
        if len(value.bindings) == 1 and (alias := value.bindings[0].value):
            return _anchor(resolver, head_of(alias), value.scope)
    module, name = scope.module, getattr(head, "id", "")
    for statement in module.scope.statements:
        if isinstance(statement, ast.ImportFrom):
            is_star = statement in module.scope.stars and resolver.starred(statement, module, name)
            # A package gets a submodule as a variable by importing anything from it.
            source = resolver.layout.source(module.path, statement)
            if is_star or (source and source.bases == (f"{base_of(module.path)}/{name}",)):
                return module, statement, False
    return None
