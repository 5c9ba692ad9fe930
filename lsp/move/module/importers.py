"""Code that imports a module which moves, and the names through which it uses that module."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from lsp.move.address import Address, source_of
from lsp.move.draft import Draft
from lsp.move.module.route import Route
from lsp.move.reach import is_free, reach
from lsp.move.references import Reference
from lsp.python.imports import written
from lsp.python.layout import ModuleRef, base_of
from lsp.python.module import Module
from lsp.python.nodes import ImportStatement, head_of
from lsp.python.occurrences import Occurrence
from lsp.python.resolve import Value
from lsp.python.scopes import Binding, Scope, Symbol
from shippies.errors import Rejected
from shippies.imports.names import Import
from shippies.scope import directory, lineage


class Importers:
    """A variable that holds the module under its own name follows its new name where it can."""

    def __init__(self, draft: Draft, route: Route, references: Sequence[Reference]) -> None:
        self.draft, self.route, self.references = draft, route, references
        self.resolver, self.layout = draft.resolver, draft.layout
        self._spellings: dict[Symbol, str] = {}
        self._respelled: set[ast.expr] = set()

    def rewrite(self) -> None:
        statements: dict[ImportStatement, Scope] = {}
        for reference in self.references:
            found = reference.found
            if found.kind != "code":
                continue
            if isinstance(found.node, ast.Name | ast.Attribute):
                self._use(reference, found.node)
            imports = (node for node in found.chain[-2:] if isinstance(node, ImportStatement))
            statements |= dict.fromkeys(imports, found.scope)
        for path in self.route.files:
            if path in self.layout.sources and (module := self.draft.project.module(path)):
                statements |= _relative_imports(module)
        for statement, scope in statements.items():
            for alias in statement.names:
                new = self._new(scope, statement, alias)
                self.draft.change(scope.module, statement, alias, new)

    def is_direct(self, reference: Reference) -> bool:
        """Whether it names the module by its place, not by way of another module's variable."""
        value = reference.value
        if not self.route.old.parent.is_named_by(reference.owner):
            return self.route.is_moved(value)
        return not _is_assigned(value) or self.route.is_moved(self.resolver.follow(value))

    def spelling(self, value: Value | None) -> str:
        """What a variable that has the module's old name is to be written as."""
        leaf = self.route.old.leaf
        if not isinstance(value, Symbol) or not self.route.is_moved(self.resolver.follow(value)):
            return leaf
        if value not in self._spellings:
            self._spellings[value] = leaf  # Imports may form a cycle.
            self._spellings[value] = self._spell(value)
        return self._spellings[value]

    def _spell(self, symbol: Symbol) -> str:
        old, new = self.route.old, self.route.new
        imports = [b for b in symbol.bindings if isinstance(b.node, ast.alias)]
        if not imports or not all(self._follows(binding, symbol.module) for binding in imports):
            return old.leaf
        is_dotted = any("." in getattr(binding.node, "name", "") for binding in imports)
        name, meaning = (new.top, new.outermost) if is_dotted else (new.leaf, new)
        users = (r.found.scope for r in self.references if r.value == symbol and not r.owner)
        scopes = {symbol.scope, *users}
        if name == old.leaf or all(is_free(self.resolver, name, s, meaning) for s in scopes):
            return new.dotted if is_dotted else name
        if is_dotted:
            raise Rejected(f"{symbol.place}: {name!r} means something else here. Rename it first.")
        return old.leaf

    def _follows(self, binding: Binding, module: Module) -> bool:
        """Whether an import binds the module under a name that the move changes."""
        assert isinstance(binding.node, ast.alias)
        if binding.node.asname not in (None, binding.node.name):
            return False
        reference = self._imported(binding.node)
        if not reference:
            return self.route.is_moved(self.resolver.imported(binding, module))
        return self.is_direct(reference) or self.spelling(reference.value) != self.route.old.leaf

    def _imported(self, alias: ast.alias) -> Reference | None:
        return next((r for r in self.references if r.found.node is alias and r.owner), None)

    def _use(self, reference: Reference, node: ast.Name | ast.Attribute) -> None:
        found, route = reference.found, self.route
        is_implicit = isinstance(node, ast.Name) and not _is_assigned(reference.value)
        in_parent = route.old.parent.dotted and base_of(found.text.path) == route.old.parent.base
        if not (self.is_direct(reference) or (is_implicit and in_parent)):
            self.draft.replace(found, self.spelling(reference.value))
        elif route.keeps_package and not (route.new.leaf.startswith("_") and not in_parent):
            self.draft.replace(found, route.new.leaf)
        else:
            assert found.module
            self.draft.replace(found, self._expression(found, node), found.module.span(node)[0])

    def _expression(self, found: Occurrence, node: ast.expr) -> str:
        """From the nearest package in `a.b.c` that will still be above the module, if any is."""
        assert found.module
        new, prefix = self.route.new, node
        while isinstance(prefix, ast.Attribute):
            prefix = prefix.value
            package = self.resolver.resolve(prefix, found.scope)
            for base in package.bases if isinstance(package, ModuleRef) else ():
                if Address("", base).holds(new.base):
                    return found.module.code(prefix) + new.base[len(base) :].replace("/", ".")
        self._respelled.add(head_of(node))
        return reach(self.draft, found, node, new, self.route.path(found.text.path))

    def _new(self, scope: Scope, statement: ImportStatement, alias: ast.alias) -> Import:
        old = written(statement, alias)
        if isinstance(statement, ast.Import):
            return self._new_plain(scope, statement, old)
        path = self.route.path(scope.module.path)
        reference = self._imported(alias)
        if reference and self.is_direct(reference):
            return self._named(self.route.new.importing(path, statement.level > 0), old, scope)
        new = replace(old, source=self._source(scope.module.path, statement) or old.source)
        if reference and (name := self.spelling(reference.value)) != old.name:
            direct = self.route.new.importing(path, statement.level > 0)
            return self._named(direct if "." in name else replace(new, name=name), old, scope)
        return new

    def _named(self, new: Import, old: Import, scope: Scope) -> Import:
        """`new`, bound to what the variable of `old` is now called."""
        local = old.bound
        if local == self.route.old.leaf:
            local = self.spelling(self.resolver.lookup(local, scope))
        return replace(new, alias=local if old.alias or local != new.name else "")

    def _new_plain(self, scope: Scope, statement: ast.Import, old: Import) -> Import:
        route, path = self.route, scope.module.path
        dotted = self._absolute(old.name, path)
        if not dotted or old.alias:
            new = replace(old, name=dotted or old.name)
            return self._named(new, old, scope) if dotted else new
        if "." not in old.name:
            is_dotted = "." in self.spelling(self.resolver.lookup(old.name, scope))
            direct = self._named(route.new.importing(route.path(path), False), old, scope)
            return Import("", dotted) if is_dotted else direct
        new = Import("", dotted)
        if new.bound != old.bound and self._is_still_used(old.bound, scope):
            self.draft.add(scope.module, statement, Import("", old.bound))
        return new

    def _is_still_used(self, top: str, scope: Scope) -> bool:
        """Whether code needs `a` for more than the `a.b` that leaves it."""
        if self.route.is_moved(self.layout.find(top, scope.module.path)):
            return False
        names = (n for n in ast.walk(scope.node) if isinstance(n, ast.Name) and n.id == top)
        return not self._respelled.issuperset(names)

    def _absolute(self, dotted: str, path: str) -> str:
        """The new form of a dotted name that goes through the module, if it does."""
        parts = dotted.split(".")
        for count in range(1, len(parts) + 1):
            prefix = ".".join(parts[:count])
            if self.route.is_moved(self.layout.find(prefix, path)):
                return ".".join([self.route.renamed(prefix), *parts[count:]])
        return ""

    def _source(self, path: str, statement: ast.ImportFrom) -> str:
        """What is to follow `from`, if that changes."""
        route, dotted = self.route, statement.module or ""
        if not statement.level:
            return self._absolute(dotted, path)
        folder = [*lineage(directory(path))][: statement.level][-1]
        source = source_of(self.layout, path, statement)
        stays = directory(route.path(path)) == directory(path) and not route.old.holds(source.base)
        if stays or route.old.holds(folder):
            return ""
        return route.address(source).written(route.path(path), relative=True)


def _is_assigned(value: Value | None) -> bool:
    """A `del` does not count: a package may delete the variable that a submodule gave it."""
    return bool(value.assignments if isinstance(value, Symbol) else value)


def _relative_imports(module: Module) -> dict[ImportStatement, Scope]:
    return {
        statement: scope
        for scope in module.scopes()
        for statement in scope.statements
        if isinstance(statement, ast.ImportFrom) and statement.level
    }
