"""Code and text that take a symbol from the module which it is leaving."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lsp.move.address import Address
from lsp.move.draft import Draft, written
from lsp.move.reach import reach
from lsp.move.references import DECLARATION, QUOTED_IMPORT, Reference
from lsp.python.embedded import last_name
from lsp.python.layout import ModuleRef, base_of
from lsp.python.module import Module
from lsp.python.occurrences import Occurrence
from lsp.python.resolve import Value
from lsp.python.scopes import Symbol
from shippies.imports.names import Import

PATCHERS = ("patch", "object", "setattr", "delattr", "spy")


@dataclass(frozen=True)
class Users:
    draft: Draft
    name: str
    old: Address
    new: Address
    symbols: frozenset[Symbol]
    """The definition, and those in its stubs."""
    is_left_behind: bool
    """Whether the old module still uses the symbol, and so will import it."""

    def rewrite(self, references: Sequence[Reference]) -> None:
        stale = [reference for reference in references if self._is_stale(reference)]
        has_lookups = any(
            r.found.kind == "code" and r.owner_node and not is_patch(r) for r in stale
        )
        for reference in stale:
            if not (self.is_left_behind and is_patch(reference)):
                self._rewrite(reference)
            elif has_lookups:
                self._doubt(reference.found, "this patch no longer reaches the callers that use")
        for reference in references:
            is_broken = (
                reference.found.kind == "unparsed" and self.old.leaf in reference.found.before
            )
            if is_broken or reference.is_fetched_from(self.old.dotted):
                self._doubt(reference.found, "this may mean")
        self._follow_stars(references)

    def _doubt(self, found: Occurrence, lead: str) -> None:
        self.draft.doubt(found, f"{lead} {self.new.dotted}.{self.name}")

    def _is_stale(self, reference: Reference) -> bool:
        """A package that had it by a star import will import it by name, and is no worry."""
        owner = reference.owner
        is_taken = reference.value in self.symbols and reference.found.kind != "unparsed"
        return is_taken and isinstance(owner, ModuleRef) and not self._is_front(owner)

    def _is_front(self, owner: ModuleRef) -> bool:
        return owner.bases[0] in self.draft.layout.packages and owner.bases[0] != self.old.base

    def _rewrite(self, reference: Reference) -> None:
        draft, found = self.draft, reference.found
        if isinstance(found.parent, ast.ImportFrom) and isinstance(found.node, ast.alias):
            assert found.module
            source = self.new.written(found.text.path, found.parent.level > 0)
            new = replace(written(found.parent, found.node), source=source)
            draft.change(found.module, found.parent, found.node, new)
        elif statement := QUOTED_IMPORT.search(found.before):
            if statement[0].endswith("import ") and not re.match(r"( as \w+)?,", found.after):
                new = Import(self.new.dotted, self.name)
                draft.replace(found, str(new), found.start - len(statement[0]))
            else:
                self._doubt(found, "this import must take it from")
        elif declaration := DECLARATION.search(found.before):
            end, newline = found.text.line_span(found.start)[1], found.text.source.newline
            option = f"{newline}{declaration[1]}   :module: {self.new.dotted}"
            draft.patch.insert(found.text, end, option)
        else:
            retarget(draft, reference, self.new)

    def _follow_stars(self, references: Sequence[Reference]) -> None:
        """Where a star import gave the name and it is wanted, import it by name beside that."""
        project = self.draft.project
        bare = (r.found for r in references if r.value in self.symbols and not r.owner)
        wanted = {found.scope.module for found in bare if found.kind == "code"}
        users = {module.path for module in wanted}
        paths = [
            path
            for path in self.draft.layout.sources
            if ("/__init__." in path or path in users) and project.mentions(path, "import *")
        ]
        for module in (*filter(None, map(project.module, paths)), *wanted):
            if base_of(module.path) != self.old.base or module.embedded:
                self._follow_star(module)

    def _follow_star(self, module: Module) -> None:
        resolver = self.draft.resolver
        for star in module.scope.stars:
            source = resolver.layout.imported(module.path, star.level, star.module)
            value: Value | None = resolver.starred(star, module, self.name)
            if value in self.symbols and source and not self._is_front(source):
                new = Import(self.new.written(module.path, star.level > 0), self.name)
                self.draft.add(module, star, new)


def is_patch(reference: Reference) -> bool:
    """Whether it replaces the module's variable, rather than reading it."""
    found = reference.found
    if found.kind == "string":
        return isinstance(found.parent, ast.Call) and last_name(found.parent.func) in PATCHERS
    return isinstance(getattr(found.node, "ctx", None), ast.Store | ast.Del)


def retarget(draft: Draft, reference: Reference, new: Address) -> None:
    """Make `a.b`, in code or in text, take its `b` from the module `new`."""
    found = reference.found
    word = found.text.content[found.start : found.end]
    if node := reference.owner_node:
        owner = reach(draft, found, node, new, found.text.path)
        draft.patch.replace(found.text, *found.scope.module.span(node), owner)
        draft.edited.add((found.text.path, found.start))
    elif found.qualifier:
        draft.replace(found, new.dotted + found.before[-1] + word, reference.start)
    else:
        draft.replace(found, f"{'~' * found.before.endswith('`')}{new.dotted}.{word}")
