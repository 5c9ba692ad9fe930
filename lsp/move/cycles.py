"""Import cycles that a move would make."""

import ast
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from lsp.python.layout import ModuleRef, base_of
from lsp.python.module import Module
from lsp.python.project import Project
from lsp.python.scopes import FUNCTIONS
from shippies.errors import Rejected
from shippies.scope import directory, lineage


class ImportGraph:
    """Which files are run when a file is imported. Only the part that is asked for is parsed."""

    def __init__(self, project: Project) -> None:
        self.project, self.layout = project, project.layout
        self._edges: dict[str, dict[str, int]] = {}

    def edges(self, path: str) -> dict[str, int]:
        """Each file that `path` imports, with the line that first does."""
        if path not in self._edges:
            module = self.project.module(path)
            found = [*self._imported(module)] if module else []
            self._edges[path] = {file: line for file, line in reversed(found) if file != path}
        return self._edges[path]

    def routes(self, start: str) -> dict[str, list[str]]:
        """The shortest way to each file that `start` leads to, which may be itself."""
        found: dict[str, list[str]] = {}
        pending = [[start]]
        for way in pending:
            for file in self.edges(way[-1]):
                if file not in found:
                    found[file] = [*way, file]
                    pending.append(found[file])
        return found

    def tangle(self, start: str) -> set[str]:
        """The files that share a cycle with `start`."""
        reached = self.routes(start)
        members = {start} & reached.keys()
        while more := {f for f in reached.keys() - members if members & self.edges(f).keys()}:
            members |= more
        return members

    def _imported(self, module: Module) -> Iterator[tuple[str, int]]:
        started = set(lineage(directory(module.path)))
        for statement in eager(module.node.body):
            for target, takes_name in self._targets(module, statement):
                for base in target.bases:
                    above = [up for up in lineage(base) if up == base or up in self.layout.packages]
                    # The file's own packages are already running. Only their names can be missing.
                    run = [up for up in above if up not in started or (up == base and takes_name)]
                    files = self.layout.files(ModuleRef(tuple(run)))
                    yield from ((file, statement.lineno) for file in files if file.endswith(".py"))

    def _targets(self, module: Module, statement: ast.stmt) -> Iterator[tuple[ModuleRef, bool]]:
        if isinstance(statement, ast.Import):
            found = (self.layout.find(alias.name, module.path) for alias in statement.names)
            yield from ((target, False) for target in found if target)
        elif isinstance(statement, ast.ImportFrom):
            source = self.layout.imported(module.path, statement.level, statement.module)
            for alias in statement.names if source else ():
                assert source
                child = self.layout.child(source, alias.name)
                yield child or source, not child


def eager(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements, at any depth, that run when their module is imported."""
    for statement in body:
        yield statement
        if isinstance(statement, FUNCTIONS):
            continue
        blocks = (
            ["orelse"] if is_dormant(statement) else ["body", "handlers", "orelse", "finalbody"]
        )
        for block in blocks:
            yield from eager(getattr(statement, block, ()))


def is_dormant(statement: ast.AST) -> bool:
    """An `if` whose body an import does not run."""
    test = ast.unparse(statement.test) if isinstance(statement, ast.If) else ""
    return test.endswith("TYPE_CHECKING") or test == "__name__ == '__main__'"


def require_no_new_cycle(
    before: Project, after: Project, pivots: Iterable[str], origins: Callable[[str], list[str]]
) -> None:
    """Every new import touches a pivot. `origins` gives the files that a file was made from.

    A cycle that only stretches an old one is not new.
    """
    old, new = ImportGraph(before), ImportGraph(after)
    for pivot in pivots:
        tangle = new.tangle(pivot)
        known = set().union(*map(old.tangle, origins(pivot))) if tangle else set()
        for file in sorted(tangle - {pivot}, key=lambda file: base_of(file).count("/")):
            if known.isdisjoint(origins(file)):
                cycle = new.routes(pivot)[file] + new.routes(file)[pivot][1:]
                places = [f"{a}:{new.edges(a)[b]}" for a, b in pairwise(cycle)]
                raise Rejected(
                    f"This would make an import cycle: {' -> '.join(places)} -> {pivot}."
                    " Move what they share first, or make one of these imports lazy."
                )
