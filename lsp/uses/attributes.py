"""Whether `receiver.NAME` is the subject."""

import ast

from lsp.python.arguments import accepts
from lsp.python.classes import decorators, enclosing_class
from lsp.python.embedded import last_name
from lsp.python.infer import FOREIGN, Instance, Thing, is_property
from lsp.python.layout import ModuleRef
from lsp.python.resolve import External
from lsp.python.scopes import FUNCTIONS, Scope, Symbol
from lsp.uses.subject import Subject, Verdict


def on_receiver(
    subject: Subject, receiver: ast.expr, scope: Scope, call: ast.Call | None = None
) -> Verdict:
    """`call` is the call of the attribute, if it is called."""
    if not (subject.is_member or subject.is_global):
        return Verdict.NO
    is_private = subject.name.startswith("__") and not subject.name.endswith("__")
    if is_private and (cls := enclosing_class(scope)):
        return Verdict.of(Symbol(cls, subject.name) in subject.symbols)
    things = subject.model.inference.of(receiver, scope)
    verdicts = {verdict for thing in things or () if (verdict := on_thing(subject, thing))}
    if verdicts:
        return Verdict.agreed(verdicts)
    verdict = on_unknown(subject, scope, call)
    is_blind = verdict is Verdict.YES and _is_from_missing_library(subject, receiver, scope)
    return Verdict.MAYBE if is_blind else verdict


def _is_from_missing_library(subject: Subject, receiver: ast.expr, scope: Scope) -> bool:
    """A library that is not installed may have an attribute of any name."""
    while isinstance(receiver, ast.Attribute | ast.Call):
        receiver = receiver.value if isinstance(receiver, ast.Attribute) else receiver.func
    root = subject.model.resolver.resolve(receiver, scope)
    libraries = subject.model.libraries
    return isinstance(root, External) and libraries.is_missing(root.dotted.partition(".")[0])


def on_thing(subject: Subject, thing: Thing) -> Verdict | None:
    """None where the thing turns out to say nothing."""
    match thing:
        case ModuleRef():
            found = subject.model.resolver.member(thing, subject.name)
            return Verdict.of(subject.carries(found)) if found or subject.is_member else None
        case External():
            return (
                None
                if thing == FOREIGN and subject.is_member and is_unique(subject)
                else Verdict.NO
            )
        case Instance(cls, skip):
            return _on_class(subject, cls, skip)
    if thing.is_class:
        return _on_class(subject, thing, 0)
    if wrapper := subject.model.inference.wrapper(thing):
        return _on_class(subject, wrapper, 0)
    # Any other decorator may have made anything of a function.
    return None if decorators(thing.node) else Verdict.NO


def on_unknown(subject: Subject, scope: Scope | None, call: ast.Call | None = None) -> Verdict:
    name = subject.name
    if subject.is_global:
        is_copy = any(
            isinstance(b.value, ast.Attribute) and b.value.attr == name
            for b in subject.symbol.bindings
        )
        is_shared = (
            is_copy or subject.holders or subject.model.libraries.define(name, called=bool(call))
        )
        is_likely = not is_shared or (scope and _passes_its_module(subject, scope))
        return Verdict.MAYBE if is_likely else Verdict.UNLIKELY
    if call and not any(fits(symbol, call) for symbol in subject.symbols):
        return Verdict.YES if is_unique(subject) else Verdict.NO
    return Verdict.YES if is_unique(subject, call) else Verdict.MAYBE


def is_unique(subject: Subject, call: ast.Call | None = None) -> bool:
    """Whether no other attribute, in the project or its libraries, could be meant."""
    if any(not call or fits(Symbol(cls, subject.name), call) for cls in subject.rivals):
        return False
    return not (
        subject.is_made_up or subject.model.libraries.define(subject.name, called=bool(call))
    )


def fits(member: Symbol, call: ast.Call) -> bool:
    """Whether the call could be one of this attribute."""
    nodes = [binding.node for binding in member.bindings]
    if not nodes or not all(isinstance(n, FUNCTIONS) and not is_property(n) for n in nodes):
        return True
    return any(accepts(member.module.inner(node, member.scope), call) for node in nodes)


def _on_class(subject: Subject, cls: Scope, skip: int) -> Verdict | None:
    classes = subject.model.classes
    if found := classes.attribute(cls, subject.name, skip):
        if subject.carries(found):
            return Verdict.YES
        return (
            Verdict.MAYBE
            if subject.is_member and may_stand_for(subject, found.scope)
            else Verdict.NO
        )
    if subject.is_global:
        # Only a proxy can hand out what a module holds.
        hook = classes.attribute(cls, "__getattr__")
        is_proxy = hook and hook.body and "getattr(" in hook.module.code(hook.body.node)
        return None if is_proxy else Verdict.NO
    if skip and Symbol(cls, subject.name) in subject.symbols:
        return Verdict.YES
    # A mixin or a base uses what only its heirs have.
    inherited = (classes.attribute(heir, subject.name) for heir in classes.heirs(cls))
    if verdicts := {Verdict.of(subject.carries(found)) for found in inherited if found}:
        return Verdict.agreed(verdicts)
    foreign = classes.foreign_bases(cls)
    if any(subject.model.libraries.inherits(base, subject.name) is not False for base in foreign):
        return Verdict.NO
    return None


def may_stand_for(subject: Subject, rival: Scope) -> bool:
    """Whether a class of the subject's satisfies the protocol `rival`, or the other way round."""
    classes = subject.model.classes

    def satisfies(cls: Scope, protocol: Scope) -> bool:
        wanted = (name for name in protocol.bindings if not name.startswith("__"))
        return classes.is_protocol(protocol) and all(classes.attribute(cls, n) for n in wanted)

    return any(satisfies(s.scope, rival) or satisfies(rival, s.scope) for s in subject.symbols)


def _passes_its_module(subject: Subject, scope: Scope) -> bool:
    """Whether this file hands on, as a value, a module that has the subject."""
    resolver, module = subject.model.resolver, scope.module
    for name in module.scope.bindings:
        value = resolver.follow(Symbol(module.scope, name))
        if isinstance(value, ModuleRef) and subject.carries(resolver.member(value, subject.name)):
            chains = (module.chain(at) for at in module.text.find(name) if not module.embedded)
            for *_, parent, node in (chain for chain in chains if len(chain) > 1):
                reflective = last_name(getattr(parent, "func", None)).endswith(("attr", "object"))
                if isinstance(node, ast.Name) and not (
                    isinstance(parent, ast.Attribute) or reflective
                ):
                    return True
    return False
