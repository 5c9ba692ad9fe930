"""Moving a top-level symbol to another module."""

from lsp.move.address import Address, destination, require_reachable
from lsp.move.cycles import require_no_new_cycle
from lsp.move.draft import Draft
from lsp.move.packages import new_packages
from lsp.move.references import Reference, references
from lsp.move.self_imports import without_self_imports
from lsp.move.symbol.definition import Definition
from lsp.move.symbol.findings import hazards
from lsp.move.symbol.users import Users, follow_patches
from lsp.move.unused import tidied
from lsp.python.blocks import parsed
from lsp.python.classes import Classes as Classes
from lsp.python.index import Index
from lsp.python.layout import base_of
from lsp.python.locate import locate
from lsp.python.project import Project
from lsp.python.resolve import Resolver as Resolver
from lsp.python.scopes import Symbol
from lsp.shim import with_shim
from shippies.errors import Rejected
from shippies.plan.types import Move
from shippies.tree import Change, Edits
from shippies.tree import File as File


def move_symbol(step: Move, index: Index) -> Change:
    project, draft = index.project, Draft(index.project)
    symbol, old, new = _ends(step, index)
    name, path = symbol.name, symbol.module.path
    definitions = _definitions(draft, symbol, new)
    main, edits = definitions[0], new_packages(draft, old, new)
    found = [*references(draft.resolver, name, old.dotted)]
    _follow(definitions, found, old, step.shim)
    contents = draft.contents()
    for definition in definitions:
        contents |= definition.carry_out(contents)
    contents = tidied(draft, contents)
    if step.shim:
        contents[path] = with_shim(contents[path], name, name, new.dotted)
    edits |= project.edits(contents)
    edits |= without_self_imports(project, edits, [d.path for d in definitions])
    _require_no_new_cycle(project, edits, main)
    renames = {
        f"{old.dotted}.{name}": f"{new.dotted}.{name}",
        f"{path}::{name}": f"{main.path}::{name}",
    }
    return Change(edits, (*draft.findings, *hazards(index, main, found)), renames=renames)


def _ends(step: Move, index: Index) -> tuple[Symbol, Address, Address]:
    symbol, resolver = locate(index.classes, step.symbol), index.resolver
    if not symbol.scope.is_module:
        raise Rejected(f"{symbol.place}: only a top-level symbol can move, not {symbol.qualname}.")
    old = Address.of(resolver.layout, base_of(symbol.module.path))
    new = destination(resolver.layout, step.to, old)
    if new.base == old.base:
        raise Rejected(f"{symbol.place}: {symbol.name} is in {new.dotted} already.")
    require_reachable(resolver, new)
    return symbol, old, new


def _follow(
    definitions: list[Definition], found: list[Reference], old: Address, shim: bool
) -> None:
    """Make everything that names the symbol follow it."""
    main, symbols = definitions[0], frozenset(definition.symbol for definition in definitions)
    is_left_behind = main.is_left_behind and not shim
    Users(main.draft, main.symbol.name, old, main.new, symbols, is_left_behind).rewrite(found)
    if shim:
        main.unbind(found)
    follow_patches(main.draft, main)
    for definition in definitions:
        definition.prepare()


def _definitions(draft: Draft, symbol: Symbol, new: Address) -> list[Definition]:
    """One for the source, and one for the stub beside it."""
    layout = draft.layout
    stem = f"{new.base}/__init__" if new.base in layout.folders else new.base
    found = []
    for path in layout.twins(symbol.module.path):
        twin = Symbol(parsed(draft.project, path).scope, symbol.name)
        target = stem + path[path.rindex(".") :]
        # A stub hides all of its module, so one with this symbol alone would hide the rest.
        would_hide = target not in draft.project.tree and layout.exists(new.base)
        is_beside = base_of(path) == base_of(symbol.module.path)
        if twin == symbol or (twin.bindings and is_beside and not would_hide):
            found.append(Definition(draft, twin, new, target))
        elif twin.bindings:
            message = f"this stub still declares {symbol.name}, now in {new.dotted}"
            draft.findings.append(twin.module.finding(twin.bindings[0].node, message))
    return sorted(found, key=lambda definition: definition.symbol != symbol)


def _require_no_new_cycle(project: Project, edits: Edits, definition: Definition) -> None:
    source, target = definition.symbol.module.path, definition.path
    entered = (up for up in definition.new.folders_above if not source.startswith(f"{up}/"))
    pivots = [target, *(f"{folder}/__init__.py" for folder in entered)]
    origins = {} if definition.target else {target: [source]}
    require_no_new_cycle(project, edits, pivots, lambda path: origins.get(path, [path]))
