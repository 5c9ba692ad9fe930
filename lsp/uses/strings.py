"""Whether a word in a string literal names the subject."""

import ast
import re
from collections.abc import Iterator

from lsp.python.embedded import last_name
from lsp.python.occurrences import Occurrence
from lsp.python.scopes import Scope, Symbol
from lsp.uses.attributes import on_receiver, on_thing, on_unknown
from lsp.uses.keywords import on_keyword
from lsp.uses.mentions import TEMPLATE, by_import, by_path, by_qualifier, has_namesake
from lsp.uses.subject import Subject, Verdict

REFLECTION = (
    "getattr",
    "hasattr",
    "setattr",
    "delattr",
    "object",
    "__setattr__",
    "__getattribute__",
    "spy",
)
SELF_NAMING = (
    "TypeVar",
    "ParamSpec",
    "TypeVarTuple",
    "NewType",
    "namedtuple",
    "NamedTuple",
    "TypedDict",
    "Enum",
    "IntEnum",
    "type",
)
COMPUTED = re.compile(
    r"""\b(?:get|has|set)attr\((?:[^,()]|\([^()]*\))+,\s*+(?!["']\w+["']\s*[,)])|\b(?:globals|vars|locals)\(|__dict__|__getattr__|attrgetter|methodcaller|\.__name__ (?:[=!]=|in|not)"""
)
"""Code that turns a string which is not written in place into an attribute, or back."""
FIELD = re.compile(r"\{[\w.\[\]]*\.$")


def in_string(subject: Subject, found: Occurrence) -> Verdict:
    assert found.module and found.node
    if getattr(found.node, "value", None) == subject.name:
        return _whole(subject, found)
    if not (subject.is_global or subject.is_member):
        return (
            Verdict.of(_is_listed_parameter(subject, found)) if subject.is_parameter else Verdict.NO
        )
    if _assigned_to(found) == "__all__":
        return _exported(subject, found)
    if verdict := by_import(subject, found, found.module.code(found.node)) or by_path(
        subject, found
    ):
        return verdict
    if subject.is_member and (FIELD.search(found.before) or TEMPLATE.search(found.before)):
        return on_unknown(subject, found.scope)
    value = str(getattr(found.node, "value", ""))
    if found.qualifier and re.fullmatch(r"[\w.:]+", value):
        # It starts somewhere that cannot be seen, as in f"{PACKAGE}.scale.weigh".
        return Verdict.MAYBE if by_qualifier(subject, found) is Verdict.YES else Verdict.UNLIKELY
    if (
        subject.is_global
        and not found.qualifier
        and re.search(r"""(?:\}|%s|["'])[.:]$""", found.before)
    ):
        return _after_prefix(subject, found)
    if (
        subject.is_global
        and not found.qualifier
        and "`" in found.before[-3:]
        and ":" in found.before[-4:]
    ):
        return Verdict.of(not has_namesake(subject))
    if found.qualifier and by_qualifier(subject, found) is Verdict.YES and _is_pieced(found):
        return Verdict.MAYBE
    return Verdict.UNLIKELY


def computed_names(subject: Subject) -> Iterator[Occurrence]:
    """Strings such as `"visit_" + kind` from which the subject's name may be put together."""
    project, name = subject.model.project, subject.name
    for prefix in (name[: cut.end()] for cut in re.finditer(r"(?<=[^\W_])_(?=\w)", name)):
        piece = re.compile(rf"""["']{prefix}(?:["']\s*\+|%s["']|\{{[^{{}}]*\}}["'])""")
        for path in subject.model.layout.sources:
            if not (project.mentions(path, f'"{prefix}') or project.mentions(path, f"'{prefix}")):
                continue
            text = project.text(path)
            for match in piece.finditer(text.content) if text else ():
                if text and (module := project.module(path)):
                    chain = module.chain(match.start() + 1)
                    found = Occurrence(text, match.start(), match.end(), "string", module, chain)
                    if not found.scope.is_module and _reflects(subject, found.scope):
                        yield found


def _whole(subject: Subject, found: Occurrence) -> Verdict:
    """The string is the name and nothing else."""
    parent, scope, assigned = found.parent, found.scope, _assigned_to(found)
    if any(last_name(getattr(node, "value", None)) == "Literal" for node in found.chain[-3:-1]):
        return Verdict.NO
    if assigned == "__all__":
        return _exported(subject, found)
    if assigned in ("__slots__", "__match_args__"):
        return Verdict.of(subject.carries(subject.model.classes.attribute(scope, subject.name)))
    if isinstance(parent, ast.Call) and (verdict := _as_argument(subject, found, parent)):
        return verdict
    if isinstance(parent, ast.Subscript) and (verdict := _as_key(subject, parent.value, scope)):
        return verdict
    if subject.is_parameter:
        return _as_keyword(subject, found)
    if not (subject.is_global or subject.is_member) or assigned == subject.name:
        return Verdict.NO
    if subject.is_global and _is_lazy_export(subject, found):
        return Verdict.YES
    if isinstance(parent, ast.Dict) and (verdict := _as_keyword(subject, found)) is Verdict.YES:
        return verdict
    if isinstance(parent, ast.Compare) and (verdict := _against_name(subject, parent, scope)):
        return verdict
    if subject.is_definition and _among_siblings(subject, found):
        return Verdict.YES
    nearest = subject.model.resolver.lookup(subject.name, scope.module.scope)
    if isinstance(nearest, Symbol) and subject.is_global and not subject.carries(nearest):
        return Verdict.NO
    return Verdict.MAYBE if _may_be_looked_up(subject, found) else Verdict.UNLIKELY


def _as_argument(subject: Subject, found: Occurrence, call: ast.Call) -> Verdict | None:
    function, scope = last_name(call.func), found.scope
    index = call.args.index(found.node) if found.node in call.args else -1
    if function in REFLECTION and index == 1:
        return on_receiver(subject, call.args[0], scope)
    if function in REFLECTION and index == 0 and isinstance(call.func, ast.Attribute):
        return on_receiver(subject, call.func.value, scope)
    if function in ("attrgetter", "methodcaller") and subject.is_member:
        return on_unknown(subject, scope)
    if function in SELF_NAMING and index == 0 and _assigned_to(found) == subject.name:
        return Verdict.of(subject.carries(subject.model.resolver.lookup(subject.name, scope)))
    if function in ("usefixtures", "getfixturevalue"):
        return Verdict.of(subject.is_fixture)
    if (
        function in ("get", "pop", "setdefault")
        and index == 0
        and isinstance(call.func, ast.Attribute)
    ):
        return _as_key(subject, call.func.value, scope)
    return None


def _as_key(subject: Subject, mapping: ast.expr, scope: Scope) -> Verdict | None:
    match mapping:
        case ast.Attribute(owner, "__dict__") | ast.Call(ast.Name("vars"), [owner]):
            return on_receiver(subject, owner, scope)
        case ast.Call(ast.Name("globals")):
            value = subject.model.resolver.lookup(subject.name, scope.module.scope)
            return Verdict.of(subject.carries(value))
        case ast.Attribute(ast.Name("os"), "environ"):
            return Verdict.NO
    is_typed = subject.is_member and any(
        base.endswith("TypedDict")
        for base in subject.model.classes.foreign_bases(subject.symbol.scope)
    )
    if is_typed:
        things = subject.model.inference.of(mapping, scope) or ()
        return (
            Verdict.YES
            if {on_thing(subject, t) for t in things} == {Verdict.YES}
            else Verdict.MAYBE
        )
    return None


def _as_keyword(subject: Subject, found: Occurrence) -> Verdict:
    """The string may be the key of a `**` argument."""
    match found.chain[-4:-1]:
        case (ast.Call() as call, ast.keyword(None), ast.Dict(keys)) if found.node in keys:
            return on_keyword(subject, call, found.scope)
    if _is_listed_parameter(subject, found):
        return Verdict.YES
    calls = (node for node in ast.walk(found.scope.node) if isinstance(node, ast.Call))
    spread = (call for call in calls if any(keyword.arg is None for keyword in call.keywords))
    if any(on_keyword(subject, call, found.scope) is Verdict.YES for call in spread):
        return Verdict.MAYBE
    decorated = _decorated(found)
    is_own = decorated and Symbol(decorated, subject.name) in subject.symbols
    return Verdict.MAYBE if is_own else Verdict.UNLIKELY


def _decorated(found: Occurrence) -> Scope | None:
    """The function whose decorator holds the string."""
    for node, child in zip(found.chain, found.chain[1:], strict=False):
        if child in getattr(node, "decorator_list", ()):
            return found.scope.module.inner(node, found.scope)
    return None


def _is_listed_parameter(subject: Subject, found: Occurrence) -> bool:
    """The first argument of `pytest.mark.parametrize` lists parameters."""
    calls = (
        n for n in found.chain if isinstance(n, ast.Call) and last_name(n.func) == "parametrize"
    )
    function = _decorated(found) if any(c.args[0] in found.chain for c in calls if c.args) else None
    return function is not None and Symbol(function, subject.name) in subject.symbols


def _assigned_to(found: Occurrence) -> str:
    """The variable that the string's statement sets or extends."""
    match next((node for node in found.chain[::-1] if isinstance(node, ast.stmt)), None):
        case ast.Assign([target, *_]) | ast.AugAssign(target) | ast.AnnAssign(target):
            return last_name(target)
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("__all__")))):
            return "__all__"
    return ""


def _exported(subject: Subject, found: Occurrence) -> Verdict:
    value = subject.model.resolver.lookup(subject.name, found.scope.module.scope)
    return Verdict.of(subject.carries(value) if value else _is_lazy_export(subject, found))


def _is_lazy_export(subject: Subject, found: Occurrence) -> bool:
    """A package above the subject names it for its `__getattr__`."""
    scope = found.scope.module.scope
    return subject.is_served_by(scope.module) and not found.scope.module.embedded


def _against_name(subject: Subject, comparison: ast.Compare, scope: Scope) -> Verdict | None:
    """`weigh.__name__ == "weigh"`, or `"weigh" in dir(scale)`."""
    for side in (comparison.left, *comparison.comparators):
        match side:
            case ast.Attribute(owner, "__name__" | "__qualname__") if subject.is_definition:
                things = subject.model.inference.of(owner, scope)
                if things == {subject.symbol.body} or (not things and not has_namesake(subject)):
                    return Verdict.YES
                return None if things else Verdict.MAYBE
            case ast.Attribute(owner, "__dict__" | "__all__") | ast.Call(
                ast.Name("dir" | "vars"), [owner]
            ):
                return on_receiver(subject, owner, scope)
    return None


def _among_siblings(subject: Subject, found: Occurrence) -> bool:
    """In a collection whose other strings all name definitions that lie beside the subject."""
    items = [item for item in getattr(found.parent, "elts", ()) if item is not found.node]
    names = [getattr(item, "value", None) for item in items]
    scope = subject.symbol.scope
    named = all(isinstance(name, str) and Symbol(scope, name).body for name in names)
    return named and len(names) >= 2 and subject.is_compound and not has_namesake(subject)


def _after_prefix(subject: Subject, found: Occurrence) -> Verdict:
    """`f"{__name__}.weigh"`, or the same after any other prefix."""
    if "__name__" not in found.before + found.after:
        return Verdict.MAYBE if re.match(r"""[\w.]*["']""", found.after) else Verdict.UNLIKELY
    value = subject.model.resolver.lookup(subject.name, found.scope.module.scope)
    return Verdict.YES if subject.carries(value) else Verdict.UNLIKELY


def _is_pieced(found: Occurrence) -> bool:
    lead = found.text.content[: found.dotted[0]][-3:]
    return bool(re.search(r"""(?:\}|%s|["'])\.$""", lead))


def _may_be_looked_up(subject: Subject, found: Occurrence) -> bool:
    """Whether anything is in sight that would make an attribute of a bare string."""
    if found.scope.module.embedded:
        return False
    is_key = isinstance(found.parent, ast.Subscript) or found.node in getattr(
        found.parent, "keys", ()
    )
    if subject.is_definition and subject.is_compound and not is_key and not has_namesake(subject):
        return True
    module = found.scope.module
    if not found.scope.is_module and COMPUTED.search(module.code(found.scope.node)):
        return not is_key or subject.is_compound
    return not is_key and subject.is_reflected


def _reflects(subject: Subject, scope: Scope) -> bool:
    """Whether a function looks a computed name up on something that may have the subject."""
    for call in (node for node in ast.walk(scope.node) if isinstance(node, ast.Call)):
        if (
            last_name(call.func) == "getattr"
            and call.args[1:]
            and not isinstance(call.args[1], ast.Constant)
        ):
            things = subject.model.inference.of(call.args[0], scope)
            if things is None and sum(o.kind == "code" for o in subject.occurrences) <= len(
                subject.holders
            ):
                return True
            if any(
                on_thing(subject, thing) in (Verdict.YES, Verdict.MAYBE) for thing in things or ()
            ):
                return True
    return False
