"""Moving a module or a package."""

from lsp.move.address import new_packages
from lsp.move.cycles import require_no_new_cycle
from lsp.move.draft import Draft
from lsp.move.importers import Importers
from lsp.move.inward import settled
from lsp.move.merge import folded, plan_folds
from lsp.move.paths import (
    doubt_computed_names,
    doubt_own_paths,
    list_new_packages,
    relinked,
    rewrite_paths,
)
from lsp.move.references import references
from lsp.move.route import Route, plan_route
from lsp.move.strings import rewrite_text
from lsp.move.tidy import tidied
from lsp.python.layout import base_of
from lsp.python.project import Project
from lsp.python.resolve import Resolver
from shippies.errors import Rejected
from shippies.guards.protected import is_test
from shippies.plan.types import Move
from shippies.scope import lineage
from shippies.tree import Change, File


def move_module(step: Move, project: Project) -> Change:
    resolver = Resolver(project)
    route, draft = plan_route(step, resolver), Draft(resolver)
    inits = new_packages(project.layout, route.old, route.new)
    folds = plan_folds(resolver, route)
    _follow(draft, route)
    list_new_packages(draft, route.new, inits)
    contents = tidied(draft, draft.contents())
    edits: dict[str, File | None] = dict.fromkeys(route.files)
    edits |= dict.fromkeys(inits, File(b""))
    for path in (*contents, *route.files):
        edits[route.path(path)] = draft.file(path, contents.get(path))
    edits |= {fold.target: draft.file(fold.target, folded(draft, fold, contents)) for fold in folds}
    merged = [fold.target for fold in folds]
    edits |= {**settled(draft, edits, merged), **relinked(project.tree, route)}
    _require_no_new_cycle(draft, route, edits, merged)
    if step.shim:
        edits |= _shims(project, route, edits)
    findings = (*draft.findings,)
    return Change(edits, findings, route.files, {route.old.dotted: route.new.dotted})


def _follow(draft: Draft, route: Route) -> None:
    """Make everything that names the module follow it."""
    old = route.old
    found = [*references(draft.resolver, old.leaf, old.parent.dotted)]
    importers = Importers(draft, route, found)
    importers.rewrite()
    for reference in found:
        if reference.is_fetched_from(old.parent.dotted) or reference.is_conjured(draft.resolver):
            draft.doubt(reference.found, f"this may be {old.dotted}, now {route.new.dotted}")
        elif reference.found.kind != "code":
            rewrite_text(importers, reference)
    for path in route.files:
        if path.endswith(".py") and draft.project.text(path) and not draft.project.module(path):
            draft.doubt_file(path, "this file does not parse, so its imports were not adjusted")
    rewrite_paths(draft, route)
    doubt_own_paths(draft, route)
    doubt_computed_names(draft, route)


def _require_no_new_cycle(
    draft: Draft, route: Route, edits: dict[str, File | None], merged: list[str]
) -> None:
    """Apart from a merge, what is new is which packages are run on the way to a module."""
    changed = set(lineage(route.old.parent.base)) ^ set(lineage(route.new.parent.base))
    inits = (f"{folder}/__init__.py" for folder in sorted(changed))
    pivots = [*merged, *(init for init in inits if draft.project.mentions(init, "import"))]
    sources = {new: old for old, new in route.files.items()}
    if pivots:
        after = draft.project_after(edits)
        require_no_new_cycle(draft.project, after, pivots, lambda p: [p, sources.get(p, p)])


def _shims(project: Project, route: Route, edits: dict[str, File | None]) -> dict[str, File | None]:
    from lsp.shim import module_shim

    if route.old.holds(route.new.base):
        raise Rejected(f"{route.old.dotted} stays a package, so it cannot be a shim. Drop 'shim'.")
    shims: dict[str, File | None] = {}
    for path in route.files:
        is_own = base_of(path) == route.old.base or not is_test(path)
        if path.endswith(".py") and is_own and route.old.holds(base_of(path)) and not edits[path]:
            rest = base_of(path)[len(route.old.base) :].replace("/", ".")
            text = module_shim(route.old.dotted + rest, route.new.dotted + rest)
            shims[path] = project.tree.revised(path, text.encode())
    return shims
