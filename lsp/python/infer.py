"""What an expression may evaluate to, as far as that is plain from the code.

It answers the easy cases, so that most renames need no language server. None means unknown.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lsp.python.classes import Classes, enclosing_class, self_name
from lsp.python.embedded import quoted
from lsp.python.layout import ModuleRef, below, module_at
from lsp.python.nodes import (
    DEFINITIONS,
    FUNCTIONS,
    callee_name,
    decorator_names,
    decorators,
    is_property,
    last_name,
)
from lsp.python.resolve import External, Value
from lsp.python.scopes import Binding, Scope, Symbol
from shippies.scope import directory, lineage


@dataclass(frozen=True)
class Instance:
    cls: Scope
    skip: int = 0
    """1 for `super()`."""


Thing = Instance | Scope | ModuleRef | External
"""A `Scope` stands for the class or function that opens it."""
Things = frozenset[Thing] | None

FOREIGN = External("(a value)")
LITERALS = (
    *(ast.Constant, ast.JoinedStr, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Lambda),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
)
CONCRETE = ("str", "bytes", "bytearray", "int", "float", "bool", "list", "tuple", "set", "dict")
CONCRETE_CALLS = (*CONCRETE, "frozenset", "open", "sorted", "repr", "range", "len")
TRANSPARENT = ("Optional", "Union", "Final", "ClassVar")
LIKE_THEIR_ARGUMENT = ("copy.copy", "copy.deepcopy", "dataclasses.replace", "functools.partial")
LOADERS = ("import_module", "importorskip")


def union(parts: Iterable[Things]) -> Things:
    found: set[Thing] = set()
    for part in parts:
        if part is None:
            return None
        found |= part
    return frozenset(found)


def only(thing: Thing) -> Things:
    return frozenset([thing])


def parametrized(function: Scope) -> Iterator[tuple[list[str], bool]]:
    """The names in each `parametrize` of a test or its class, and whether they go to fixtures."""
    for scope in filter(None, (function, enclosing_class(function))):
        for mark in decorators(scope.node):
            if isinstance(mark, ast.Call) and callee_name(mark) == "parametrize" and mark.args:
                is_indirect = any(keyword.arg == "indirect" for keyword in mark.keywords)
                yield re.findall(r"\w+", ast.unparse(mark.args[0])), is_indirect


class Inference:
    def __init__(self, classes: Classes) -> None:
        self.classes, self.resolver = classes, classes.resolver
        self._known: dict[Symbol | Scope, Things] = {}

    def of(self, node: ast.AST, scope: Scope) -> Things:
        match node:
            case ast.Constant(None):
                return frozenset()
            case ast.Name():
                return self.value(self.resolver.reference(node, scope))
            case ast.Attribute(owner, name):
                owners = self.of(owner, scope)
                return union(self.attribute(thing, name) for thing in owners) if owners else None
            case ast.Call():
                return self._result(node, scope)
            case ast.IfExp(_, body, orelse):
                return union([self.of(body, scope), self.of(orelse, scope)])
            case ast.BoolOp(_, values):
                return union(self.of(value, scope) for value in values)
            case ast.Await(value) | ast.NamedExpr(_, value):
                return self.of(value, scope)
            case ast.Subscript(ast.Attribute(ast.Name("sys"), "modules"), key):
                return self._loaded(key, scope)
        return only(FOREIGN) if isinstance(node, LITERALS) else None

    def value(self, value: Value | None) -> Things:
        if not isinstance(value, Symbol):
            return only(value) if value else None
        if value not in self._known:
            self._known[value] = None  # What depends on itself is unknown.
            self._known[value] = self._variable(value)
        return self._known[value]

    def attribute(self, owner: Thing, name: str) -> Things:
        match owner:
            case Instance(cls) if name == "__class__":
                return only(cls)
            case Instance(cls, skip):
                if found := self.classes.attribute(cls, name, skip):
                    return self.value(found)
                hook = self.classes.attribute(cls, "__getattr__")
                return self.returned(hook.body) if hook and hook.body else None
            case Scope(is_class=True):
                return self.value(self.classes.attribute(owner, name))
            case Scope() if wrapper := self.wrapper(owner):
                return self.attribute(Instance(wrapper), name)
            case ModuleRef() | External() if owner != FOREIGN:
                return self.value(self.resolver.member(owner, name))
        return None

    def wrapper(self, function: Scope) -> Scope | None:
        """The class that decorates a function, and so takes its place."""
        outermost = decorators(function.node)[:1]
        things = (t for d in outermost for t in self.of(d, function.parent or function) or ())
        return next((t for t in things if isinstance(t, Scope) and t.is_class), None)

    def fixture(self, parameter: Symbol) -> Symbol | None:
        """The pytest fixture that fills a parameter."""
        function, name = parameter.scope, parameter.name
        if not (function.name.startswith("test") or "fixture" in decorator_names(function.node)):
            return None
        if any(name in names for names, is_indirect in parametrized(function) if not is_indirect):
            return None
        cls, project = enclosing_class(function), self.resolver.project
        folders = lineage(directory(function.module.path))
        paths = (below(folder, "conftest.py") for folder in folders)
        shared = filter(None, (project.module(p) for p in paths if project.mentions(p, name)))
        scopes = [*(self.classes.line(cls) if cls else ()), function.module.scope]
        for scope in [*scopes, *(module.scope for module in shared)]:
            found = self.resolver.follow(Symbol(scope, name))
            body = found.body if isinstance(found, Symbol) else None
            if body and body is not function and "fixture" in decorator_names(body.node):
                return Symbol(scope, name)
        return None

    def _variable(self, symbol: Symbol) -> Things:
        bindings = [(binding, symbol.scope) for binding in symbol.assignments]
        if symbol.scope.is_class:
            bindings += self.classes.fields(symbol.scope).get(symbol.name, [])
        for binding, scope in bindings:
            if isinstance(binding.statement, ast.AnnAssign):
                return self._hinted(binding.statement.annotation, scope)
        things = union(self._bound(binding, scope) for binding, scope in bindings)
        # What only ever holds None here is set from somewhere else.
        return things or None

    def _bound(self, binding: Binding, scope: Scope) -> Things:
        node = binding.node
        if isinstance(node, DEFINITIONS):
            body = scope.module.inner(node, scope)
            return self.returned(body) if is_property(node) else only(body)
        if isinstance(node, ast.alias):
            return self.value(self.resolver.imported(binding, scope.module))
        if isinstance(node, ast.arg):
            return self._parameter(node, scope)
        if isinstance(node, ast.ExceptHandler) and node.type:
            return self._hinted(node.type, scope)
        for item in getattr(binding.statement, "items", ()):
            if item.optional_vars is node:
                return self._entered(item.context_expr, scope)
        return self.of(binding.value, scope) if binding.value else None

    def _entered(self, manager: ast.expr, scope: Scope) -> Things:
        """What `with ... as` binds."""
        match [*(self.of(manager, scope) or ())]:
            case [Instance(cls)] if method := self.classes.attribute(cls, "__enter__"):
                things = self.returned(method.body) if method.body else None
                return only(Instance(cls)) if things == only(Instance(method.scope)) else things
        return None

    def _parameter(self, node: ast.arg, function: Scope) -> Things:
        assert function.parent and isinstance(function.node, (*FUNCTIONS, ast.Lambda))
        if node.arg == self_name(function):
            on_class = node.arg == "cls" or "classmethod" in decorator_names(function.node)
            if "builtins.type" in self.classes.foreign_bases(function.parent):
                return None
            return only(function.parent if on_class else Instance(function.parent))
        if node in (function.node.args.vararg, function.node.args.kwarg):
            return only(FOREIGN)
        if node.annotation:
            return self._hinted(node.annotation, function.parent)
        fixture = self.resolver.follow(self.fixture(Symbol(function, node.arg)))
        if isinstance(fixture, Symbol) and fixture.body:
            return self.returned(fixture.body)
        return None

    def _result(self, call: ast.Call, scope: Scope) -> Things:
        name, cls = callee_name(call), enclosing_class(scope)
        if name == "super" and cls:
            return only(Instance(cls, skip=1))
        if name in LOADERS and call.args:
            return self._loaded(call.args[0], scope)
        callees = self.of(call.func, scope)
        return union(self._called(callee, call, scope) for callee in callees) if callees else None

    def _called(self, callee: Thing, call: ast.Call, scope: Scope) -> Things:
        match callee:
            case Scope(is_class=True):
                return only(Instance(callee))
            case Scope() if decorator_names(callee.node) <= {
                "classmethod",
                "staticmethod",
                "overload",
            }:
                return self.returned(callee)
            case External("typing.cast") if call.args:
                return self._hinted(call.args[0], scope)
            case External(dotted) if dotted in LIKE_THEIR_ARGUMENT and call.args:
                return self.of(call.args[0], scope)
            case External("builtins.type") if len(call.args) == 1:
                things = self.of(call.args[0], scope) or [FOREIGN]
                return union(self.attribute(thing, "__class__") for thing in things)
            case External(dotted):
                name = dotted.rpartition(".")[2]
                is_class = name[:1].isupper() and not ("Mock" in name or "Proxy" in name)
                if is_class or dotted.removeprefix("builtins.") in CONCRETE_CALLS:
                    return only(FOREIGN)
        return None

    def _loaded(self, name: ast.expr, scope: Scope) -> Things:
        match name:
            case ast.Constant(str(dotted)) if not dotted.startswith("."):
                module = self.resolver.layout.find(dotted, scope.module.path)
                return only(module or External(dotted))
            case ast.Name("__name__"):
                return only(module_at(scope.module.path))
        return None

    def returned(self, function: Scope) -> Things:
        assert function.parent
        hint = getattr(function.node, "returns", None)
        is_fixture = "fixture" in decorator_names(function.node)
        if hint and not is_fixture:
            return self._hinted(hint, function.parent)
        if function not in self._known:
            self._known[function] = None
            statements = function.statements
            results = [s.value for s in statements if isinstance(s, ast.Return)]
            values = (s.value for s in statements if isinstance(s, ast.Expr))
            yields = [value.value for value in values if isinstance(value, ast.Yield)]
            results = results + yields if is_fixture else [] if yields else results
            self._known[function] = union(self.of(r, function) for r in results if r) or None
        return self._known[function]

    def _hinted(self, hint: ast.AST, scope: Scope) -> Things:
        """The values of a type."""
        match hint:
            case ast.Constant(None):
                return frozenset()
            case ast.Constant(str()) if code := quoted(scope, hint):
                body = code.node.body
                return union(self._hinted(getattr(s, "value", s), code.scope) for s in body) or None
            case ast.BinOp(left, ast.BitOr(), right):
                return union([self._hinted(left, scope), self._hinted(right, scope)])
            case ast.Tuple(items):
                return union(self._hinted(item, scope) for item in items)
            case ast.Subscript(value, inner) if last_name(value) in TRANSPARENT:
                return self._hinted(inner, scope)
            case ast.Subscript(value, inner) if last_name(value) in ("type", "Type"):
                things = self._hinted(inner, scope) or [FOREIGN]
                return union(self.attribute(thing, "__class__") for thing in things)
            case ast.Subscript(value):
                return self._hinted(value, scope)
        match self.resolver.resolve(hint, scope):
            case Symbol(body=Scope(is_class=True) as cls):
                return only(Instance(cls))
            case External(dotted) if dotted.removeprefix("builtins.") in CONCRETE:
                return only(FOREIGN)
        return None
