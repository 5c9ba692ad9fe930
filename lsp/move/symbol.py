"""Moving a top-level symbol to another module."""

import re
from collections.abc import Sequence

from lsp.move.address import Address, destination, new_packages, require_reachable
from lsp.move.blocks import parsed
from lsp.move.cycles import require_no_new_cycle
from lsp.move.draft import Draft
from lsp.move.inward import without_self_imports
from lsp.move.paths import list_new_packages
from lsp.move.reach import reach
from lsp.move.references import references
from lsp.move.tidy import borrowers, tidied
from lsp.move.transplant import Transplant
from lsp.move.users import Users, is_patch, retarget
from lsp.python.classes import Classes
from lsp.python.layout import base_of
from lsp.python.locate import locate
from lsp.python.project import Project
from lsp.python.resolve import Resolver
from lsp.python.scopes import Symbol
from shippies.errors import Rejected
from shippies.plan.types import Move
from shippies.tree import Change, File


def move_symbol(step: Move, project: Project) -> Change:
    resolver, layout = Resolver(project), project.layout
    symbol = locate(Classes(resolver), step.symbol)
    if not symbol.scope.is_module:
        raise Rejected(f"{symbol.place}: only a top-level symbol can move, not {symbol.qualname}.")
    old = Address.of(layout, symbol.module.path)
    new = destination(layout, step.to, old)
    if new.base == old.base:
        raise Rejected(f"{symbol.place}: {symbol.name} is in {new.dotted} already.")
    require_reachable(resolver, new)
    draft, inits = Draft(resolver), new_packages(layout, old, new)
    transplants = _transplants(draft, symbol, new)
    main = transplants[0]
    symbols = frozenset(transplant.symbol for transplant in transplants)
    found = [*references(resolver, symbol.name, old.dotted)]
    is_bound = main.is_left_behind and not step.shim
    Users(draft, symbol.name, old, new, symbols, is_bound).rewrite(found)
    if step.shim:
        main.unbind(found)
    _follow_patches(draft, main)
    list_new_packages(draft, new, inits)
    for transplant in transplants:
        transplant.prepare()
    contents = draft.contents()
    for transplant in transplants:
        contents |= transplant.carry_out(contents)
    contents = tidied(draft, contents)
    if step.shim:
        from lsp.shim import with_shim

        path = symbol.module.path
        contents[path] = with_shim(contents[path], symbol.name, symbol.name, new.dotted)
    edits: dict[str, File | None] = dict.fromkeys(inits, File(b""))
    edits |= {path: draft.file(path, content) for path, content in contents.items()}
    edits |= _settled(draft, edits, transplants)
    renames = {
        f"{old.dotted}.{symbol.name}": f"{new.dotted}.{symbol.name}",
        f"{symbol.module.path}::{symbol.name}": f"{main.path}::{symbol.name}",
    }
    return Change(edits, (*draft.findings,), renames=renames)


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
        if twin == symbol or (
            twin.bindings and not would_hide and base_of(path) == base_of(symbol.module.path)
        ):
            found.append(Transplant(draft, twin, new, target))
        elif twin.bindings:
            draft.doubt_file(path, f"this stub still declares {symbol.name}, now in {new.dotted}")
    return sorted(found, key=lambda transplant: transplant.symbol != symbol)


def _follow_patches(draft: Draft, transplant: Transplant) -> None:
    """A patch of a name that the moved code uses must now be made in the new module."""
    module, new = transplant.symbol.module, transplant.new
    for name in transplant.used.keys() & module.scope.bindings.keys():
        is_shared = name in transplant.used_by_rest or name in transplant.needs.borrowed
        for reference in filter(is_patch, borrowers(draft, module, name)):
            found, node = reference.found, reference.owner_node
            if not is_shared and node:
                owner = reach(draft, found, node, new, found.text.path)
                draft.patch.replace(found.text, *found.scope.module.span(node), owner)
                draft.edited.add((found.text.path, found.start))
            elif not is_shared:
                retarget(draft, reference, new)
            elif node or not re.match(r"\.\w", found.after):
                moved = f"{new.dotted}.{transplant.symbol.name}"
                draft.doubt(found, f"this patch of {name} no longer reaches {moved}")


def _settled(
    draft: Draft, edits: dict[str, File | None], transplants: Sequence[Transplant]
) -> dict[str, File | None]:
    """The targets less their imports of themselves, once it is sure that there is no cycle."""
    after = draft.project_after(edits)
    settled: dict[str, File | None] = {
        t.path: draft.file(t.path, without_self_imports(Resolver(after), parsed(after, t.path)))
        for t in transplants
    }
    source, target = transplants[0].symbol.module.path, transplants[0].path
    inits = [f"{folder}/__init__.py" for folder in transplants[0].new.folders_above]
    pivots = [
        target,
        *(init for init in inits if not source.startswith(init[: -len("__init__.py")])),
    ]
    require_no_new_cycle(
        draft.project,
        draft.project_after(edits | settled),
        pivots,
        lambda path: [path, source] if path == target else [path],
    )
    return settled
