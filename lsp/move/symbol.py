"""Moving a top-level symbol to another module."""

from collections.abc import Sequence

from lsp.move.address import Address, destination, new_packages, require_reachable
from lsp.move.blocks import parsed
from lsp.move.cycles import require_no_new_cycle
from lsp.move.doubts import doubt_unseen_uses, follow_patches
from lsp.move.draft import Draft
from lsp.move.inward import settled
from lsp.move.paths import list_new_packages
from lsp.move.references import references
from lsp.move.tidy import tidied
from lsp.move.transplant import Transplant
from lsp.move.users import Users
from lsp.python.classes import Classes
from lsp.python.layout import base_of
from lsp.python.locate import locate
from lsp.python.project import Project
from lsp.python.resolve import Resolver
from lsp.python.scopes import Symbol
from shippies.errors import Rejected
from shippies.plan.types import Move
from shippies.tree import Change, Edits, File


def move_symbol(step: Move, project: Project) -> Change:
    draft = Draft(Resolver(project))
    symbol, old, new = _ends(step, draft.resolver)
    transplants = _transplants(draft, symbol, new)
    inits = new_packages(project.layout, old, new)
    list_new_packages(draft, new, inits)
    _follow(draft, transplants, old, step.shim)
    contents = draft.contents()
    for transplant in transplants:
        contents |= transplant.carry_out(contents)
    contents = tidied(draft, contents)
    name, path = symbol.name, symbol.module.path
    if step.shim:
        from lsp.shim import with_shim

        contents[path] = with_shim(contents[path], name, name, new.dotted)
    edits: dict[str, File | None] = dict.fromkeys(inits, File(b""))
    edits |= {path: draft.file(path, content) for path, content in contents.items()}
    edits |= settled(draft, edits, [transplant.path for transplant in transplants])
    _require_no_new_cycle(draft, edits, transplants[0])
    renames = {
        f"{old.dotted}.{name}": f"{new.dotted}.{name}",
        f"{path}::{name}": f"{transplants[0].path}::{name}",
    }
    return Change(edits, (*draft.findings,), renames=renames)


def _ends(step: Move, resolver: Resolver) -> tuple[Symbol, Address, Address]:
    symbol = locate(Classes(resolver), step.symbol)
    if not symbol.scope.is_module:
        raise Rejected(f"{symbol.place}: only a top-level symbol can move, not {symbol.qualname}.")
    old = Address.of(resolver.layout, symbol.module.path)
    new = destination(resolver.layout, step.to, old)
    if new.base == old.base:
        raise Rejected(f"{symbol.place}: {symbol.name} is in {new.dotted} already.")
    require_reachable(resolver, new)
    return symbol, old, new


def _follow(draft: Draft, transplants: Sequence[Transplant], old: Address, shim: bool) -> None:
    """Make everything that names the symbol follow it."""
    main = transplants[0]
    name, symbols = main.symbol.name, frozenset(transplant.symbol for transplant in transplants)
    found = [*references(draft.resolver, name, old.dotted)]
    Users(draft, name, old, main.new, symbols, main.is_left_behind and not shim).rewrite(found)
    if shim:
        main.unbind(found)
    follow_patches(draft, main)
    doubt_unseen_uses(draft, main, found)
    for transplant in transplants:
        transplant.prepare()


def _transplants(draft: Draft, symbol: Symbol, new: Address) -> list[Transplant]:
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
            found.append(Transplant(draft, twin, new, target))
        elif twin.bindings:
            draft.doubt_file(path, f"this stub still declares {symbol.name}, now in {new.dotted}")
    return sorted(found, key=lambda transplant: transplant.symbol != symbol)


def _require_no_new_cycle(draft: Draft, edits: Edits, transplant: Transplant) -> None:
    source, target = transplant.symbol.module.path, transplant.path
    entered = (up for up in transplant.new.folders_above if not source.startswith(f"{up}/"))
    pivots = [target, *(f"{folder}/__init__.py" for folder in entered)]
    origins = {} if transplant.target else {target: [source]}
    after = draft.project_after(edits)
    require_no_new_cycle(draft.project, after, pivots, lambda path: origins.get(path, [path]))
