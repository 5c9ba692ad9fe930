"""The calls of a function, under its own name or any alias."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from lsp.python.classes import decorators, self_name
from lsp.python.embedded import last_name
from lsp.python.infer import Instance
from lsp.python.occurrences import Occurrence
from lsp.python.scopes import Scope, Symbol
from lsp.servers import Servers
from lsp.uses.code import call_of
from lsp.uses.doubts import undecided
from lsp.uses.find import aliases, find_uses
from lsp.uses.guess import guessed
from lsp.uses.subject import Subject, Verdict
from shippies.tree import Finding


@dataclass(frozen=True)
class Call:
    node: ast.Call
    scope: Scope
    arguments: list[ast.expr]
    """Those given by position."""
    bound: int
    """How many parameters are filled before them: `self`, or none."""
    is_delegation: bool
    """An override calls what it overrides."""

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
    found = Calls(subject)
    pending, seen = [subject, *_constructed(subject)], {subject.symbol}
    while pending:
        named = pending.pop()
        uses = await find_uses(named, servers)
        uses = {o: verdict for o, verdict in uses.items() if o.kind in ("code", "unparsed")}
        called = {o: verdict for o, verdict in uses.items() if call_of(o) or not o.module}
        doubts = list(undecided(named, called))
        if guess and named is subject:
            named, uses, doubts = await guessed(subject, uses, servers)
            found.subject = named
        found.doubts += doubts
        sites = [o for o, verdict in uses.items() if verdict is Verdict.YES and o.kind == "code"]
        for site in sites:
            _record(found, site)
        fresh = [alias for alias in aliases(named, sites) if alias.symbol not in seen]
        seen |= {alias.symbol for alias in fresh}
        pending += fresh
    found.calls += _own_constructions(found.subject)
    found.calls = list({call.node: call for call in found.calls}.values())
    return found


def _record(found: Calls, site: Occurrence) -> None:
    subject, node, parent = found.subject, site.node, site.parent
    if not isinstance(node, ast.Name | ast.Attribute) or not isinstance(node.ctx, ast.Load):
        return
    bound = _bound(subject, node, site.scope)
    if call := call_of(site):
        is_onward = not bound or site.before.endswith("super().")
        is_delegation = subject.is_member and is_onward and site.scope in subject.functions
        found.calls.append(Call(call, site.scope, call.args, bound, is_delegation))
        return
    match parent:
        case ast.Call(callee, [first, *rest]) if last_name(callee) == "partial" and first is node:
            found.calls.append(Call(parent, site.scope, rest, bound, False))
        case ast.Assign([ast.Name()]) | ast.Attribute() | ast.Compare() | ast.Expr():
            return
    # A class is named in many places that call nothing.
    if subject.name != "__init__":
        found.values.append(_handed_on(subject, site))


def _handed_on(subject: Subject, site: Occurrence) -> Finding:
    message = f"{subject.name} is handed on here, to callers that cannot be seen"
    return site.text.finding(site.start, "undecided-use", message)


def _bound(subject: Subject, callee: ast.Name | ast.Attribute, scope: Scope) -> int:
    function = subject.symbol.body
    if not function or not self_name(function):
        return 0
    if last_name(callee) != subject.name or "classmethod" in decorators(function.node):
        return 1
    if isinstance(callee, ast.Name):
        return 0 if scope.is_class else 1
    owners = subject.model.inference.of(callee.value, scope)
    return 0 if owners and not any(isinstance(owner, Instance) for owner in owners) else 1


def _built(subject: Subject) -> list[Scope]:
    """For an `__init__`: its class, and the heirs that have none of their own."""
    if subject.name != "__init__":
        return []
    classes, cls = subject.model.classes, subject.symbol.scope
    heirs = (
        heir for heir in classes.heirs(cls) if classes.attribute(heir, "__init__") == subject.symbol
    )
    return [cls, *heirs]


def _constructed(subject: Subject) -> Iterator[Subject]:
    for cls in _built(subject):
        assert cls.parent
        yield Subject(subject.model, Symbol(cls.parent, cls.names[-1]))


def _own_constructions(subject: Subject) -> Iterator[Call]:
    """`cls(...)` and `type(self)(...)`, which spell no name."""
    built = _built(subject)
    for method in (method for cls in built for method in cls.children()):
        for node in (node for node in ast.walk(method.node) if isinstance(node, ast.Call)):
            callees = subject.model.inference.of(node.func, method)
            if callees and callees <= {*built}:
                yield Call(node, method, node.args, 1, False)
