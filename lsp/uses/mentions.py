"""Whether a word in docs, comments or configuration is a reference to the subject.

A reference is dotted, marked up as code, or too compound to be prose. Prose stays.
"""

import ast
import re

from lsp.python.classes import enclosing_class
from lsp.python.layout import ModuleRef
from lsp.python.occurrences import Occurrence
from lsp.python.resolve import External, Value
from lsp.python.scopes import DEFINITIONS, Symbol
from lsp.uses.attributes import is_unique, on_unknown
from lsp.uses.subject import Subject, Verdict

KINDS = "func|function|class|meth|method|classmethod|staticmethod|attr|attribute|property|data|const|exc|exception|obj|decorator|any"
ROLE = re.compile(
    rf"(?::(?:{KINDS}):|\{{(?:py:)?(?:{KINDS})\}})`(?:[^`<]*<)?[~!.]*$|\.\. +(?:py:|auto)?(?:{KINDS}):: *$|^::: *$"
)
OTHER_ROLE = re.compile(r":[\w-]+:`[^`]*$|\.\. +[\w:-]+::.*$|\.\. _[^:]*$")
MODULE = re.compile(r"(?:\.\. +(?:py:)?(?:current|auto)?module::|\{currentmodule\}) *([\w.]+)")
CLASS = re.compile(r"\.\. +(?:py:|auto)?(?:class|exception):: *([\w.]+)")
PARAMETER_DOC = re.compile(r"[:@](?:param|type|arg|keyword|ivar|cvar|var|vartype)\b[^:]* \**$")
TEMPLATE = re.compile(r"\{[{%][^{}]*\.$")
SETTINGS = (".toml", ".yaml", ".yml", ".json", ".ini", ".cfg", ".conf", ".env")
PYTHON_KIN = (".pyx", ".pxd", ".ipynb")


def in_prose(subject: Subject, found: Occurrence) -> Verdict:
    if not (subject.is_global or subject.is_member):
        return Verdict.of(_documents(subject, found))
    if _in_path(found):
        return Verdict.NO
    lead = found.before[: len(found.before) - (found.start - found.dotted[0])]
    is_role = bool(ROLE.search(lead))
    if not is_role and OTHER_ROLE.search(lead):
        return Verdict.NO
    if found.qualifier:
        return by_qualifier(subject, found) or _by_elimination(subject, found, is_role)
    if PARAMETER_DOC.search(lead) or (_heads_entry(found) and found.kind == "docstring"):
        if _documents(subject, found):
            return Verdict.YES
        if not subject.is_definition or ":" in found.after[:2] or PARAMETER_DOC.search(lead):
            return Verdict.NO
    if is_role or _is_marked(subject, found):
        return by_context(subject, found, is_role)
    return Verdict.NO


def in_config(subject: Subject, found: Occurrence) -> Verdict:
    """Any file that is neither Python nor docs."""
    if not (subject.is_global or subject.is_member):
        return Verdict.NO
    if verdict := by_import(subject, found, found.text.content) or by_path(subject, found):
        return verdict
    if subject.is_member and TEMPLATE.search(found.before):
        return on_unknown(subject, None)
    if found.text.path.endswith(PYTHON_KIN) and found.qualifier:
        return by_qualifier(subject, found) or on_unknown(subject, None)
    is_value = re.search(r"""(?:[:=,\[-]|^)\s*["']?$""", found.before) and re.match(
        r"""["']?\s*(?:[,\]}#]|$)""", found.after
    )
    if is_value and found.text.path.endswith(SETTINGS) and subject.is_definition:
        return (
            Verdict.MAYBE if subject.is_compound and not has_namesake(subject) else Verdict.UNLIKELY
        )
    return Verdict.NO


def by_path(subject: Subject, found: Occurrence) -> Verdict | None:
    """For a full dotted name, as in `mock.patch` or an entry point. None if it is not one."""
    if _in_path(found):
        return Verdict.NO
    parts = [*found.qualifier, subject.name]
    values = subject.model.resolver.dotted(".".join(parts), found.text.path)
    if len(parts) < 2 or len(values) < len(parts) - 1:
        return None
    if len(values) == len(parts) and _goes_on_into_module(subject, found):
        return Verdict.NO
    return _on_owner(subject, values[len(parts) - 2])


def by_qualifier(subject: Subject, found: Occurrence) -> Verdict | None:
    """For a dotted name that may start from the names in scope, or halfway."""
    if not found.qualifier or (verdict := by_path(subject, found)):
        return verdict if found.qualifier else None
    resolver, (head, *rest) = subject.model.resolver, found.qualifier
    starts = [resolver.lookup(head, found.scope)] if found.module else []
    starts += [resolver.member(context, head) for context in _contexts(subject, found)]
    starts.append(resolver.conventional(head, found.text.path))
    for start in filter(None, starts):
        values = resolver.members(start, rest)
        if len(values) > len(rest) and (verdict := _on_owner(subject, values[-1])):
            return verdict
    last, written = found.qualifier[-1], ".".join(["", *found.qualifier])
    for symbol in subject.symbols:
        module = subject.model.layout.name(symbol.module.path)
        if symbol.scope.names[-1:] == [last] or (
            subject.is_global and f".{module}".endswith(written)
        ):
            return Verdict.YES
    return Verdict.NO if any(last == cls.names[-1] for cls in subject.rivals) else None


def by_import(subject: Subject, found: Occurrence, code: str) -> Verdict | None:
    """For Python that is quoted in a script or a string, and imports the name there."""
    name = re.escape(subject.name)
    if found.qualifier or not subject.is_global:
        return None
    for source in re.findall(rf"from ([\w.]+) import \(?[\w\s,]*?\b{name}\b", code):
        values = subject.model.resolver.dotted(f"{source}.{subject.name}", found.text.path)
        is_code = re.search(r"import \(?[\w ,]*$|@$", found.before) or found.after[:1] in "(.),"
        if values and is_code:
            return Verdict.of(subject.carries(values[-1]))
    return None


def by_context(subject: Subject, found: Occurrence, is_role: bool = False) -> Verdict:
    """For a bare name that is known to be code."""
    model, name = subject.model, subject.name
    if found.module:
        cls = enclosing_class(found.scope)
        nearest = model.resolver.lookup(name, found.scope)
        member = model.classes.attribute(cls, name) if cls else None
        is_local = isinstance(nearest, Symbol) and not nearest.scope.is_module
        order = (
            (nearest, member) if is_local or ":func:" in found.before[-9:] else (member, nearest)
        )
        if value := next(filter(None, order), None):
            return Verdict.of(subject.carries(value))
    for context in _contexts(subject, found):
        if value := model.resolver.member(context, name):
            return Verdict.of(subject.carries(value))
    return _by_elimination(subject, found, is_role)


def has_namesake(subject: Subject) -> bool:
    """Whether the project defines or imports something else under this name."""
    for found in subject.occurrences:
        if found.kind != "code" or found.scope.module.embedded:
            continue
        node = found.node
        if isinstance(node, ast.ImportFrom) and not subject.is_member:
            continue
        is_stored = isinstance(getattr(node, "ctx", None), ast.Store) and isinstance(node, ast.Name)
        shared = found.scope.is_module or found.scope.is_class
        if isinstance(node, (ast.arg, *DEFINITIONS)) or (is_stored and shared):
            if not subject.carries(subject.model.resolver.lookup(subject.name, found.scope)):
                return True
    return False


def _by_elimination(subject: Subject, found: Occurrence, is_role: bool) -> Verdict:
    """Nothing nearby tells. It is the subject if there is nothing else that it could be."""
    if found.qualifier and subject.is_global:
        return Verdict.NO
    if is_unique(subject) if found.qualifier else not has_namesake(subject):
        plain_member = subject.is_member and not (subject.is_compound or is_role)
        return Verdict.of(not plain_member or (found.after[:1] == "(" and is_unique(subject)))
    wanted = ("meth", "attr") if subject.is_member else ("func", "class", "exc", "data")
    fits = is_role and any(kind in found.before[-16:] for kind in wanted)
    if (
        fits
        and not found.qualifier
        and not (subject.rivals if subject.is_member else _has_global_rival(subject))
    ):
        return Verdict.YES
    return Verdict.MAYBE if fits and not found.qualifier and found.kind == "docs" else Verdict.NO


def _has_global_rival(subject: Subject) -> bool:
    defined = (
        o for o in subject.occurrences if isinstance(o.node, DEFINITIONS) and o.kind == "code"
    )
    scopes = (o.scope for o in defined if o.scope.is_module and not o.scope.module.embedded)
    return any(Symbol(scope, subject.name) not in subject.symbols for scope in scopes)


def _on_owner(subject: Subject, owner: Value) -> Verdict | None:
    model = subject.model
    match model.resolver.follow(owner):
        case Symbol(body=body) as symbol:
            things = model.inference.value(symbol) or ()
            classes = (
                [body] if body and body.is_class else [getattr(t, "cls", None) for t in things]
            )
            members = (model.classes.attribute(cls, subject.name) for cls in classes if cls)
            return next((Verdict.of(subject.carries(m)) for m in members if m), None)
        case ModuleRef() as module:
            member = model.resolver.member(module, subject.name)
            return Verdict.of(subject.carries(member)) if member else None
        case External():
            return Verdict.NO
    return None


def _goes_on_into_module(subject: Subject, found: Occurrence) -> bool:
    """In `yard.stow.stow`, and in `automodule:: yard.stow`, the first `stow` is the module."""
    dotted = ".".join([*found.qualifier, subject.name])
    is_prefix = found.dotted[1] > found.end or bool(
        re.search(r"mod|from |import|-m ", found.before)
    )
    return is_prefix and subject.model.layout.find(dotted, found.text.path) is not None


def _contexts(subject: Subject, found: Occurrence) -> list[Value]:
    """The class and the module that the Sphinx directives above a place have made current."""
    if found.text.path.endswith(".py"):
        return []
    resolver, above = subject.model.resolver, found.text.content[: found.start]
    modules = [resolver.layout.find(name) for name in MODULE.findall(above)[-1:]]
    contexts: list[Value] = [module for module in modules if module]
    for dotted in CLASS.findall(above)[-1:]:
        parts = dotted.split(".")
        paths = [resolver.dotted(dotted), *(resolver.members(m, parts)[1:] for m in contexts)]
        contexts[:0] = [path[-1] for path in paths if len(path) == len(parts)][:1]
    return contexts


def _is_marked(subject: Subject, found: Occurrence) -> bool:
    before, after = found.before, found.after
    if (re.search(r"`[~.@]?$", before) and re.match(r"[`(.]", after)) or re.match(
        r"\((?!s\))", after
    ):
        return not after.startswith("`_")
    if "_" in subject.name or (subject.is_compound and found.kind != "docs"):
        return True
    # An entry of an `autosummary` or a "See Also" list.
    alone = before.isspace() and not after.strip(" ,") and subject.is_definition
    above = found.text.content[max(found.start - 2000, 0) : found.start]
    return alone and bool(re.search("autosummary::|See Also", above))


def _in_path(found: Occurrence) -> bool:
    """Part of a file name, an address or an option."""
    lead = found.text.content[max(found.dotted[0] - 2, 0) : found.dotted[0]]
    joined = re.search(r"\w[/-]$|//$|--$|\w#$", lead)
    return bool(
        joined or re.match(r"[/-]\w|\.(pyi?|rst|md|txt|html|json|toml|ya?ml)\b", found.after)
    )


def _heads_entry(found: Occurrence) -> bool:
    """`name : int` or `name (int): ...`, as in a list of parameters or attributes."""
    return not found.before.strip(" *-`") and bool(re.match(r"`*( \(.*\))? ?:|\s*$", found.after))


def _documents(subject: Subject, found: Occurrence) -> bool:
    """Whether this is the docstring of the subject's own function or class, naming it as code."""
    if found.kind == "docs" or not found.module:
        return False
    scope = found.scope
    owners = [
        scope,
        *(child for child in scope.children() if scope.is_class and child.names[-1] == "__init__"),
    ]
    if not any(Symbol(owner, subject.name) in subject.symbols for owner in owners):
        return False
    quoted = found.before.endswith(("`", "*")) and found.after.startswith(("`", "*", "="))
    entry = found.kind == "docstring" and (
        _heads_entry(found) or PARAMETER_DOC.search(found.before)
    )
    return bool(quoted or entry or ("_" in subject.name and not found.qualifier))
