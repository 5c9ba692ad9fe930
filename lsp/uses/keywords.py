"""Whether the keyword in `f(NAME=...)` is the subject: a parameter, or a field."""

import ast

from lsp.python.arguments import by_keyword, signature
from lsp.python.classes import decorators
from lsp.python.embedded import last_name
from lsp.python.infer import Instance, Thing
from lsp.python.resolve import External
from lsp.python.scopes import Scope, Symbol
from lsp.uses.attributes import is_unique, on_receiver
from lsp.uses.subject import Subject, Verdict

COPIERS = ("replace", "evolve")
CONSTRUCTORS = ("__init__", "__new__")


def on_keyword(subject: Subject, call: ast.Call, scope: Scope, depth: int = 0) -> Verdict:
    if not (subject.is_parameter or subject.is_member):
        return Verdict.NO
    inference, name = subject.model.inference, last_name(call.func)
    if subject.is_member and name in COPIERS and call.args:
        return on_receiver(subject, call.args[0], scope)
    if subject.is_member and name == "_replace" and isinstance(call.func, ast.Attribute):
        return on_receiver(subject, call.func.value, scope)
    callees = inference.of(call.func, scope)
    verdict = Verdict.agreed({_taken_by(subject, c, depth) for c in callees}) if callees else None
    if verdict is Verdict.YES:
        return verdict
    if not any(isinstance(c, Scope) and subject.name in c.bindings for c in callees or ()):
        # `partial(f, NAME=1)` and its kind pass their keywords to the callable they are given.
        for argument in call.args:
            given = [
                thing for thing in inference.of(argument, scope) or () if isinstance(thing, Scope)
            ]
            if given and all(_taken_by(subject, thing, depth) is Verdict.YES for thing in given):
                return Verdict.YES if name in FORWARDERS else Verdict.MAYBE
    return verdict or _on_unknown(subject, call, scope)


FORWARDERS = (
    "partial",
    "partialmethod",
    "raises",
    "warns",
    "assertRaises",
    "assertRaisesRegex",
    "submit",
    "to_thread",
    "addCleanup",
    "callback",
)


def _taken_by(subject: Subject, callee: Thing, depth: int) -> Verdict:
    classes = subject.model.classes
    if isinstance(callee, External):
        return Verdict.NO
    if isinstance(callee, Instance):
        method = classes.attribute(callee.cls, "__call__")
        return (
            _taken_by(subject, method.body, depth) if method and method.body else Verdict.UNLIKELY
        )
    if not isinstance(callee, Scope):
        return Verdict.NO
    if callee.is_class:
        return _constructs(subject, callee, depth)
    if subject.name in by_keyword(callee):
        return Verdict.of(Symbol(callee, subject.name) in subject.symbols)
    rest = signature(callee).kwarg
    if not rest or depth > 4:
        return Verdict.NO
    calls = (node for node in ast.walk(callee.node) if isinstance(node, ast.Call))
    onward = (
        c for c in calls if any(not k.arg and last_name(k.value) == rest.arg for k in c.keywords)
    )
    verdicts = {on_keyword(subject, call, callee, depth + 1) for call in onward}
    ranked = (Verdict.YES, Verdict.MAYBE, Verdict.UNLIKELY)
    return next((verdict for verdict in ranked if verdict in verdicts), Verdict.NO)


def _constructs(subject: Subject, cls: Scope, depth: int) -> Verdict:
    classes = subject.model.classes
    field = classes.attribute(cls, subject.name)
    is_ours = subject.carries(field) and not subject.is_definition
    for ancestor in classes.line(cls):
        methods = filter(None, (Symbol(ancestor, name).body for name in CONSTRUCTORS))
        if verdicts := {
            (_taken_by(subject, m, depth), subject.name in m.bindings) for m in methods
        }:
            if any(verdict is Verdict.YES for verdict, _ in verdicts):
                return Verdict.YES
            if any(is_named for _, is_named in verdicts):
                return Verdict.NO
            if not is_ours:
                return Verdict.agreed({verdict for verdict, _ in verdicts})
            break
        if is_ours and decorators(ancestor.node):
            break
    return Verdict.of(is_ours)


def _on_unknown(subject: Subject, call: ast.Call, scope: Scope) -> Verdict:
    callee = call.func
    if subject.is_member:
        if subject.is_definition:
            return Verdict.NO
        # `Crate.objects.filter(NAME=1)`
        while isinstance(callee, ast.Attribute | ast.Call):
            callee = callee.value if isinstance(callee, ast.Attribute) else callee.func
            for thing in subject.model.inference.of(callee, scope) or ():
                is_class = isinstance(thing, Scope) and thing.is_class
                if (
                    isinstance(thing, Scope)
                    and is_class
                    and _constructs(subject, thing, 0) is Verdict.YES
                ):
                    return Verdict.MAYBE
        return Verdict.UNLIKELY
    owner = subject.owner
    if isinstance(callee, ast.Attribute):
        if callee.attr != owner.name:
            return Verdict.UNLIKELY
        if owner.is_member and owner.name not in CONSTRUCTORS and is_unique(owner, call):
            return Verdict.YES
        return on_receiver(owner, callee.value, scope, call)
    # A callback, or a class held in a variable. It is ours if nothing else takes this keyword.
    taken = (o.scope for o in subject.occurrences if isinstance(o.node, ast.arg))
    shared = any(Symbol(function, subject.name) not in subject.symbols for function in taken)
    return Verdict.UNLIKELY if shared else Verdict.MAYBE
