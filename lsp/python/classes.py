"""What a class holds, and which classes inherit from it."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from lsp.python.nodes import FUNCTIONS, decorator_names, decorators, last_name
from lsp.python.resolve import External, Resolver
from lsp.python.scopes import Binding, Scope, Symbol, targets

HEADER = re.compile(rb"class (\w+) *(?:\[[^\]]*\])?\(([^:]*):")
ALIAS = re.compile(rb" as (_*[A-Z]\w*)")
WORD = re.compile(rb"\w+")
CONSTRUCTORS = ("__init__", "__new__")
PLAIN_BASES = ("builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol")


def makes_init(cls: Scope) -> bool:
    """Whether a decorator gives the class an `__init__` that takes its fields."""
    calls = (d for d in decorators(cls.node) if isinstance(d, ast.Call))
    declined = any(ast.unparse(k) == "init=False" for call in calls for k in call.keywords)
    return bool(decorator_names(cls.node) & {"dataclass", "define", "frozen", "s"}) and not declined


def self_name(function: Scope) -> str | None:
    """What a method calls its instance or class."""
    node, parent = function.node, function.parent
    if not (isinstance(node, FUNCTIONS) and parent and parent.is_class):
        return None
    first = [*node.args.posonlyargs, *node.args.args][:1]
    return first[0].arg if first and "staticmethod" not in decorator_names(node) else None


def enclosing_class(scope: Scope | None) -> Scope | None:
    while scope and not scope.is_class:
        scope = scope.parent
    return scope


def _slots(cls: Scope) -> list[object]:
    values = (binding.value for binding in cls.bindings.get("__slots__", ()))
    return [getattr(item, "value", None) for v in values for item in getattr(v, "elts", ())]


class Classes:
    def __init__(self, resolver: Resolver) -> None:
        self.resolver, self.project = resolver, resolver.project
        self._heirs: dict[Scope, list[Scope]] = {}
        self._fields: dict[Scope, dict[str, list[tuple[Binding, Scope]]]] = {}

    def fields(self, cls: Scope) -> dict[str, list[tuple[Binding, Scope]]]:
        """The assignments to `self.NAME` in its own methods, each with its method."""
        if cls not in self._fields:
            found = self._fields[cls] = {}
            for method in cls.children():
                own = self_name(method)
                for statement in method.statements if own else ():
                    for node in targets(statement):
                        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == own:
                            binding = Binding(node, statement)
                            found.setdefault(node.attr, []).append((binding, method))
        return self._fields[cls]

    def defines(self, cls: Scope, name: str) -> bool:
        return name in cls.bindings or name in self.fields(cls) or name in _slots(cls)

    def line(self, cls: Scope) -> list[Scope]:
        """The class and those of its ancestors that are the project's."""
        return [a for a in self.resolver.ancestors(cls) if isinstance(a, Scope)]

    def foreign_bases(self, cls: Scope) -> list[str]:
        found = (a.dotted for a in self.resolver.ancestors(cls) if isinstance(a, External))
        return [dotted for dotted in found if dotted not in PLAIN_BASES]

    def is_protocol(self, cls: Scope) -> bool:
        bases = getattr(cls.node, "bases", ())
        names = (last_name(b.value if isinstance(b, ast.Subscript) else b) for b in bases)
        return "Protocol" in names

    def attribute(self, cls: Scope, name: str, skip: int = 0) -> Symbol | None:
        """Where an instance finds `name`. `super()` skips one class."""
        return next((Symbol(a, name) for a in self.line(cls)[skip:] if self.defines(a, name)), None)

    def holders(self, name: str) -> list[Scope]:
        """Every class that defines `name` itself."""
        word = re.escape(name)
        defining = re.compile(
            rf"(?:def|class) +{word}\b|\b{word}\b[^=\n(]*(?:=|:| in )|as \S*{word}|__slots__"
        )
        texts = (t for t in self.project.containing(name) if t.path in self.project.code)
        lines = ((text, text.line_span(at)) for text in texts for at in text.find(name))
        likely = {t.path: None for t, line in lines if defining.search(t.content, *line)}
        return [cls for cls in self._within(likely) if self.defines(cls, name)]

    def heirs(self, cls: Scope) -> list[Scope]:
        if cls not in self._heirs:
            self._heirs[cls] = self.common_heirs([cls], [cls])
        return self._heirs[cls]

    def some_heir_has(self, cls: Scope, name: str) -> bool:
        # The files that spell the name usually settle it, and the rest need not be parsed.
        paths = sorted({path for path, _ in self._heirs_by_name([cls])})
        paths.sort(key=lambda path: not self.project.mentions(path, name))
        return any(cls in self.line(c) and self.attribute(c, name) for c in self._within(paths))

    def common_heirs(self, some: list[Scope], others: list[Scope]) -> list[Scope]:
        """The classes that descend from one of `some` and from one of `others`."""
        likely = self._heirs_by_name(some) & self._heirs_by_name(others)
        found = self._within(sorted({path for path, _ in likely}))
        lines = ((cls, set(self.line(cls)[1:])) for cls in found)
        return [cls for cls, line in lines if line & {*some} and line & {*others}]

    def family(self, seeds: Iterable[Scope], holders: list[Scope]) -> list[Scope]:
        """The holders of one name that override the seeds, or that the seeds override."""
        family = list(seeds)
        while rest := [holder for holder in holders if holder not in family]:
            above = {ancestor for member in family for ancestor in self.line(member)}
            joined = [h for h in rest if h in above or not {*family}.isdisjoint(self.line(h))]
            # A mixin overrides a method too, in the classes that inherit from both.
            for heir in () if joined else self.common_heirs(family, rest):
                joined += [holder for holder in rest if holder in self.line(heir)]
            if not joined:
                break
            family += dict.fromkeys(joined)
        return family

    def _within(self, paths: Iterable[str]) -> Iterator[Scope]:
        for module in filter(None, map(self.project.module, paths)):
            yield from (scope for scope in module.scopes() if scope.is_class)

    def _heirs_by_name(self, classes: list[Scope]) -> set[tuple[str, bytes]]:
        """Too many, since it goes by spelling, but it spares parsing the whole project."""
        found: set[tuple[str, bytes]] = set()
        pending = [cls.name.encode() for cls in classes]
        while pending:
            new = self._headers.get(pending.pop(), set()) - found
            found |= new
            pending += [name for _, name in new]
        return found

    @cached_property
    def _headers(self) -> dict[bytes, set[tuple[str, bytes]]]:
        """For each word, the classes that have it among their bases, and its aliases."""
        found = defaultdict(set)
        for path, data in self.project.code.items():
            for name, bases in HEADER.findall(data):
                for base in WORD.findall(bases):
                    found[base].add((path, name))
            for alias in ALIAS.finditer(data):
                for original in WORD.findall(data[max(alias.start() - 80, 0) : alias.start()])[-1:]:
                    found[original].add((path, alias[1]))
        return found
