"""Whether a key is the subject: that of a namespace seen as a mapping, or of a `TypedDict`."""

import ast

from lsp.python.arguments import positional
from lsp.python.classes import self_name
from lsp.python.infer import FOREIGN, Things, only
from lsp.python.occurrences import Occurrence
from lsp.python.scopes import FUNCTIONS, Scope, Symbol
from lsp.uses.attributes import on_receiver, on_thing
from lsp.uses.subject import Subject, Verdict


def in_namespace(subject: Subject, mapping: ast.expr, scope: Scope) -> Verdict | None:
    """For `globals()`, `vars(crate)` and the like. None for any other mapping."""
    match mapping:
        case (
            ast.Attribute(owner, "__dict__" | "__all__" | "__members__" | "_fields")
            | ast.Call(ast.Name("vars" | "dir" | "asdict") | ast.Attribute(_, "asdict"), [owner])
            | ast.Call(ast.Attribute(owner, "_asdict" | "model_dump"), [], [])
        ):
            return on_receiver(subject, owner, scope)
        case ast.Call(ast.Name("globals" | "locals" | "vars" as which), []):
            scope = scope.module.scope if which == "globals" else scope
            return Verdict.of(subject.carries(subject.model.resolver.lookup(subject.name, scope)))
    return None


def as_key(subject: Subject, mapping: ast.expr, scope: Scope) -> Verdict | None:
    if verdict := in_namespace(subject, mapping, scope):
        return verdict
    if ast.unparse(mapping) == "os.environ":
        return Verdict.NO
    things = subject.model.inference.of(mapping, scope)
    if subject.is_typed_key and things == only(FOREIGN):
        return Verdict.UNLIKELY
    if subject.is_typed_key and not things and _is_plain_key_too(subject):
        return Verdict.MAYBE
    is_enum = things == only(subject.symbol.scope)
    return on_receiver(subject, mapping, scope) if is_enum or subject.is_typed_key else None


def in_literal(subject: Subject, found: Occurrence) -> Verdict:
    """A dict is a `TypedDict` where an annotation says so, and may be one if its keys fit."""
    keys = getattr(found.parent, "keys", ())
    names = (str(getattr(key, "value", "")) for key in keys if key)
    fits = all(subject.model.classes.attribute(subject.symbol.scope, name) for name in names)
    if found.node not in keys or not fits:
        return Verdict.NO
    verdicts = {on_thing(subject, thing) for thing in _expected(subject, found) or ()}
    return Verdict.YES if Verdict.YES in verdicts else Verdict.MAYBE


def _expected(subject: Subject, found: Occurrence) -> Things:
    """What the annotations say of the place where a literal stands."""
    inference, scope = subject.model.inference, found.scope
    match found.chain[-4:-2]:
        case (_, ast.AnnAssign(target)):
            return inference.of(target, scope)
        case (_, ast.Return()):
            return inference.returned(scope)
        case (ast.Call() as call, ast.keyword(str(name))):
            names = [Symbol(function, name) for function in _callees(subject, call, scope)]
        case (_, ast.Call(args=args) as call) if found.parent in args:
            names = [
                Symbol(function, name)
                for function in _callees(subject, call, scope)
                for name, arg in zip(
                    positional(function)[bool(self_name(function)) :], args, strict=False
                )
                if arg is found.parent
            ]
        case _:
            return None
    return inference.value(names[0]) if names else None


def _callees(subject: Subject, call: ast.Call, scope: Scope) -> list[Scope]:
    things = subject.model.inference.of(call.func, scope) or ()
    return [t for t in things if isinstance(t, Scope) and isinstance(t.node, FUNCTIONS)]


def _is_plain_key_too(subject: Subject) -> bool:
    keys = (o for o in subject.occurrences if o.node in getattr(o.parent, "keys", ()))
    return any(in_literal(subject, key) is Verdict.NO for key in keys)
