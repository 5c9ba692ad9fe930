"""Whether `receiver.NAME` is the subject."""

import ast

from lsp.python.arguments import accepts
from lsp.python.classes import enclosing_class
from lsp.python.infer import FOREIGN, Instance, Thing
from lsp.python.layout import ModuleRef
from lsp.python.nodes import (
    FUNCTIONS,
    REFLECTION,
    callee_name,
    decorator_names,
    is_mangled,
    is_property,
)
from lsp.python.resolve import External
from lsp.python.scopes import Scope, Symbol
from lsp.uses.subject import Answer, Subject


def on_receiver(
    subject: Subject, receiver: ast.expr, scope: Scope, call: ast.Call | None = None
) -> Answer:
    """`call` is the call of the attribute, if it is called."""
    if subject.is_local:
        return Answer.NO
    if is_mangled(subject.name) and (cls := enclosing_class(scope)):
        return Answer.of(subject.is_defined_in(cls))
    things = subject.infer(receiver, scope)
    answers = {answer for thing in things or () if (answer := on_thing(subject, thing))}
    if answers:
        return Answer.agreed(answers)
    answer = on_unknown(subject, scope, call)
    is_blind = answer is Answer.YES and _is_from_missing_library(subject, receiver, scope)
    return Answer.MAYBE if is_blind else answer


def _is_from_missing_library(subject: Subject, receiver: ast.expr, scope: Scope) -> bool:
    """A library that is not installed may have an attribute of any name."""
    while isinstance(receiver, ast.Attribute | ast.Call):
        receiver = receiver.value if isinstance(receiver, ast.Attribute) else receiver.func
    root = subject.index.resolver.resolve(receiver, scope)
    libraries = subject.index.libraries
    return isinstance(root, External) and libraries.is_missing(root.dotted.partition(".")[0])


def on_thing(subject: Subject, thing: Thing) -> Answer | None:
    """None where the thing turns out to say nothing."""
    match thing:
        case ModuleRef():
            found = subject.member_of(thing)
            return subject.answer(found) if found or subject.is_member else None
        case External():
            may_be_ours = thing == FOREIGN and subject.is_member and is_unique(subject)
            return None if may_be_ours else Answer.NO
        case Instance(cls, skip):
            return _on_class(subject, cls, skip)
    if thing.is_class:
        return _on_class(subject, thing, 0)
    if wrapper := subject.index.inference.wrapper(thing):
        return _on_class(subject, wrapper, 0)
    # Any other decorator may have made anything of a function.
    return None if decorator_names(thing.node) else Answer.NO


def on_unknown(subject: Subject, scope: Scope | None, call: ast.Call | None = None) -> Answer:
    name, libraries = subject.name, subject.index.libraries
    if subject.is_global:
        is_copy = any(getattr(b.value, "attr", "") == name for b in subject.symbol.bindings)
        is_shared = is_copy or subject.holders or libraries.define(name, called=bool(call))
        is_likely = not is_shared or (scope and _passes_its_module(subject, scope))
        return Answer.MAYBE if is_likely else Answer.UNLIKELY
    if call and not any(fits(symbol, call) for symbol in subject.symbols):
        return Answer.YES if is_unique(subject) else Answer.NO
    return Answer.YES if is_unique(subject, call) else Answer.MAYBE


def is_unique(subject: Subject, call: ast.Call | None = None) -> bool:
    """Whether no other attribute, in the project or its libraries, could be meant."""
    if any(not call or fits(Symbol(cls, subject.name), call) for cls in subject.rivals):
        return False
    libraries = subject.index.libraries
    return not (subject.is_made_up or libraries.define(subject.name, called=bool(call)))


def fits(member: Symbol, call: ast.Call) -> bool:
    """Whether the call could be one of this attribute."""
    nodes = [binding.node for binding in member.bindings]
    if not nodes or not all(isinstance(n, FUNCTIONS) and not is_property(n) for n in nodes):
        return True
    return any(accepts(member.module.inner(node, member.scope), call) for node in nodes)


def _on_class(subject: Subject, cls: Scope, skip: int) -> Answer | None:
    classes = subject.index.classes
    if found := subject.attribute_of(cls, skip):
        if subject.carries(found):
            return Answer.YES
        is_linked = subject.is_member and may_stand_for(subject, found.scope)
        return Answer.MAYBE if is_linked else Answer.NO
    if subject.is_global:
        # Only a proxy can hand out what a module holds.
        hook = classes.attribute(cls, "__getattr__")
        is_proxy = hook and hook.body and "getattr(" in hook.module.code(hook.body.node)
        return None if is_proxy else Answer.NO
    if skip and subject.is_defined_in(cls):
        return Answer.YES
    # A mixin or a base uses what only its heirs have.
    inherited = (subject.attribute_of(heir) for heir in classes.heirs(cls))
    if answers := {subject.answer(found) for found in inherited if found}:
        return Answer.agreed(answers)
    foreign = classes.foreign_bases(cls)
    if any(subject.index.libraries.inherits(base, subject.name) is not False for base in foreign):
        return Answer.NO
    return None


def may_stand_for(subject: Subject, rival: Scope) -> bool:
    """Whether a class of the subject's satisfies the protocol `rival`, or the other way round."""
    classes = subject.index.classes

    def satisfies(cls: Scope, protocol: Scope) -> bool:
        wanted = (name for name in protocol.bindings if not name.startswith("__"))
        return classes.is_protocol(protocol) and all(classes.attribute(cls, n) for n in wanted)

    return any(satisfies(s.scope, rival) or satisfies(rival, s.scope) for s in subject.symbols)


def _passes_its_module(subject: Subject, scope: Scope) -> bool:
    """Whether this file hands on, as a value, a module that has the subject."""
    resolver, module = subject.index.resolver, scope.module
    for name in module.scope.bindings:
        value = resolver.follow(Symbol(module.scope, name))
        if isinstance(value, ModuleRef) and subject.carries(subject.member_of(value)):
            chains = (module.chain(at) for at in module.text.find(name) if not module.embedded)
            for *_, parent, node in (chain for chain in chains if len(chain) > 1):
                is_read = isinstance(parent, ast.Attribute) or REFLECTION.match(callee_name(parent))
                if isinstance(node, ast.Name) and not is_read:
                    return True
    return False
