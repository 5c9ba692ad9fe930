"""How code at some place can name a module, in the style in which it named another."""

import ast

from lsp.move.address import Address
from lsp.move.draft import Draft, ImportStatement
from lsp.python.layout import ModuleRef, base_of
from lsp.python.module import Module
from lsp.python.occurrences import Occurrence
from lsp.python.resolve import Resolver, Value
from lsp.python.scopes import Scope, Symbol
from shippies.errors import Rejected
from shippies.imports.names import Import


def head_of(node: ast.expr) -> ast.expr:
    """The `a` of `a.b.c`."""
    return head_of(node.value) if isinstance(node, ast.Attribute) else node


def importing(target: Address, path: str, relative: bool, alias: str = "") -> Import:
    """The import that binds a module by its last name, or by `alias`."""
    source = target.parent.written(path, relative) if target.parent.dotted else ""
    return Import(source, target.leaf, alias)


def is_free(resolver: Resolver, name: str, scope: Scope, target: Address) -> bool:
    """Whether binding `name` to the module `target` would hide nothing, and not be hidden."""
    meaning = resolver.lookup(name, scope)
    if _is(resolver.follow(meaning), target):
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
    if name := _bound_already(resolver, scope, target):
        draft.untidy.add(found.text.path)
        return name
    if not anchor:
        if not scope.module.embedded:
            draft.doubt(found, f"check that {target.dotted} is imported here")
        return target.dotted
    module, statement, is_dotted = anchor
    draft.untidy.add(found.text.path)
    keeps_name = getattr(node, "id", "") == target.leaf
    if not is_dotted and (keeps_name or is_free(resolver, target.leaf, scope, target)):
        draft.add(module, statement, importing(target, path, bool(getattr(statement, "level", 0))))
        return target.leaf
    if not is_free(resolver, target.top, scope, target.outermost):
        raise Rejected(
            f"{found.place}: {target.dotted} cannot be named here, because {target.top!r} means"
            " something else. Rename that first."
        )
    draft.add(module, statement, Import("", target.dotted))
    return target.dotted


def _is(value: Value | None, target: Address) -> bool:
    return isinstance(value, ModuleRef) and target.base in value.bases


def _bound_already(resolver: Resolver, scope: Scope, target: Address) -> str:
    """A name in sight that is sure to hold `target`."""
    for outer in scope.visible():
        for name, bindings in outer.bindings.items():
            symbol, statement = Symbol(outer, name), bindings[0].statement
            is_sure = isinstance(statement, ImportStatement) and statement in _body(outer)
            mentioned = is_sure and target.leaf in outer.module.code(statement)
            if mentioned and _is(resolver.follow(symbol), target):
                return name if resolver.lookup(name, scope) == symbol else ""
    return ""


def _body(scope: Scope) -> list[ast.stmt]:
    body = getattr(scope.node, "body", None)
    return body if isinstance(body, list) else []


def _anchor(
    resolver: Resolver, head: ast.expr, scope: Scope
) -> tuple[Module, ImportStatement, bool] | None:
    """The import that gives `head` its meaning, and whether it is of the form `import a.b`."""
    value = resolver.reference(head, scope)
    if isinstance(value, Symbol) and value.module.path == scope.module.path:
        for binding in value.bindings:
            if isinstance(statement := binding.statement, ImportStatement):
                is_plain = isinstance(statement, ast.Import) and isinstance(binding.node, ast.alias)
                return value.module, statement, is_plain and not getattr(binding.node, "asname", 1)
        if len(value.bindings) == 1 and (alias := value.bindings[0].value):
            return _anchor(resolver, head_of(alias), value.scope)
    module, name = scope.module, getattr(head, "id", "")
    for statement in module.scope.statements:
        if isinstance(statement, ast.ImportFrom):
            is_star = statement in module.scope.stars and resolver.starred(statement, module, name)
            # A package gets a submodule as a variable by importing anything from it.
            source = resolver.layout.imported(module.path, statement.level, statement.module)
            if is_star or (source and source.bases == (f"{base_of(module.path)}/{name}",)):
                return module, statement, False
    return None
