"""The symbol in question, with all the others that must go by the same name."""

import ast
import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from lsp.python.arguments import signature
from lsp.python.classes import CONSTRUCTORS
from lsp.python.index import Index
from lsp.python.infer import Things
from lsp.python.module import Module
from lsp.python.nodes import DEFINITIONS, callee_name, decorator_names, decorators
from lsp.python.occurrences import Occurrence, occurrences
from lsp.python.resolve import Value
from lsp.python.scopes import Scope, Symbol
from lsp.text import Text

RECORDS = (
    *("SimpleNamespace", "Namespace", "namedtuple", "NamedTuple", "make_dataclass", "Enum"),
    *("add_argument", "add_option", "annotate"),
)
"""Calls that make an attribute of a keyword or a string."""


class Answer(Enum):
    """Whether an occurrence of the name means the symbol."""

    YES = auto()
    NO = auto()
    MAYBE = auto()
    """Neither proved nor ruled out, so it is a finding."""
    UNLIKELY = auto()
    """Data or a message, by all that can be seen. Only a failing test says otherwise."""

    @classmethod
    def of(cls, proved: bool) -> "Answer":
        return cls.YES if proved else cls.NO

    @classmethod
    def agreed(cls, answers: "set[Answer]") -> "Answer":
        if answers == {cls.NO, cls.UNLIKELY}:
            return cls.UNLIKELY
        return next(iter(answers)) if len(answers) == 1 else cls.MAYBE


Uses = dict[Occurrence, Answer]


def those(uses: Uses, answer: Answer) -> list[Occurrence]:
    return [found for found in uses if uses[found] is answer]


def mirrored(index: Index, symbol: Symbol) -> list[Value]:
    """What a module offers again under the same name: `f = other.f`, or `f = wrap(other.f)`."""
    if not symbol.scope.is_module or len(symbol.bindings) != 1:
        return []
    value = symbol.bindings[0].value
    parts = value.args if isinstance(value, ast.Call) else [value]
    same = (p for p in parts if isinstance(p, ast.Attribute) and p.attr == symbol.name)
    return [found for part in same if (found := index.resolver.reference(part, symbol.scope))]


@dataclass(frozen=True, eq=False)
class Subject:
    index: Index
    symbol: Symbol
    adopted: tuple[Scope, ...] = ()
    """Classes whose namesakes are taken for the symbol too, on a guess."""

    @property
    def name(self) -> str:
        return self.symbol.name

    @property
    def is_member(self) -> bool:
        return self.symbol.scope.is_class

    @property
    def is_global(self) -> bool:
        return self.symbol.scope.is_module

    @property
    def is_local(self) -> bool:
        return not (self.is_member or self.is_global)

    @property
    def is_parameter(self) -> bool:
        return any(isinstance(binding.node, ast.arg) for binding in self.symbol.bindings)

    @property
    def is_definition(self) -> bool:
        """A function, method or class, which knows its own name."""
        return self.symbol.body is not None

    @property
    def is_compound(self) -> bool:
        """Made of several words, so that it is no word of prose."""
        name = self.name
        return "_" in name or (name[1:] != name[1:].lower() and name != name.upper())

    @property
    def home(self) -> str:
        """The last name of the class or module that holds it."""
        module = self.index.layout.name(self.symbol.module.path)
        return [*module.split("."), *self.symbol.scope.names][-1]

    @property
    def is_typed_key(self) -> bool:
        return any(base.endswith(".TypedDict") for base in self._foreign_bases)

    @property
    def is_enum_member(self) -> bool:
        return any(base.startswith("enum.") for base in self._foreign_bases)

    @cached_property
    def is_fixture(self) -> bool:
        body = self.symbol.body
        if not body or "fixture" not in decorator_names(body.node):
            return False
        keywords = (k for call in decorators(body.node) for k in getattr(call, "keywords", ()))
        return not any(keyword.arg == "name" for keyword in keywords)

    @property
    def _foreign_bases(self) -> list[str]:
        return self.index.classes.foreign_bases(self.symbol.scope) if self.is_member else []

    @cached_property
    def has_namesake(self) -> bool:
        """Whether the project defines something else under this name, locals aside."""

        def defines(found: Occurrence) -> bool:
            is_set = isinstance(found.node, ast.Name) and isinstance(found.node.ctx, ast.Store)
            is_shared = found.scope.is_module or found.scope.is_class
            return isinstance(found.node, (ast.arg, *DEFINITIONS)) or (is_set and is_shared)

        own = (o for o in self.in_code if defines(o) and not o.scope.module.embedded)
        return not all(self.carries(self.lookup(found.scope)) for found in own)

    @cached_property
    def occurrences(self) -> list[Occurrence]:
        return list(occurrences(self.index.project, self.name))

    @cached_property
    def in_code(self) -> list[Occurrence]:
        return [found for found in self.occurrences if found.kind == "code"]

    @cached_property
    def places(self) -> dict[tuple[Text, int], Occurrence]:
        """Its occurrences in code, by where they start and by where their `self.NAME` does."""
        return {(o.text, start): o for o in self.in_code for start in (o.dotted[0], o.start)}

    @cached_property
    def holders(self) -> list[Scope]:
        """Every class that has an attribute of this name."""
        return self.index.classes.holders(self.name)

    @cached_property
    def rivals(self) -> list[Scope]:
        """The holders whose attribute is another."""
        return [cls for cls in self.holders if not self.is_defined_in(cls)]

    @cached_property
    def is_made_up(self) -> bool:
        """Whether some object gets an attribute of this name from a call, not from a class."""
        if "_" in self.name and self.index.project.containing("--" + self.name.replace("_", "-")):
            return True
        return any(
            callee_name(node) in RECORDS
            for found in self.occurrences
            if found.kind == "string" or isinstance(found.node, ast.keyword)
            for node in found.chain[-4:]
        )

    @cached_property
    def owner(self) -> "Subject":
        """The function that a parameter belongs to."""
        function = self.symbol.scope
        assert function.parent
        return Subject(self.index, Symbol(function.parent, function.name))

    @cached_property
    def functions(self) -> list[Scope]:
        """Each `def` of it: overrides, overloads, stubs, and the class's other constructor."""
        names = CONSTRUCTORS if self.name in CONSTRUCTORS else (self.name,)
        scopes = (
            function
            for symbol in self.symbols
            for function in symbol.scope.children()
            if not function.is_class and function.name in names
            if function.name == self.name or not signature(function).kwarg
        )
        return sorted(scopes, key=lambda scope: (scope.module.path, scope.module.span(scope.node)))

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        name, scope = self.name, self.symbol.scope
        if self.is_parameter:
            functions = self.owner.functions
            return frozenset(Symbol(f, name) for f in functions if name in f.bindings)
        scopes = [*self._twins(scope), *self.adopted]
        # A private name belongs to one class, and so does a constructor's signature.
        if self.is_member and (not name.startswith("__") or name == "__call__"):
            while len(family := self.index.classes.family(scopes, self.holders)) > len(scopes):
                scopes = list(dict.fromkeys(t for member in family for t in self._twins(member)))
        return frozenset(Symbol(scope, name) for scope in scopes)

    @cached_property
    def is_reflected(self) -> bool:
        """Whether some code looks a computed name up on its module or class."""
        project, owner = self.index.project, re.escape(self.home.encode())
        lookup = re.compile(rb"getattr\((?:[\w.]*\.)?%s(?:\(\))?, *[^\"' ]" % owner)
        return any(lookup.search(project.data[path]) for path in project.reflecting)

    def is_served_by(self, module: Module) -> bool:
        """Whether a package above it hands it out lazily, from a `__getattr__` that names it."""
        package, slash, _ = module.path.rpartition("/__init__.py")
        return (
            bool(slash)
            and not module.embedded
            and self.is_global
            and self.symbol.module.path.startswith(f"{package}/")
            and "__getattr__" in module.scope.bindings
            and self.name not in module.scope.bindings
            and bool(module.text.find(self.name))
        )

    def lookup(self, scope: Scope, use: ast.Name | None = None) -> Value | None:
        """What its name means in a scope."""
        return self.index.resolver.lookup(self.name, scope, use)

    def member_of(self, owner: Value) -> Value | None:
        return self.index.resolver.member(owner, self.name)

    def attribute_of(self, cls: Scope, skip: int = 0) -> Symbol | None:
        return self.index.classes.attribute(cls, self.name, skip)

    def infer(self, node: ast.AST, scope: Scope) -> Things:
        return self.index.inference.of(node, scope)

    def is_defined_in(self, scope: Scope) -> bool:
        return Symbol(scope, self.name) in self.symbols

    def answer(self, value: Value | None) -> Answer:
        return Answer.of(self.carries(value))

    def carries(self, value: Value | None, seen: tuple[Symbol, ...] = ()) -> bool:
        """Whether a variable is the symbol, or has its name only by importing it."""
        if not isinstance(value, Symbol) or value.name != self.name or value in seen:
            return False
        is_unbound_global = value.scope.is_module and not value.bindings
        if value in self.symbols or (is_unbound_global and self.is_served_by(value.module)):
            return True
        index, seen = self.index, (*seen, value)
        if self.is_fixture and any(isinstance(b.node, ast.arg) for b in value.bindings):
            return self.carries(index.inference.fixture(value), seen)
        if self.is_global and any(self.carries(other, seen) for other in mirrored(index, value)):
            return True
        # Beside another import or a definition, the local name is not ours to change.
        kinds = (ast.alias, ast.arg, *DEFINITIONS)
        fixed = (binding for binding in value.bindings if isinstance(binding.node, kinds))
        sources = [index.resolver.imported(binding, value.module) for binding in fixed]
        return bool(sources) and all(self.carries(source, seen) for source in sources)

    def _twins(self, scope: Scope) -> list[Scope]:
        """The scope, its counterpart in a stub, and its like in another branch of an `if`."""
        paths = self.index.layout.twins(scope.module.path)
        found = [m.scope for m in map(self.index.project.module, paths) if m]
        for name in scope.names:
            found = [child for s in found for child in s.children() if child.name == name]
        return list(dict.fromkeys([scope, *found]))
