"""The calls of a function, under its own name or any alias."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from lsp.python.classes import self_name
from lsp.python.infer import Instance
from lsp.python.nodes import FUNCTIONS, callee_name, decorator_names, is_special, last_name
from lsp.python.occurrences import Occurrence
from lsp.python.scopes import Binding, Scope, Symbol
from lsp.servers import Servers
from lsp.uses.find import aliases, find_uses
from lsp.uses.findings import undecided
from lsp.uses.guess import guessed
from lsp.uses.stars import overriding_stars
from lsp.uses.subject import Answer, Subject, those
from shippies.tree import Finding

INVOKERS = ("register", "delay", "apply_async", "callback", "__wrapped__", "__func__", "__call__")
"""Attributes of a function that call it, or add to it."""
INSPECTORS = re.compile(
    r"is(instance|subclass)|super|cast|object|TypeVar|\w+attr|assert\w*|raises|warns|\w*Mock|\w*spec"
)
"""They take a class, and do not call it."""


@dataclass(frozen=True)
class Call:
    node: ast.Call
    scope: Scope
    arguments: list[ast.expr]
    """Those given by position."""
    bound: int
    """How many parameters are filled before them: `self`, or none."""
    is_delegation: bool = False
    """An override calls what it overrides."""
    is_partial: bool = False

    @property
    def place(self) -> str:
        return self.scope.module.place(self.node)


@dataclass
class Calls:
    subject: Subject
    calls: list[Call] = field(default_factory=list)
    doubts: list[Finding] = field(default_factory=list)
    """Calls that may be its own."""
    values: list[Finding] = field(default_factory=list)
    """Places where it is handed to other code, whose calls cannot be seen."""


async def find_calls(subject: Subject, servers: Servers, *, guess: bool) -> Calls:
    found = Calls(subject, values=[*_unspelled(subject), *overriding_stars(subject)])
    hinted: list[Scope] = []
    spelled = [subject] if subject.symbol.bindings else []
    pending, seen = [*spelled, *_constructed(subject)], {subject.symbol}
    while pending:
        named = pending.pop()
        uses = await find_uses(named, servers)
        fetched = filter(_is_fetched, those(uses, Answer.YES))
        found.values += [_handed_on(subject, site) for site in fetched]
        uses = {o: answer for o, answer in uses.items() if o.kind in ("code", "unparsed")}
        called = {
            o: uses[o] for o in uses if o.call or isinstance(o.node, FUNCTIONS) or not o.module
        }
        doubts = list(undecided(named, called))
        if guess and named is subject:
            named, uses, doubts = await guessed(subject, uses, servers)
            found.subject = named
        found.doubts += doubts
        sites = [site for site in those(uses, Answer.YES) if site.kind == "code"]
        for site in sites:
            _record(found, site)
        hinted += _hinted_by(sites)
        fresh = [alias for alias in aliases(named, sites) if alias.symbol not in seen]
        seen |= {alias.symbol for alias in fresh}
        pending += fresh
    found.calls += _nameless_constructions(found.subject, hinted)
    found.calls = list({call.node: call for call in found.calls}.values())
    return found


def _record(found: Calls, site: Occurrence) -> None:
    subject, node = found.subject, site.node
    if not isinstance(node, ast.Name | ast.Attribute) or not site.is_read:
        return
    bound = _bound(subject, node, site.scope)
    if call := site.call:
        is_onward = not bound or bool(re.search(r"\bsuper\([^()]*\)\.$", site.before))
        is_delegation = subject.is_member and is_onward and site.scope in subject.functions
        found.calls.append(Call(call, site.scope, call.args, bound, is_delegation))
        return
    match site.parent:
        case ast.Call(callee, [first, *rest]) if last_name(callee) == "partial" and first is node:
            found.calls.append(Call(site.parent, site.scope, rest, bound, is_partial=True))
        case _ if _is_handed_on(subject, site):
            found.values.append(_handed_on(subject, site))


def _is_fetched(site: Occurrence) -> bool:
    return site.kind == "string" and callee_name(site.parent) == "getattr"


def _is_handed_on(subject: Subject, site: Occurrence) -> bool:
    match site.parent:
        case ast.Assign([ast.Name()]) | ast.Compare() | ast.Expr():
            return False
        case ast.Attribute(_, name):
            if not subject.symbol.bindings:
                return name == subject.name
            return name in INVOKERS and subject.name != "__init__"
    if subject.name != "__init__":
        return True
    # A class is named in many places that call nothing.
    user = next(
        n for n in site.chain[-2::-1] if not isinstance(n, ast.Tuple | ast.List | ast.keyword)
    )
    if isinstance(user, ast.Call):
        return not INSPECTORS.fullmatch(callee_name(user))
    return isinstance(
        user, ast.Dict | ast.Return | ast.Assign | ast.For | ast.IfExp | ast.arguments
    )


def _handed_on(subject: Subject, site: Occurrence) -> Finding:
    message = f"{subject.symbol.qualname} is handed on here, to callers that cannot be seen"
    return site.finding(message)


def _unspelled(subject: Subject) -> Iterator[Finding]:
    """Calls that Python makes itself, and overrides that are no `def`."""
    for symbol in sorted(subject.symbols, key=lambda symbol: symbol.place):
        for binding in symbol.bindings:
            if isinstance(binding.value, ast.Lambda):
                message = f"this {subject.name} is a lambda, and was left as it is"
            elif is_special(subject.name) and subject.name != "__init__":
                message = f"Python itself calls {subject.name}, where it cannot be seen"
            else:
                continue
            yield symbol.module.finding(binding.node, message)


def _bound(subject: Subject, callee: ast.Name | ast.Attribute, scope: Scope) -> int:
    function = subject.symbol.body
    if not function or not self_name(function):
        return 0
    if "classmethod" in decorator_names(function.node):
        return 1
    if last_name(callee) != subject.name:
        match subject.index.resolver.reference(callee, scope):
            case Symbol(where, bindings=[Binding(value=ast.Attribute(_, name) as value)]):
                return _bound(subject, value, where) if name == subject.name else 1
        return 1
    if isinstance(callee, ast.Name):
        return 0 if scope.is_class else 1
    owners = subject.infer(callee.value, scope)
    return 0 if owners and not any(isinstance(owner, Instance) for owner in owners) else 1


def _built(subject: Subject) -> list[Scope]:
    """For an `__init__`: its class, and the heirs that have none of their own."""
    if subject.name != "__init__":
        return []
    classes, cls = subject.index.classes, subject.symbol.scope
    return [cls, *(h for h in classes.heirs(cls) if subject.attribute_of(h) == subject.symbol)]


def _constructed(subject: Subject) -> Iterator[Subject]:
    for cls in _built(subject):
        assert cls.parent
        yield Subject(subject.index, Symbol(cls.parent, cls.name))


def _nameless_constructions(subject: Subject, hinted: list[Scope]) -> Iterator[Call]:
    """`cls(...)` and `type(self)(...)`, and the same in the functions that take the class."""
    built = _built(subject)
    functions = [*(method for cls in built for method in cls.children()), *hinted]
    for function in functions if built else ():
        for node in (node for node in ast.walk(function.node) if isinstance(node, ast.Call)):
            callees = subject.infer(node.func, function)
            if callees and callees <= {*built}:
                yield Call(node, function, node.args, 1)


def _hinted_by(sites: list[Occurrence]) -> Iterator[Scope]:
    """The functions whose parameters these uses annotate."""
    for site in sites:
        for function, parameters in pairwise(site.chain):
            if isinstance(function, FUNCTIONS) and parameters is function.args:
                yield site.scope.module.inner(function, site.scope)
