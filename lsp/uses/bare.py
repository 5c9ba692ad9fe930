"""Whether a string that is the name and nothing else stands for the subject, or is data."""

import ast
import re

from lsp.python.classes import enclosing_class
from lsp.python.infer import only
from lsp.python.nodes import REFLECTION, callee_name, decorators, last_name
from lsp.python.occurrences import Occurrence
from lsp.python.scopes import Scope, Symbol
from lsp.uses.attributes import on_receiver
from lsp.uses.keys import as_key, in_literal, in_namespace
from lsp.uses.keywords import is_spread_later, on_keyword
from lsp.uses.subject import Answer, Subject
from shippies.guards.protected import is_test

SELF_NAMING = re.compile(r"TypeVar\w*|ParamSpec|NewType|[nN]amed[tT]uple|TypedDict|\w*Enum|type")
FIELD_HOOK = re.compile(r"(field_)?(validator|serializer)|validates")
COMPUTED = re.compile(
    r"""\b(?:get|has|set)attr\((?:[^,()]|\([^()]*\))+,\s*+(?!["']\w+["']\s*[,)])"""
    r"|\b(?:globals|vars|locals)\(|__dict__|__getattr__|attrgetter|methodcaller"
    r"|\.__name__ (?:[=!]=|in|not)"
)
"""Code that makes an attribute of a string which is not written in place, or the reverse."""


def bare_string(subject: Subject, found: Occurrence) -> Answer:
    assigned = found.assigned_to
    if any(last_name(getattr(node, "value", None)) == "Literal" for node in found.chain[-3:-1]):
        return Answer.NO
    if answer := _by_position(subject, found) or in_own_decorator(subject, found):
        return answer
    if assigned != subject.name and is_spread_later(subject, found):
        return Answer.MAYBE
    if subject.is_parameter:
        return Answer.UNLIKELY
    if subject.is_local or assigned == subject.name:
        return Answer.NO
    if subject.is_served_by(found.scope.module) or _among_siblings(subject, found):
        return Answer.YES
    nearest = subject.lookup(found.scope.module.scope)
    if subject.is_global and isinstance(nearest, Symbol) and not subject.carries(nearest):
        return Answer.NO
    return Answer.MAYBE if _may_be_looked_up(subject, found) else Answer.UNLIKELY


def in_own_decorator(subject: Subject, found: Occurrence) -> Answer | None:
    """A decorator names the parameters of its function by strings."""
    for node, decorator in zip(found.chain, found.chain[1:], strict=False):
        if decorator not in decorators(node):
            continue
        function = found.scope.module.inner(node, found.scope)
        if not subject.carries(Symbol(function, subject.name)) or function.is_class:
            return None
        if isinstance(decorator, ast.Call) and callee_name(decorator) == "parametrize":
            names = [*decorator.args[:1], *(k for k in decorator.keywords if k.arg == "indirect")]
            return Answer.of(any(node in found.chain for node in names))
        value = str(getattr(found.node, "value", ""))
        if value == subject.name:
            return Answer.YES
        return Answer.MAYBE if value.count(" ") < 2 else Answer.NO
    return None


def _by_position(subject: Subject, found: Occurrence) -> Answer | None:
    """Where the code around the string says what it is for."""
    match found.chain[-4:-1]:
        case (*_, ast.Call() as call):
            return _as_argument(subject, found, call)
        case (*_, ast.Subscript(mapping)):
            return as_key(subject, mapping, found.scope)
        case (*_, ast.Compare(left, _, others)):
            answers = (_compared_to(subject, side, found.scope) for side in (left, *others))
            return next(filter(None, answers), None)
        case (ast.Call() as call, ast.keyword(None), ast.Dict(keys)) if found.node in keys:
            return on_keyword(subject, call, found.scope)
        case (*_, ast.Dict()) if subject.is_typed_key:
            return in_literal(subject, found)
        case (*_, ast.Call(ast.Name("type"), [_, ast.Tuple([base, *_]), _]), ast.Dict(keys)):
            return on_receiver(subject, base, found.scope) if found.node in keys else None
        case (*_, ast.Call(args=[owner]), ast.keyword("attribute")):
            return on_receiver(subject, owner, found.scope)
    return None


def _as_argument(subject: Subject, found: Occurrence, call: ast.Call) -> Answer | None:
    function, scope, is_first = callee_name(call), found.scope, call.args[:1] == [found.node]
    receiver = call.func.value if isinstance(call.func, ast.Attribute) else None
    if REFLECTION.fullmatch(function) and call.args[1:2] == [found.node]:
        return on_receiver(subject, call.args[0], scope)
    if REFLECTION.fullmatch(function) and is_first and receiver:
        return on_receiver(subject, receiver, scope)
    if function in ("get", "pop", "setdefault") and is_first and receiver:
        return as_key(subject, receiver, scope)
    if FIELD_HOOK.fullmatch(function) and scope.is_class:
        return subject.answer(subject.attribute_of(scope))
    if SELF_NAMING.fullmatch(function) and is_first and found.assigned_to == subject.name:
        return subject.answer(subject.lookup(scope))
    if function in ("usefixtures", "getfixturevalue"):
        return Answer.of(subject.is_fixture)
    return None


def _compared_to(subject: Subject, other: ast.expr, scope: Scope) -> Answer | None:
    """`weigh.__name__ == "weigh"`, or `"weigh" in dir(scale)`."""
    match other:
        case ast.Attribute(owner, "__name__" | "__qualname__") if subject.symbol.body:
            things = subject.infer(owner, scope)
            if things:
                return Answer.YES if things == only(subject.symbol.body) else None
            return Answer.MAYBE if subject.has_namesake else Answer.YES
        case ast.Attribute(owner, "name") if subject.is_enum_member:
            is_known = subject.infer(owner, scope)
            return on_receiver(subject, owner, scope) if is_known else Answer.MAYBE
        case ast.Name() | ast.Attribute() if subject.is_typed_key:
            return as_key(subject, other, scope)
    return in_namespace(subject, other, scope)


def _among_siblings(subject: Subject, found: Occurrence) -> bool:
    """In a collection whose other strings all name what is defined beside the subject."""
    items = (item for item in getattr(found.parent, "elts", ()) if item is not found.node)
    names, scope = [str(getattr(item, "value", "")) for item in items], subject.symbol.scope
    if not (names and subject.is_compound):
        return False
    if enclosing_class(found.scope) is scope:
        return all(subject.index.classes.attribute(scope, name) for name in names)
    defined = subject.is_definition and all(Symbol(scope, name).body for name in names)
    return defined and len(names) >= 2 and not subject.has_namesake


def _may_be_looked_up(subject: Subject, found: Occurrence) -> bool:
    """Whether anything is in sight that would make an attribute of the string."""
    scope, parent = found.scope, found.parent
    is_key = isinstance(parent, ast.Subscript) or found.is_key
    if scope.module.embedded:
        return False
    # In a test, the gate shows whether the string had to change.
    is_data = is_key or isinstance(parent, ast.Return) or is_test(found.text.path)
    if subject.is_definition and subject.is_compound and not (is_data or subject.has_namesake):
        return True
    code = scope.module.text.content if scope.is_module else scope.module.code(scope.node)
    if (not scope.is_module or _is_in_sight(subject, scope)) and COMPUTED.search(code):
        return not is_key or subject.is_compound
    return not is_key and subject.is_reflected


def _is_in_sight(subject: Subject, scope: Scope) -> bool:
    """Whether a module holds the subject, or names the class or module that does."""
    return scope.module is subject.symbol.module or bool(scope.module.text.find(subject.home))
