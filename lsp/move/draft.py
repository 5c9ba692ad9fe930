"""A move while it is being worked out: edits to spans, changes to imports, and findings."""

import ast
from collections import defaultdict

from lsp.python.imports import Revision, revise, written
from lsp.python.module import Module
from lsp.python.nodes import ImportStatement
from lsp.python.occurrences import Occurrence
from lsp.python.project import Project
from lsp.python.resolve import Resolver
from lsp.text import Patch
from shippies.imports.names import Import
from shippies.tree import Finding


class Draft:
    def __init__(self, project: Project) -> None:
        self.project, self.layout = project, project.layout
        self.resolver = Resolver(project)
        """It follows no bare import of a sibling. Those are findings."""
        self.patch = Patch()
        self.findings: list[Finding] = []
        self.untidy: set[str] = set()
        """The files in which an import may have lost its last use."""
        self.edited: set[tuple[str, int]] = set()
        """The path and offset of each occurrence that no longer means what it did."""
        self.written: defaultdict[str, set[Import]] = defaultdict(set)
        """The imports that are new in each file."""
        self._revisions: defaultdict[tuple[Module, ImportStatement], Revision]
        self._revisions = defaultdict(Revision)

    def replace(self, found: Occurrence, new: str, start: int | None = None) -> None:
        """Put `new` for the word, and for what comes before it from `start` on."""
        start = found.start if start is None else start
        self.patch.replace(found.text, start, found.end, new)
        self.edited.add((found.text.path, found.start))

    def is_edited(self, found: Occurrence) -> bool:
        return (found.text.path, found.start) in self.edited

    def doubt(self, found: Occurrence, message: str) -> None:
        self.findings.append(found.finding(message))

    def change(
        self, module: Module, statement: ImportStatement, alias: ast.alias, new: Import
    ) -> None:
        if new != written(statement, alias):
            self._revisions[module, statement].changed[alias] = new
            self.written[module.path].add(new)

    def add(self, module: Module, statement: ImportStatement, new: Import) -> None:
        """Import `new` next to `statement`, so that it is as lazy and as guarded."""
        self._revisions[module, statement].added.append(new)
        self.written[module.path].add(new)

    def contents(self) -> dict[str, str]:
        """The new text of each file that changes."""
        for (module, statement), revision in self._revisions.items():
            revise(self.patch, module, statement, revision)
        return self.patch.contents()
