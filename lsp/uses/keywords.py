"""Whether the keyword in `f(NAME=...)` is the subject: a parameter, or a field."""

import ast
from collections.abc import Iterator

from lsp.python.arguments import accepts_keywords, by_keyword, reads_spare, signature
from lsp.python.classes import CONSTRUCTORS, makes_init
from lsp.python.infer import Instance, Thing
from lsp.python.nodes import callee_name, last_name
from lsp.python.occurrences import Occurrence
from lsp.python.scopes import Scope, Symbol
from lsp.uses.attributes import on_receiver
from lsp.uses.dotted import on_owner
from lsp.uses.subject import Answer, Subject

ON_FIRST_ARGUMENT = ("replace", "evolve", "multiple")
"""Their keywords name attributes of their first argument."""
STAND_INS = ("Mock", "MagicMock", "AsyncMock", "SimpleNamespace")
FORWARDERS = (
    *("partial", "partialmethod", "submit", "to_thread", "addCleanup", "callback"),
    *("raises", "warns", "assertRaises", "assertRaisesRegex", "assertWarns"),
)
"""They pass their keywords on to the callable that they are given."""
DEEPEST = 5
"""How many times `**kwargs` is followed from one function into the next."""


def on_keyword(subject: Subject, call: ast.Call, scope: Scope, depth: int = 0) -> Answer:
    name = callee_name(call)
    if name in ON_FIRST_ARGUMENT and call.args and not subject.is_parameter:
        if isinstance(target := getattr(call.args[0], "value", None), str):
            owners = subject.index.resolver.dotted(target, scope.module.path)[target.count(".") :]
            return (on_owner(subject, owners[0]) if owners else None) or Answer.NO
        return on_receiver(subject, call.args[0], scope)
    if not (subject.is_parameter or subject.is_member):
        # `override_settings(NAME=1)`
        is_setting = subject.name.isupper() and ("setting" in name or "config" in name)
        return Answer.MAYBE if is_setting else Answer.NO
    if subject.is_member and name == "_replace" and isinstance(call.func, ast.Attribute):
        return on_receiver(subject, call.func.value, scope)
    if subject.is_member and name in STAND_INS:
        return Answer.UNLIKELY
    callees = subject.infer(call.func, scope) or frozenset()
    answers = {_taken_by(subject, callee, depth) for callee in callees}
    is_named = any(isinstance(c, Scope) and subject.name in c.bindings for c in callees)
    if Answer.YES not in answers and not is_named:
        given = (thing for argument in call.args for thing in subject.infer(argument, scope) or ())
        if any(isinstance(g, Scope) and _taken_by(subject, g, depth) is Answer.YES for g in given):
            return Answer.YES if name in FORWARDERS else Answer.MAYBE
    return Answer.agreed(answers) if answers else _on_unknown(subject, call, scope)


def is_spread_later(subject: Subject, found: Occurrence) -> bool:
    """Whether a key may end up in a `**` that is given to the subject."""
    if not (subject.is_parameter or subject.is_member) or found.scope.module.embedded:
        return False
    scope, variable = found.scope, found.assigned_to
    calls = [(call, scope) for call, spread in _spreading(scope) if spread or call in found.chain]
    # What a module or a class holds is spread in its functions.
    is_shared = variable and (scope.is_module or scope.is_class)
    for other in scope.module.scopes() if is_shared else ():
        calls += [(call, other) for call, spread in _spreading(other) if spread == variable]
    return any(on_keyword(subject, call, where) is Answer.YES for call, where in calls)


def _spreading(scope: Scope) -> Iterator[tuple[ast.Call, str]]:
    """Each call with a `**`, and the name of what it spreads."""
    start, end = (0, None) if scope.is_module else scope.module.span(scope.node)
    for node in ast.walk(scope.node) if "**" in scope.module.text.content[start:end] else ():
        if isinstance(node, ast.Call):
            yield from ((node, last_name(k.value)) for k in node.keywords if not k.arg)


def _taken_by(subject: Subject, callee: Thing, depth: int) -> Answer:
    if isinstance(callee, Instance):
        method = subject.index.classes.attribute(callee.cls, "__call__")
        return _taken_by(subject, method.body, depth) if method and method.body else Answer.NO
    if not isinstance(callee, Scope):
        return Answer.NO
    if callee.is_class:
        return _constructs(subject, callee, depth)
    if subject.name in by_keyword(callee):
        return Answer.of(subject.is_defined_in(callee))
    rest = signature(callee).kwarg
    if not rest or depth == DEEPEST:
        return Answer.NO
    onward = (call for call, spread in _spreading(callee) if spread == rest.arg)
    answers = {on_keyword(subject, call, callee, depth + 1) for call in onward}
    ranked = (Answer.YES, Answer.MAYBE, Answer.UNLIKELY)
    return next((answer for answer in ranked if answer in answers), Answer.NO)


def _constructs(subject: Subject, cls: Scope, depth: int) -> Answer:
    """A keyword that no constructor names sets the field, as in a dataclass or a model."""
    classes = subject.index.classes
    is_field = subject.carries(subject.attribute_of(cls)) and not subject.functions
    for ancestor in classes.line(cls):
        methods = list(filter(None, (Symbol(ancestor, name).body for name in CONSTRUCTORS)))
        if not methods and makes_init(ancestor):
            break
        if answers := {_taken_by(subject, method, depth) for method in methods}:
            if Answer.YES in answers:
                return Answer.YES
            if is_field and not _is_named_above(subject, classes.line(ancestor)):
                break
            return Answer.agreed(answers)
    return Answer.of(is_field)


def _is_named_above(subject: Subject, line: list[Scope]) -> bool:
    methods = filter(None, (Symbol(cls, name).body for cls in line for name in CONSTRUCTORS))
    return any(subject.name in by_keyword(m) or reads_spare(m, subject.name) for m in methods)


def _on_unknown(subject: Subject, call: ast.Call, scope: Scope) -> Answer:
    if subject.is_member:
        return Answer.NO if subject.functions else _field_on_unknown(subject, call.func, scope)
    owner, callee = subject.owner, call.func
    if isinstance(callee, ast.Attribute) and callee.attr == owner.name:
        is_constructor = owner.name in CONSTRUCTORS
        if is_constructor and subject.infer(callee.value, scope):
            return Answer.NO
        answer = on_receiver(owner, callee.value, scope, call)
        if answer is not Answer.MAYBE:
            return answer
        return Answer.YES if _is_only_taker(subject, call) and owner.is_compound else answer
    if isinstance(callee, ast.Attribute) and owner.name not in CONSTRUCTORS:
        # A mock of it is asked how it was called.
        return Answer.UNLIKELY if callee.attr.startswith("assert_") else Answer.NO
    # A callback, or a class held in a variable: only the keywords can tell.
    if not any(accepts_keywords(symbol.scope, call) for symbol in subject.symbols):
        return Answer.NO
    if not _is_only_taker(subject, call):
        return Answer.UNLIKELY
    named = {keyword.arg for keyword in call.keywords} & {*by_keyword(subject.symbol.scope)}
    if len(named) > 2:
        return Answer.YES
    return Answer.UNLIKELY if isinstance(callee, ast.Attribute) else Answer.MAYBE


def _is_only_taker(subject: Subject, call: ast.Call) -> bool:
    """Whether no other function of the project names this keyword and takes the call's others."""
    takers = (o.scope for o in subject.in_code if isinstance(o.node, ast.arg))
    return all(subject.is_defined_in(t) or not accepts_keywords(t, call) for t in takers)


def _field_on_unknown(subject: Subject, callee: ast.expr, scope: Scope) -> Answer:
    """`Crate.objects.filter(NAME=1)` starts from the class."""
    while isinstance(callee, ast.Attribute | ast.Call):
        callee = callee.value if isinstance(callee, ast.Attribute) else callee.func
        things = subject.infer(callee, scope) or ()
        classes = (thing for thing in things if isinstance(thing, Scope) and thing.is_class)
        if any(_constructs(subject, cls, DEEPEST) is Answer.YES for cls in classes):
            return Answer.MAYBE
    is_set_by_keyword = _constructs(subject, subject.symbol.scope, DEEPEST) is Answer.YES
    return Answer.UNLIKELY if is_set_by_keyword else Answer.NO
