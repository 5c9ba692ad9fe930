"""Moving a module or a package."""

from lsp.move.cycles import require_no_new_cycle
from lsp.move.draft import Draft
from lsp.move.module.findings import hazards
from lsp.move.module.importers import Importers
from lsp.move.module.merge import folded, plan_folds
from lsp.move.module.paths import relinked, rewrite_paths
from lsp.move.module.route import Route, plan_route
from lsp.move.module.strings import rewrite_text
from lsp.move.packages import new_packages
from lsp.move.references import references
from lsp.move.self_imports import without_self_imports
from lsp.move.unused import tidied
from lsp.python.index import Index
from lsp.python.layout import base_of
from lsp.python.project import Project
from lsp.python.resolve import Resolver as Resolver
from lsp.shim import module_shim
from shippies.errors import Rejected
from shippies.guards.protected import is_test
from shippies.plan.types import Move
from shippies.scope import lineage
from shippies.tree import Change, Edits, File


def move_module(step: Move, index: Index) -> Change:
    project, draft = index.project, Draft(index.project)
    route = plan_route(step, draft.resolver)
    folds = plan_folds(draft.resolver, route)
    edits = dict.fromkeys(route.files) | new_packages(draft, route.old, route.new)
    _follow(draft, route)
    contents = tidied(draft, draft.contents())
    files = project.tree.files(route.files) | project.edits(contents)
    edits |= {route.path(path): file for path, file in files.items()}
    edits |= project.edits({fold.target: folded(project, fold, contents) for fold in folds})
    merged = [fold.target for fold in folds]
    edits |= {**without_self_imports(project, edits, merged), **relinked(project.tree, route)}
    _require_no_new_cycle(project, route, edits, merged)
    if step.shim:
        edits |= _shims(project, route, edits)
    findings = (*draft.findings, *hazards(index, route))
    return Change(edits, findings, route.files, {route.old.dotted: route.new.dotted})


def _follow(draft: Draft, route: Route) -> None:
    """Make everything that names the module follow it."""
    old = route.old
    found = [*references(draft.resolver, old.leaf, old.parent.dotted)]
    importers = Importers(draft, route, found)
    importers.rewrite()
    for reference in found:
        if reference.is_fetched_from(old.parent.dotted) or reference.is_conjured(draft.resolver):
            draft.doubt(reference.found, f"this may be {route}")
        elif reference.found.kind != "code":
            rewrite_text(importers, reference)
    rewrite_paths(draft, route)


def _require_no_new_cycle(project: Project, route: Route, edits: Edits, merged: list[str]) -> None:
    """Apart from a merge, what is new is which packages are run on the way to a module."""
    changed = set(lineage(route.old.parent.base)) ^ set(lineage(route.new.parent.base))
    inits = (f"{folder}/__init__.py" for folder in sorted(changed))
    pivots = [*merged, *(init for init in inits if project.mentions(init, "import"))]
    sources = {new: old for old, new in route.files.items()}
    require_no_new_cycle(project, edits, pivots, lambda p: [p, sources.get(p, p)])


def _shims(project: Project, route: Route, edits: Edits) -> Edits:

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
