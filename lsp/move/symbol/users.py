"""Code and text that take a symbol from the module which it is leaving."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lsp.move.address import Address
from lsp.move.draft import Draft
from lsp.move.reach import reach
from lsp.move.references import DECLARATION, Reference, borrowers
from lsp.move.symbol.definition import Definition
from lsp.python.imports import written
from lsp.python.layout import ModuleRef, base_of
from lsp.python.module import Module
from lsp.python.nodes import callee_name
from lsp.python.occurrences import Occurrence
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
            r.found.kind == "code" and r.owner_node and not _is_patch(r) for r in stale
        )
        for reference in stale:
            if not (self.is_left_behind and _is_patch(reference)):
                self._rewrite(reference)
            elif has_lookups:
                self._doubt(reference.found, "this patch no longer reaches the callers that use")
        for reference in references:
            found = reference.found
            is_broken = found.kind == "unparsed" and self.old.leaf in found.before
            if is_broken or reference.is_fetched_from(self.old.dotted):
                self._doubt(found, "this may mean")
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
        elif (start := reference.lone_import_start) is not None:
            draft.replace(found, str(Import(self.new.dotted, self.name)), start)
        elif reference.is_quoted_import:
            self._doubt(found, "this import must take it from")
        elif declaration := DECLARATION.search(found.before):
            end, newline = found.text.line_span(found.start)[1], found.text.source.newline
            option = f"{newline}{declaration[1]}   :module: {self.new.dotted}"
            draft.patch.insert(found.text, end, option)
        else:
            _retarget(draft, reference, self.new)

    def _follow_stars(self, references: Sequence[Reference]) -> None:
        """Where a star import gave the name and it is wanted, import it by name beside that."""
        project = self.draft.project
        bare = (r.found for r in references if r.value in self.symbols and not r.owner)
        wanted = {found.scope.module for found in bare if found.kind == "code"}
        users = {module.path for module in wanted}
        paths = [path for path in project.starring if "/__init__." in path or path in users]
        for module in (*filter(None, map(project.module, paths)), *wanted):
            if base_of(module.path) != self.old.base or module.embedded:
                self._follow_star(module)

    def _follow_star(self, module: Module) -> None:
        resolver = self.draft.resolver
        for star in module.scope.stars:
            source = resolver.layout.source(module.path, star)
            value = resolver.starred(star, module, self.name)
            if value in self.symbols and source and not self._is_front(source):
                new = Import(self.new.written(module.path, star.level > 0), self.name)
                self.draft.add(module, star, new)


def follow_patches(draft: Draft, definition: Definition) -> None:
    """A patch of a name that the moved code uses must now be made in the new module."""
    module, new = definition.symbol.module, definition.new
    for name in sorted(definition.used.keys() & module.scope.bindings.keys()):
        is_shared = name in definition.used_by_rest or name in definition.needs.borrowed
        for reference in filter(_is_patch, borrowers(draft.resolver, module, name)):
            found = reference.found
            if not is_shared:
                _retarget(draft, reference, new)
            elif reference.owner_node or not re.match(r"\.\w", found.after):
                moved = f"{new.dotted}.{definition.symbol.name}"
                draft.doubt(found, f"this patch of {name} no longer reaches {moved}")


def _is_patch(reference: Reference) -> bool:
    """Whether it replaces the module's variable, rather than reading it."""
    found = reference.found
    if found.kind == "string":
        return callee_name(found.parent) in PATCHERS
    return isinstance(getattr(found.node, "ctx", None), ast.Store | ast.Del)


def _retarget(draft: Draft, reference: Reference, new: Address) -> None:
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
