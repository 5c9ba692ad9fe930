"""Whether a key is the subject: that of a namespace seen as a mapping, or of a `TypedDict`."""

import ast

from lsp.python.arguments import after_self
from lsp.python.infer import FOREIGN, Things, only
from lsp.python.nodes import FUNCTIONS
from lsp.python.occurrences import Occurrence
from lsp.python.scopes import Scope, Symbol
from lsp.uses.attributes import on_receiver, on_thing
from lsp.uses.subject import Answer, Subject


def in_namespace(subject: Subject, mapping: ast.expr, scope: Scope) -> Answer | None:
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
            return subject.answer(subject.lookup(scope))
    return None


def as_key(subject: Subject, mapping: ast.expr, scope: Scope) -> Answer | None:
    if answer := in_namespace(subject, mapping, scope):
        return answer
    if ast.unparse(mapping) == "os.environ":
        return Answer.NO
    things = subject.infer(mapping, scope)
    if subject.is_typed_key and things == only(FOREIGN):
        return Answer.UNLIKELY
    if subject.is_typed_key and not things and _is_plain_key_too(subject):
        return Answer.MAYBE
    is_enum = things == only(subject.symbol.scope)
    return on_receiver(subject, mapping, scope) if is_enum or subject.is_typed_key else None


def in_literal(subject: Subject, found: Occurrence) -> Answer:
    """A dict is a `TypedDict` where an annotation says so, and may be one if its keys fit."""
    keys = getattr(found.parent, "keys", ())
    names = (str(getattr(key, "value", "")) for key in keys if key)
    fits = all(subject.index.classes.attribute(subject.symbol.scope, name) for name in names)
    if found.node not in keys or not fits:
        return Answer.NO
    answers = {on_thing(subject, thing) for thing in _expected(subject, found) or ()}
    return Answer.YES if Answer.YES in answers else Answer.MAYBE


def _expected(subject: Subject, found: Occurrence) -> Things:
    """What the annotations say of the place where a literal stands."""
    inference, scope = subject.index.inference, found.scope
    match found.chain[-4:-2]:
        case (_, ast.AnnAssign(target)):
            return inference.of(target, scope)
        case (_, ast.Return()):
            return inference.returned(scope)
        case (ast.Call() as call, ast.keyword(str(name))):
            names = [Symbol(function, name) for function in _callees(subject, call, scope)]
        case (_, ast.Call(args=args) as call) if found.parent in args:
            at, callees = args.index(found.parent), _callees(subject, call, scope)
            names = [Symbol(f, name) for f in callees for name in after_self(f)[at : at + 1]]
        case _:
            return None
    return inference.value(names[0]) if names else None


def _callees(subject: Subject, call: ast.Call, scope: Scope) -> list[Scope]:
    things = subject.infer(call.func, scope) or ()
    return [t for t in things if isinstance(t, Scope) and isinstance(t.node, FUNCTIONS)]


def _is_plain_key_too(subject: Subject) -> bool:
    keys = (o for o in subject.occurrences if o.is_key)
    return any(in_literal(subject, key) is Answer.NO for key in keys)
