"""Import cycles that a move would make."""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from lsp.python.layout import ModuleRef, base_of
from lsp.python.module import Module
from lsp.python.nodes import eager
from lsp.python.project import Project
from lsp.python.resolve import Resolver
from shippies.errors import Rejected
from shippies.scope import lineage
from shippies.tree import Edits


@dataclass(frozen=True)
class Load:
    """A file that an import statement runs."""

    line: int
    file: str
    name: str = ""
    """The variable that is taken from it."""
    is_named: bool = True
    """False for a package that is only on the way, for the importer's own, and for `a.b`."""


class ImportGraph:
    """What is run when a file is imported. Only the part that is asked for is parsed."""

    def __init__(self, project: Project) -> None:
        self.project, self.layout, self.resolver = project, project.layout, Resolver(project)
        self._loads: dict[str, list[Load]] = {}
        self._runs: dict[str, tuple[list[tuple[str, int]], frozenset[str]]] = {}

    def loads(self, path: str) -> list[Load]:
        if path not in self._loads:
            module = self.project.module(path)
            self._loads[path] = [*self._imported(module)] if module else []
        return self._loads[path]

    def edges(self, path: str, strict: bool) -> dict[str, int]:
        """Each file that `path` runs, or if `strict` names, with the line that first does."""
        loads = (load for load in reversed(self.loads(path)) if load.file != path)
        counts = (load for load in loads if load.is_named or not (strict or _is_idle(load, path)))
        return {load.file: load.line for load in counts}

    def ways(self, start: str, strict: bool) -> dict[str, list[str]]:
        """The shortest way to each file that `start` leads to, which may be itself."""
        found: dict[str, list[str]] = {}
        pending = [[start]]
        for way in pending:
            for file in self.edges(way[-1], strict):
                if file not in found:
                    found[file] = [*way, file]
                    pending.append(found[file])
        return found

    def tangle(self, start: str, strict: bool) -> set[str]:
        """The files that share a cycle with `start`."""
        reached = {file: self.edges(file, strict).keys() for file in self.ways(start, strict)}
        members = {start} & reached.keys()
        while more := {file for file in reached.keys() - members if members & reached[file]}:
            members |= more
        return members

    def failure(self, entry: str) -> list[tuple[str, int]]:
        """The imports that lead from `entry` to a name which its module has not yet bound."""
        done: frozenset[str] = frozenset()
        for load in self._on_the_way(base_of(entry), 0):
            # Entries share their packages, which in a large library run nearly all of it.
            if load.file not in self._runs:
                running: dict[str, int] = {}
                loaded = set(done)
                self._fails(load, running, loaded)
                self._runs[load.file] = [*running.items()], frozenset(loaded)
            chain, done = self._runs[load.file]
            if chain:
                return chain
        return []

    def _fails(self, load: Load, running: dict[str, int], done: set[str]) -> bool:
        """Play an import through. After a failure, `running` holds the line of each file."""
        if load.file in running:
            return bool(load.name) and not self._is_bound(load, running[load.file])
        for inner in () if load.file in done else self.loads(load.file):
            running[load.file] = inner.line
            if self._fails(inner, running, done):
                return True
        running.pop(load.file, None)
        done.add(load.file)
        return False

    def _is_bound(self, load: Load, line: int) -> bool:
        module = self.project.module(load.file)
        assert module
        stars = (s for s in module.scope.stars if self.resolver.starred(s, module, load.name))
        sources = [*(binding.node for binding in module.scope.bindings.get(load.name, ())), *stars]
        return not sources or any(getattr(node, "lineno", 0) < line for node in sources)

    def _imported(self, module: Module) -> Iterator[Load]:
        for statement in eager(module.node.body):
            for target, name in self.layout.loaded(module.path, statement):
                for base in target.bases:
                    for load in self._on_the_way(base, statement.lineno):
                        is_meant = base_of(load.file) == base
                        is_named = is_meant and bool(name or not _is_above(load, module.path))
                        yield Load(load.line, load.file, name if is_meant else "", is_named)
            yield from self._reads(module, statement)

    def _reads(self, module: Module, statement: ast.stmt) -> Iterator[Load]:
        """Each `a.b` that the statement itself evaluates, where `a` is a module."""
        for node in _evaluated(statement):
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                is_imported = node.value.id in module.scope.bindings
                owner = self.resolver.resolve(node.value, module.scope) if is_imported else None
                if isinstance(owner, ModuleRef) and not self.layout.child(owner, node.attr):
                    for file in self.layout.files(owner)[:1]:
                        yield Load(statement.lineno, file, node.attr, is_named=False)

    def _on_the_way(self, base: str, line: int) -> list[Load]:
        """The module's packages from the outermost in, then the module."""
        bases = [up for up in lineage(base) if up == base or up in self.layout.packages]
        files = self.layout.files(ModuleRef(tuple(reversed(bases))))
        return [Load(line, file) for file in files if file.endswith(".py")]


def _is_above(load: Load, path: str) -> bool:
    """A file's own packages have begun to run before it does."""
    return path.startswith(f"{base_of(load.file)}/")


def _is_idle(load: Load, path: str) -> bool:
    return _is_above(load, path) and not load.name


def _evaluated(node: ast.AST) -> Iterator[ast.AST]:
    """A statement's own expressions, less annotations, which may never be evaluated."""
    hints = (getattr(node, "annotation", None), getattr(node, "returns", None))
    for child in ast.iter_child_nodes(node):
        if not (isinstance(child, ast.stmt | ast.Lambda) or child in hints):
            yield child
            yield from _evaluated(child)


def require_no_new_cycle(
    project: Project, edits: Edits, pivots: Sequence[str], origins: Callable[[str], list[str]]
) -> None:
    """Every new import touches a pivot. `origins` gives the files that a file stands for.

    A cycle that stretches an old one, or runs through a package's `__init__` without naming it,
    counts only if importing one of its files would then fail.
    """
    if not pivots:
        return
    old, new = ImportGraph(project), ImportGraph(project.after(edits))
    for pivot in pivots:
        members = sorted(new.tangle(pivot, strict=True) - {pivot})
        known = {f for origin in origins(pivot) if members for f in old.tangle(origin, strict=True)}
        for file in (file for file in members if known.isdisjoint(origins(file))):
            cycle = new.ways(pivot, True)[file] + new.ways(file, True)[pivot][1:]
            raise _cycle([(a, new.edges(a, True)[b]) for a, b in pairwise(cycle)])
        for file in sorted(new.tangle(pivot, strict=False)):
            if (chain := new.failure(file)) and not any(map(old.failure, origins(file))):
                raise _cycle(chain)


def _cycle(imports: list[tuple[str, int]]) -> Rejected:
    places = " -> ".join(f"{path}:{line}" for path, line in imports)
    return Rejected(
        f"This would make an import cycle: {places}. Move what they share first, or make one of"
        " these imports lazy."
    )
