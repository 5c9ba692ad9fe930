"""The symbol in question, with all the others that must go by the same name."""

import ast
import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from lsp.python.arguments import signature
from lsp.python.classes import CONSTRUCTORS, Classes, decorators
from lsp.python.embedded import last_name
from lsp.python.infer import Inference
from lsp.python.libraries import Libraries
from lsp.python.module import Module
from lsp.python.occurrences import Occurrence, occurrences
from lsp.python.project import Project
from lsp.python.resolve import Resolver, Value
from lsp.python.scopes import DEFINITIONS, Binding, Scope, Symbol
from lsp.text import Text

RECORDS = (
    "SimpleNamespace",
    "Namespace",
    "namedtuple",
    "NamedTuple",
    "make_dataclass",
    "Enum",
    "add_argument",
    "add_option",
    "annotate",
)
"""Calls that make an attribute of a keyword or a string."""


class Verdict(Enum):
    YES = auto()
    NO = auto()
    MAYBE = auto()
    """Neither proved nor ruled out, so it is a finding."""
    UNLIKELY = auto()
    """Data or a message, by all that can be seen. Only a failing test says otherwise."""

    @classmethod
    def of(cls, proved: bool) -> "Verdict":
        return cls.YES if proved else cls.NO

    @classmethod
    def agreed(cls, verdicts: "set[Verdict]") -> "Verdict":
        if verdicts == {cls.NO, cls.UNLIKELY}:
            return cls.UNLIKELY
        return next(iter(verdicts)) if len(verdicts) == 1 else cls.MAYBE


Uses = dict[Occurrence, Verdict]


class Model:
    """All that is known of one tree."""

    def __init__(self, project: Project, root: Path) -> None:
        self.project, self.layout = project, project.layout
        self.libraries = Libraries(project, root)
        self.resolver = Resolver(project, self.libraries.is_missing)
        self.classes = Classes(self.resolver)
        self.inference = Inference(self.classes)


def mirrored(model: Model, symbol: Symbol) -> list[Value]:
    """What a module offers again under the same name: `f = other.f`, or `f = wrap(other.f)`."""
    if not symbol.scope.is_module or len(symbol.bindings) != 1:
        return []
    value = symbol.bindings[0].value
    parts = value.args if isinstance(value, ast.Call) else [value]
    same = (p for p in parts if isinstance(p, ast.Attribute) and p.attr == symbol.name)
    return [found for part in same if (found := model.resolver.reference(part, symbol.scope))]


@dataclass(frozen=True, eq=False)
class Subject:
    model: Model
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
        module = self.model.layout.name(self.symbol.module.path)
        return [*module.split("."), *self.symbol.scope.names][-1]

    @property
    def is_typed_key(self) -> bool:
        return any(base.endswith(".TypedDict") for base in self._foreign_bases)

    @property
    def is_enum_member(self) -> bool:
        return any(base.startswith("enum.") for base in self._foreign_bases)

    @property
    def _foreign_bases(self) -> list[str]:
        return self.model.classes.foreign_bases(self.symbol.scope) if self.is_member else []

    @cached_property
    def has_namesake(self) -> bool:
        """Whether the project defines something else under this name, locals aside."""

        def defines(found: Occurrence) -> bool:
            is_set = isinstance(found.node, ast.Name) and isinstance(found.node.ctx, ast.Store)
            is_shared = found.scope.is_module or found.scope.is_class
            return isinstance(found.node, (ast.arg, *DEFINITIONS)) or (is_set and is_shared)

        code = (o for o in self.occurrences if o.kind == "code" and not o.scope.module.embedded)
        meant = (self.model.resolver.lookup(self.name, o.scope) for o in code if defines(o))
        return not all(map(self.carries, meant))

    @cached_property
    def occurrences(self) -> list[Occurrence]:
        return list(occurrences(self.model.project, self.name))

    @cached_property
    def places(self) -> dict[tuple[Text, int], Occurrence]:
        """Its occurrences in code, by where they start and by where their `self.NAME` does."""
        code = [found for found in self.occurrences if found.kind == "code"]
        return {(o.text, start): o for o in code for start in (o.dotted[0], o.start)}

    @cached_property
    def holders(self) -> list[Scope]:
        """Every class that has an attribute of this name."""
        return self.model.classes.holders(self.name)

    @cached_property
    def rivals(self) -> list[Scope]:
        """The holders whose attribute is another."""
        return [cls for cls in self.holders if Symbol(cls, self.name) not in self.symbols]

    @cached_property
    def is_made_up(self) -> bool:
        """Whether some object gets an attribute of this name from a call, not from a class."""
        words = (
            o for o in self.occurrences if o.kind == "string" or isinstance(o.node, ast.keyword)
        )
        calls = (node for o in words for node in o.chain[-4:] if isinstance(node, ast.Call))
        is_option = "_" in self.name and self.model.project.containing(
            "--" + self.name.replace("_", "-")
        )
        return bool(is_option) or any(last_name(call.func) in RECORDS for call in calls)

    @cached_property
    def owner(self) -> "Subject":
        """The function that a parameter belongs to."""
        function = self.symbol.scope
        assert function.parent
        return Subject(self.model, Symbol(function.parent, function.names[-1]))

    @cached_property
    def functions(self) -> list[Scope]:
        """Each `def` of it: overrides, overloads, stubs, and the class's other constructor."""
        names = CONSTRUCTORS if self.name in CONSTRUCTORS else (self.name,)
        scopes = (
            function
            for symbol in self.symbols
            for function in symbol.scope.children()
            if not function.is_class and function.names[-1] in names
            if function.names[-1] == self.name or not signature(function).kwarg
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
            while len(family := self.model.classes.family(scopes, self.holders)) > len(scopes):
                scopes = list(dict.fromkeys(t for member in family for t in self._twins(member)))
        return frozenset(Symbol(scope, name) for scope in scopes)

    @cached_property
    def is_reflected(self) -> bool:
        """Whether some code looks a computed name up on its module or class."""
        project, owner = self.model.project, self.home
        lookup = re.compile(
            rb"getattr\((?:[\w.]*\.)?%s(?:\(\))?, *[^\"' ]" % re.escape(owner.encode())
        )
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

    def carries(self, value: Value | None, seen: tuple[Symbol, ...] = ()) -> bool:
        """Whether a variable is the symbol, or has its name only by importing it."""
        if not isinstance(value, Symbol) or value.name != self.name or value in seen:
            return False
        if value in self.symbols or (
            not value.bindings and self.is_served_by(value.module) and value.scope.is_module
        ):
            return True
        if self.is_fixture and any(isinstance(b.node, ast.arg) for b in value.bindings):
            return self.carries(self.model.inference.fixture(value), (*seen, value))
        if self.is_global and any(
            self.carries(m, (*seen, value)) for m in mirrored(self.model, value)
        ):
            return True
        # Beside another import or a definition, the local name is not ours to change.
        fixed = [
            b for b in value.bindings if isinstance(b.node, (ast.alias, ast.arg, *DEFINITIONS))
        ]
        return bool(fixed) and all(self._imports(b, value, (*seen, value)) for b in fixed)

    def _imports(self, binding: Binding, holder: Symbol, seen: tuple[Symbol, ...]) -> bool:
        source = self.model.resolver.imported(binding, holder.module)
        return self.carries(source, seen)

    @cached_property
    def is_fixture(self) -> bool:
        body = self.symbol.body
        if not body or "fixture" not in decorators(body.node):
            return False
        calls = getattr(body.node, "decorator_list", ())
        return not any(k.arg == "name" for call in calls for k in getattr(call, "keywords", ()))

    def _twins(self, scope: Scope) -> list[Scope]:
        """The scope, its counterpart in a stub, and its like in another branch of an `if`."""
        paths = self.model.layout.twins(scope.module.path)
        found = [m.scope for m in map(self.model.project.module, paths) if m]
        for name in scope.names:
            found = [child for s in found for child in s.children() if child.names[-1] == name]
        return list(dict.fromkeys([scope, *found]))
