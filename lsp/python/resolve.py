"""What a name, a dotted expression or a dotted string means.

A look-up gives the first hop: the variable that the name denotes, which may be only an import.
`follow` goes on from there to the definition.
"""

import ast
import builtins
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from lsp.python.layout import ModuleRef
from lsp.python.module import Module
from lsp.python.nodes import DEFINITIONS
from lsp.python.project import Project
from lsp.python.scopes import Binding, Scope, Symbol

ALIASED_IMPORT = re.compile(rb"\nimport ([\w.]+) as (\w+)")


@dataclass(frozen=True)
class External:
    """Something outside the project, such as `os.path` or `builtins.int`."""

    dotted: str


Value = Symbol | ModuleRef | External


class Resolver:
    def __init__(self, project: Project, is_missing: Callable[[str], bool] | None = None) -> None:
        """`is_missing` tells that no library of some name is installed."""
        self.project, self.layout, self._is_missing = project, project.layout, is_missing
        self._globals: dict[tuple[Module, str], Value | None] = {}
        self._trails: dict[Value, list[Value]] = {}
        self._ancestors: dict[Scope, list[Scope | External]] = {}

    def resolve(self, node: ast.AST, scope: Scope) -> Value | None:
        """The definition that a name or a dotted expression leads to."""
        return self.follow(self.reference(node, scope))

    def reference(self, node: ast.AST, scope: Scope) -> Value | None:
        if isinstance(node, ast.Name):
            return self.lookup(node.id, scope, node)
        if isinstance(node, ast.Attribute):
            return self.member(self.reference(node.value, scope), node.attr)
        return None

    def lookup(self, name: str, scope: Scope, use: ast.Name | None = None) -> Value | None:
        for outer in scope.visible():
            if isinstance(outer.declared.get(name), ast.Global):
                return Symbol(outer.module.scope, name)
            if name in outer.declared or (outer is scope and use and _unbound_yet(use, scope)):
                continue
            if outer.is_module and (found := self._global(outer.module, name)):
                return found
            if name in outer.bindings:
                return Symbol(outer, name)
        if hasattr(builtins, name):
            return External(f"builtins.{name}")
        return self.conventional(name, scope.module.path) if scope.module.embedded else None

    def conventional(self, name: str, near: str) -> Value | None:
        """What an example means by a name that it never imports: a package, or its usual alias."""
        dotted = self._aliases.get(name)
        return self._module(dotted, near) if dotted else self.layout.find(name, near)

    @cached_property
    def _aliases(self) -> dict[str, str]:
        """The module that each alias first stands for in an `import a as b`."""
        sources = (b"\n" + data for data in self.project.code.values())
        found = [pair for source in sources for pair in ALIASED_IMPORT.findall(source)]
        return {alias.decode(): dotted.decode() for dotted, alias in reversed(found)}

    def member(self, owner: Value | None, name: str) -> Value | None:
        """An attribute of a module or a class."""
        match self.follow(owner):
            case External(dotted):
                return External(f"{dotted}.{name}")
            case ModuleRef() as module:
                found = self.variable(module, name) or self.layout.child(module, name)
                return found or self._served(module, name)
            case Symbol(body=Scope(is_class=True) as body):
                owners = (a for a in self.ancestors(body) if isinstance(a, Scope))
                return next((Symbol(a, name) for a in owners if name in a.bindings), None)
        return None

    def variable(self, owner: ModuleRef, name: str) -> Value | None:
        """What a module binds to `name`, itself or by a star import."""
        return next(filter(None, (self._global(m, name) for m in self._holders(owner, name))), None)

    def dotted(self, dotted: str, near: str = "") -> list[Value]:
        """The first hop of each part of `a.b.c`, for as many parts as are the project's."""
        parts = dotted.split(".")
        # The longest importable prefix comes first, as for `mock.patch` and entry points.
        for count in range(max(len(parts) - 1, 1), 0, -1):
            if module := self.layout.find(".".join(parts[:count]), near):
                values: list[Value] = [
                    self.layout.find(".".join(parts[:n]), near) or module for n in range(1, count)
                ]
                return values + self.members(module, parts[count:])
        return []

    def members(self, owner: Value, names: list[str]) -> list[Value]:
        """`owner`, then each attribute in turn, for as long as they are found."""
        values = [owner]
        for name in names:
            if not (value := self.member(values[-1], name)):
                break
            values.append(value)
        return values

    def follow(self, value: Value | None) -> Value | None:
        return self.trail(value)[-1] if value else None

    def trail(self, value: Value) -> list[Value]:
        """Every hop through imports and plain aliases, from `value` to its definition."""
        if value not in self._trails:
            self._trails[value] = [value]  # A cycle ends here.
            if isinstance(value, Symbol) and (hop := self._hop(value)):
                self._trails[value] = [value, *self.trail(hop)]
        return self._trails[value]

    def imported(self, binding: Binding, module: Module) -> Value | None:
        """The first hop of what an import binds. None for any other binding."""
        match binding.statement, binding.node:
            case ast.Import(), ast.alias(name, asname):
                return self._module(name if asname else name.partition(".")[0], module.path)
            case ast.ImportFrom(source, _, level) as statement, ast.alias(name):
                owner = self._source(statement, module.path)
                if not owner:
                    return None if level else External(f"{source}.{name}")
                if module.path in self.layout.files(owner) and not module.embedded:
                    return self.layout.child(owner, name) or self.variable(owner, name)
                return self.member(owner, name)
        return None

    def ancestors(self, cls: Scope) -> list[Scope | External]:
        """The class, then its bases in the order of look-up. An unknown one is `External("?")`."""
        if cls not in self._ancestors:
            self._ancestors[cls] = [cls]
            line = [cls, *(ancestor for base in self._bases(cls) for ancestor in base)]
            self._ancestors[cls] = list(dict.fromkeys(line[::-1]))[::-1]
        return self._ancestors[cls]

    def _served(self, owner: ModuleRef, name: str) -> Symbol | None:
        """A name with no binding, which the module's `__getattr__` may hand out."""
        modules = (m for m in self._holders(owner, name) if "__getattr__" in m.scope.bindings)
        return next((Symbol(m.scope, name) for m in modules if m.text.find(name)), None)

    def _bases(self, cls: Scope) -> Iterator[list[Scope | External]]:
        assert isinstance(cls.node, ast.ClassDef) and cls.parent
        for base in cls.node.bases:
            value = self._unsubscripted(base, cls.parent)
            if isinstance(value, Symbol) and value.body is cls:  # `class Form(Form)`
                value = self.follow(self.imported(value.bindings[0], cls.module))
            if isinstance(value, Symbol) and value.body and value.body.is_class:
                yield self.ancestors(value.body)
            else:
                yield [value if isinstance(value, External) else External("?")]

    def _unsubscripted(self, node: ast.expr, scope: Scope) -> Value | None:
        """The `Box` of `Box[int]`, also through a variable that holds it."""
        value = self.resolve(node.value if isinstance(node, ast.Subscript) else node, scope)
        match value:
            case Symbol(bindings=[Binding(value=ast.Subscript(generic))]):
                return self.resolve(generic, value.scope)
        return value

    def _module(self, dotted: str, near: str) -> Value:
        return self.layout.find(dotted, near) or self.sibling(dotted, near) or External(dotted)

    def _source(self, statement: ast.ImportFrom, near: str) -> ModuleRef | None:
        found = self.layout.source(near, statement)
        return found if found or statement.level else self.sibling(statement.module or "", near)

    def sibling(self, dotted: str, near: str) -> ModuleRef | None:
        """A script inside a package imports what lies beside it, unless a library has the name."""
        found, library = self.layout.beside(dotted, near), dotted.partition(".")[0]
        if not (found and self._is_missing):
            return None
        # A module that imports its own name wraps a library, installed or not.
        own = re.compile(rb"^\s*(?:from|import) +%s\b" % library.encode(), re.MULTILINE)
        is_wrapper = any(
            own.search(self.project.code.get(p, b"")) for p in self.layout.files(found)
        )
        return found if not is_wrapper and self._is_missing(library) else None

    def _hop(self, symbol: Symbol) -> Value | None:
        bindings = symbol.bindings
        if any(isinstance(binding.node, DEFINITIONS) for binding in bindings):
            return None
        hops = [hop for binding in bindings if (hop := self.imported(binding, symbol.module))]
        if hops:
            return min(hops, key=lambda hop: isinstance(hop, External))
        if len(bindings) == 1 and (value := bindings[0].value):
            return self.reference(value, symbol.scope)
        return None

    def _holders(self, owner: ModuleRef, name: str) -> Iterator[Module]:
        for path in self.layout.files(owner):
            may_hold = self.project.mentions(path, name) or self.project.mentions(path, "import *")
            if may_hold and (module := self.project.module(path)):
                yield module

    def _global(self, module: Module, name: str) -> Value | None:
        if (module, name) not in self._globals:
            own = Symbol(module.scope, name) if name in module.scope.bindings else None
            self._globals[module, name] = own  # Star imports may form a cycle.
            if not own:
                stars = (self.starred(star, module, name) for star in module.scope.stars[::-1])
                self._globals[module, name] = next(filter(None, stars), None)
            if not self._globals[module, name] and name in module.declared_globals:
                self._globals[module, name] = Symbol(module.scope, name)
        return self._globals[module, name]

    def starred(self, star: ast.ImportFrom, module: Module, name: str) -> Value | None:
        """What a star import in `module` binds to `name`."""
        if owner := self._source(star, module.path):
            for source in self._holders(owner, name):
                listed = source.exports
                if not name.startswith("_") if listed is None else name in listed:
                    return self._global(source, name) or self.layout.child(owner, name)
        return None


def _unbound_yet(use: ast.Name, scope: Scope) -> bool:
    """Whether a class body, or a module that shadows a builtin, reads a name before binding it."""
    bindings = scope.bindings.get(use.id)
    if not bindings or not isinstance(use.ctx, ast.Load):
        return False
    if not (scope.is_class or (scope.is_module and hasattr(builtins, use.id))):
        return False
    first = bindings[0]
    whole = isinstance(first.statement, ast.Assign | ast.AnnAssign)
    return (
        scope.module.span(use)[0] < scope.module.span(first.statement if whole else first.node)[1]
    )
