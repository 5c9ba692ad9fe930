"""What code that moves takes from its module, and whether another module has room for it."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lsp.move.address import Address, source_of
from lsp.python.embedded import annotation, examples
from lsp.python.imports import written
from lsp.python.layout import Layout, base_of
from lsp.python.module import Chain, Module
from lsp.python.nodes import DEFINITIONS, ImportStatement, callee_name, is_dormant
from lsp.python.resolve import Resolver, Value
from lsp.python.scopes import Binding, Scope, Symbol
from shippies.errors import Rejected
from shippies.imports.names import Import

INTERCHANGEABLE = ("getLogger", "get_logger", "TypeVar", "ParamSpec", "TypeVarTuple")
Meanings = Mapping[str, Value | None]


@dataclass
class Needs:
    imports: list[Import] = field(default_factory=list)
    guarded: list[Import] = field(default_factory=list)
    """Those under `if TYPE_CHECKING`."""
    blocks: list[ast.stmt] = field(default_factory=list)
    """`try` statements that only import, to be copied whole."""
    borrowed: list[str] = field(default_factory=list)
    """The names that only the old module can give."""


def globals_used(resolver: Resolver, module: Module, statements: Sequence[ast.stmt]) -> Meanings:
    """The names that the statements do not bind locally, each with its first hop."""
    found = {}
    for statement in statements:
        for name, scope in _names(module, (module.node, statement)):
            value = resolver.lookup(name.id, scope, name)
            holder = value.scope if isinstance(value, Symbol) else module.scope
            if holder.module.path == module.path and holder is not module.scope:
                continue
            is_guess = scope.module.embedded and value != resolver.lookup(name.id, module.scope)
            if not (is_guess or (scope.module.embedded and value is None)):
                found[name.id] = value
    return found


def needs_of(resolver: Resolver, module: Module, used: Meanings, code: str, path: str) -> Needs:
    """How the file `path` can get each of the names in `used`."""
    needs, layout = Needs(), resolver.layout
    for name, value in used.items():
        if name in module.scope.bindings and value == Symbol(module.scope, name):
            _add_bound(needs, layout, Symbol(module.scope, name), code, path)
            continue
        for star in reversed(module.scope.stars):
            item = copied(layout, module, star, star.names[0], path)
            if resolver.starred(star, module, name):
                needs.imports.append(replace(item, name=name))
                break
            is_foreign = not layout.source(module.path, star)
            if is_foreign and value is None and not name.startswith("__"):
                needs.imports.append(item)
    return needs


def copied(
    layout: Layout, module: Module, statement: ImportStatement, alias: ast.alias, path: str
) -> Import:
    """An import of `module`, as the file `path` must write it."""
    item = written(statement, alias)
    if isinstance(statement, ast.ImportFrom) and statement.level:
        return replace(item, source=source_of(layout, module.path, statement).written(path, True))
    return item


def is_relative(module: Module) -> bool:
    """Whether the module's habit is to import its own package's modules relatively."""
    return any(getattr(statement, "level", 0) for statement in module.scope.statements)


def borrowing(module: Module, owner: Address, names: Sequence[str], path: str) -> list[Import]:
    """Imports from `owner` for the file `path`, in the style of `module`."""
    return [Import(owner.written(path, is_relative(module)), name) for name in names]


def require_room(
    resolver: Resolver, source: Module, incoming: Meanings, target: Module
) -> set[str]:
    """No name may change its meaning, for either side. Gives the names that both define alike."""
    own, alike = globals_used(resolver, target, target.node.body), set()
    for name, value in incoming.items():
        theirs = resolver.lookup(name, target.scope)
        is_idle = not isinstance(theirs, Symbol) and name not in own
        if not (value and theirs) or is_idle or resolver.follow(theirs) == resolver.follow(value):
            continue
        if not _is_alike(value, theirs):
            raise Rejected(
                f"{_place(theirs, target, name)}: {name!r} means something else here than at"
                f" {_place(value, source, name)}. Rename one of them first."
            )
        alike.add(name)
    return alike


def _place(value: Value, module: Module, name: str) -> str:
    if isinstance(value, Symbol) and value.module is module:
        return value.place
    return module.text.place([*module.text.find(name), 0][0])


def _is_alike(one: Value, other: Value) -> bool:
    """The same constant, logger or type variable, which holds no state that could be mixed up."""
    if not (isinstance(one, Symbol) and isinstance(other, Symbol)):
        return False
    match [binding.value for binding in (*one.bindings, *other.bindings)]:
        case [ast.expr() as first, ast.expr() as second] if ast.dump(first) == ast.dump(second):
            is_fixed = one.name.isupper() or one.name.startswith("__")
            is_constant = is_fixed and isinstance(first, ast.Constant)
            return is_constant or callee_name(first) in INTERCHANGEABLE
    return False


def _add_bound(needs: Needs, layout: Layout, symbol: Symbol, code: str, path: str) -> None:
    module = symbol.module
    bindings = symbol.assignments
    tops = [module.top(binding.node) for binding in bindings]
    imports = _imports(bindings, code)
    items = [copied(layout, module, statement, alias, path) for statement, alias in imports]
    only_imports = all(isinstance(binding.node, ast.alias) for binding in bindings)
    if only_imports and all(isinstance(top, ImportStatement) for top in tops):
        needs.imports += items
    elif all(is_dormant(top) and not getattr(top, "orelse", 1) for top in tops):
        own = borrowing(module, Address.of(layout, base_of(module.path)), [symbol.name], path)
        needs.guarded += items if only_imports else own
    elif len({*tops}) == 1 and isinstance(tops[0], ast.Try) and _only_imports(tops[0]):
        needs.blocks.append(tops[0])
    else:
        needs.borrowed.append(symbol.name)


def _imports(bindings: list[Binding], code: str) -> list[tuple[ImportStatement, ast.alias]]:
    """Of `import a.b` and `import a.c`, only what the code goes through."""
    every = [
        (binding.statement, binding.node)
        for binding in bindings
        if isinstance(binding.statement, ImportStatement) and isinstance(binding.node, ast.alias)
    ]
    return [(statement, alias) for statement, alias in every if alias.name in code] or every


def _only_imports(statement: ast.Try) -> bool:
    """With nothing but constants as fallbacks, and no import that depends on the file's place."""
    return all(
        not isinstance(node, (ast.Call, *DEFINITIONS)) and not getattr(node, "level", 0)
        for node in ast.walk(statement)
    ) and all(
        isinstance(node.value, ast.Constant)
        for node in ast.walk(statement)
        if isinstance(node, ast.Assign)
    )


def _names(module: Module, chain: Chain) -> Iterator[tuple[ast.Name, Scope]]:
    """The names at and below the chain's end, with those in quoted annotations and doctests."""
    node = chain[-1]
    if isinstance(node, ast.Name):
        yield node, module.scope_of(chain)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        is_example = isinstance(chain[-2], ast.Expr) and ">>>" in node.value
        inner = annotation(module, chain)
        if is_example and not module.embedded:
            inner = examples(module.text, module.span(node), module.scope)[0]
        yield from _names(inner, (inner.node,)) if inner else ()
    for child in ast.iter_child_nodes(node):
        yield from _names(module, (*chain, child))
