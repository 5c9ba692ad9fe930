"""What a module's move may break without any reference showing it."""

import ast
import re
from collections.abc import Iterator

from lsp.move.django import relabelled
from lsp.move.module.route import Route
from lsp.move.siblings import left_siblings, sibling_importers
from lsp.python.index import Index
from lsp.python.module import Module
from lsp.python.occurrences import Occurrence, occurrences_in
from lsp.python.project import Project
from shippies.scope import directory, lineage
from shippies.tree import Finding

CLIMB = re.compile(r"\.parent\b|dirname\(|\.\.(?!\.)|pardir|with_name\(|parents\[(\d+)\]")


def hazards(index: Index, route: Route) -> Iterator[Finding]:
    project = index.project
    for path in (path for path in route.files if path.endswith(".py")):
        if module := project.module(path):
            yield from _own_place(project, route, module)
            yield from relabelled(index, module.scope.children(), route.path(path), route.folder)
            if directory(route.path(path)) != route.folder(directory(path)):
                yield from left_siblings(index, module, module.node.body, route.path(path))
        elif text := project.text(path):
            yield text.finding(0, "this file does not parse, so its imports were not adjusted")
    yield from _computed_names(project, route)
    for module, statement in sibling_importers(index, route.old):
        yield module.finding(statement, f"run from its own folder, this imports {route}")


def _own_place(project: Project, route: Route, module: Module) -> Iterator[Finding]:
    """Code that finds things from its own place, and will now find others."""
    path, new = module.path, route.path(module.path)
    for found in _variables(project, module, "__file__"):
        statement = next(node for node in found.chain[::-1] if isinstance(node, ast.stmt))
        steps = CLIMB.finditer(found.scope.module.code(statement))
        height = sum(int(step[1] or 0) + 1 for step in steps)
        if height and _above(new, height) != route.folder(_above(path, height)):
            yield found.finding(f"this path starts from a file that is now {new}")
    if not route.keeps_package and not route.old.holds(directory(path)):
        for found in _variables(project, module, "__package__"):
            yield found.finding(f"__package__ is now {route.new.parent.dotted!r}")


def _variables(project: Project, module: Module, name: str) -> Iterator[Occurrence]:
    return (o for o in occurrences_in(project, module.text, name) if isinstance(o.node, ast.Name))


def _above(path: str, height: int) -> str:
    return [*lineage(path)][: height + 1][-1]


def _computed_names(project: Project, route: Route) -> Iterator[Finding]:
    """`import_module(f"yard.{name}")` may give the module that is leaving."""
    package = route.old.parent.dotted
    computed = re.compile(rf"""["']{re.escape(package)}\.(?:["']\s*\+|%s|\{{)""")
    message = f"this computed name may be that of {route.old.dotted}"
    for path in project.layout.sources if package else ():
        is_near = any(project.mentions(path, f"{quote}{package}.") for quote in "\"'")
        if is_near and (text := project.text(path)) and "import" in text.content:
            yield from (text.finding(m.start(), message) for m in computed.finditer(text.content))
