"""Whether a word in docs, comments or configuration is a reference to the subject.

A reference is dotted, marked up as code, or too compound to be prose. Prose stays.
"""

import ast
import re

from lsp.python.classes import enclosing_class
from lsp.python.nodes import DEFINITIONS, decorators
from lsp.python.occurrences import Occurrence
from lsp.python.scopes import Symbol
from lsp.uses.attributes import is_unique, on_unknown
from lsp.uses.dotted import by_import, by_path, by_qualifier, contexts, in_file_name
from lsp.uses.subject import Answer, Subject

KINDS = (
    "func|function|class|exc|exception|data|const|decorator|obj|any"
    "|meth|method|classmethod|staticmethod|attr|attribute|property"
)
ROLE = re.compile(
    rf"(?::(?:{KINDS}):|\{{(?:py:)?(?:{KINDS})\}})`(?:[^`<]*<)?[~!.]*$"
    rf"|\.\. +(?:py:|auto)?(?:{KINDS}):: *$|^::: *$"
)
OTHER_ROLE = re.compile(r":[\w-]+:`[^`]*$|\.\. +[\w:-]+::.*$|\.\. _[^:]*$")
FIELD_LIST = re.compile(r"[:@](?:param|type|arg|keyword|ivar|cvar|var|vartype)\b[^:]* \**$")
TYPE_NOTE = re.compile(r"# type: |:(?:rtype|type \w+): |:raises? $")
TEMPLATE = re.compile(r"(?<!\$)\{[{%][^{}]*$")
VALUE_START = re.compile(r"""(?:[:=,\[-]|^)\s*["']?$""")
VALUE_END = re.compile(r"""["']?\s*(?:[,\]}#]|$)""")
SETTINGS = (".toml", ".yaml", ".yml", ".json", ".ini", ".cfg", ".conf", ".env")
PYTHON_KIN = (".pyx", ".pxd", ".ipynb")


def in_prose(subject: Subject, found: Occurrence) -> Answer:
    if subject.is_local:
        return Answer.of(_documents(subject, found))
    role = ROLE.search(found.lead)
    if in_file_name(found) or (not role and OTHER_ROLE.search(found.lead)):
        return Answer.NO
    if found.qualifier:
        is_only = subject.is_member and (subject.is_compound or role) and is_unique(subject)
        return by_qualifier(subject, found) or Answer.of(bool(is_only))
    if _heads_entry(found) and found.kind == "docstring":
        is_see_also = subject.is_definition and not found.after.strip()
        if not is_see_also:
            return Answer.of(_documents(subject, found))
    if role or _is_marked(subject, found):
        return by_context(subject, found, role[0] if role else "")
    return Answer.NO


def in_config(subject: Subject, found: Occurrence) -> Answer:
    """Any file that is neither Python nor docs."""
    path = found.text.path
    if subject.is_local:
        return Answer.NO
    if answer := by_import(subject, found, found.text.content) or by_path(subject, found):
        return answer
    if TEMPLATE.search(found.before):
        return _in_template(subject, found)
    if path.endswith(PYTHON_KIN) and found.qualifier:
        return by_qualifier(subject, found) or on_unknown(subject, None)
    is_value = VALUE_START.search(found.before[-80:]) and VALUE_END.match(found.after)
    if not (is_value and path.endswith(SETTINGS) and subject.is_definition):
        return Answer.NO
    is_telling = subject.is_compound and not subject.has_namesake
    return Answer.MAYBE if is_telling or subject.is_reflected else Answer.UNLIKELY


def _in_template(subject: Subject, found: Occurrence) -> Answer:
    if found.before.endswith("."):
        is_home = subject.is_global and found.qualifier[-1:] == [subject.home]
        return Answer.MAYBE if is_home else on_unknown(subject, None)
    if not subject.is_global:
        return Answer.NO
    # A filter or a tag is registered under its function's name.
    is_registered = subject.symbol.body and decorators(subject.symbol.body.node)
    if is_registered and re.search(r"(?:\||\{%-?)\s*$", found.before):
        return Answer.MAYBE
    # A keyword or a key gives the template a name of its own, which stays.
    is_given = any(isinstance(o.node, ast.keyword) or o.is_key for o in subject.occurrences)
    is_telling = subject.is_compound or subject.name.isupper() or found.after.startswith("(")
    return Answer.MAYBE if is_telling and not is_given else Answer.UNLIKELY


def by_context(subject: Subject, found: Occurrence, role: str = "") -> Answer:
    """For a bare name that is known to be code. `role` is the Sphinx markup before it."""
    values = [subject.member_of(context) for context in contexts(subject, found)]
    if found.module:
        cls, nearest = enclosing_class(found.scope), subject.lookup(found.scope)
        member = subject.attribute_of(cls) if cls else None
        is_local = isinstance(nearest, Symbol) and not nearest.scope.is_module
        values[:0] = (nearest, member) if is_local or "func" in role else (member, nearest)
    if value := next(filter(None, values), None):
        return subject.answer(value)
    return _by_elimination(subject, found, role)


def _by_elimination(subject: Subject, found: Occurrence, role: str) -> Answer:
    """Nothing nearby tells. It is the subject if there is nothing else that it could be."""
    if not subject.has_namesake:
        is_plain_member = subject.is_member and not (subject.is_compound or role)
        return Answer.of(not is_plain_member or (found.after[:1] == "(" and is_unique(subject)))
    if not re.search("meth|attr" if subject.is_member else "func|class|exc|data", role):
        return Answer.NO
    if not (subject.rivals if subject.is_member else _has_global_rival(subject)):
        return Answer.YES
    # Only a leading dot makes Sphinx search other modules and classes.
    return Answer.MAYBE if role.endswith(".") else Answer.NO


def _has_global_rival(subject: Subject) -> bool:
    scopes = (o.scope for o in subject.in_code if isinstance(o.node, DEFINITIONS))
    return any(s.is_module and not (s.module.embedded or subject.is_defined_in(s)) for s in scopes)


def _is_marked(subject: Subject, found: Occurrence) -> bool:
    before, after = found.before, found.after
    is_quoted = re.search(r"`[~.@]?$", before) and re.match(r"`(?!_)|[(.]", after)
    if is_quoted or TYPE_NOTE.search(before) or re.match(r"\((?!s\))", after):
        return True
    if "_" in subject.name or (subject.is_compound and found.kind != "docs"):
        return True
    # An entry of an `autosummary` or a "See Also" list.
    is_alone = before.isspace() and not after.strip(" ,") and subject.is_definition
    above = found.text.content[max(found.start - 2000, 0) : found.start]
    return is_alone and bool(re.search("autosummary::|See Also", above))


def _heads_entry(found: Occurrence) -> bool:
    """`name : int`, `name (int): ...` or `:param name:`, in a list of parameters or fields."""
    is_first = not found.before.strip(" *-`") and re.match(r"`*( \(.*\))? ?:|\s*$", found.after)
    return bool(is_first or FIELD_LIST.search(found.before))


def _documents(subject: Subject, found: Occurrence) -> bool:
    """Whether this is in the subject's own function or class, and names it as code."""
    if not found.module or found.qualifier:
        return False
    owners = [found.scope, Symbol(found.scope, "__init__").body]
    if not any(owner and subject.is_defined_in(owner) for owner in owners):
        return False
    is_quoted = found.before.endswith(("`", "*")) and found.after.startswith(("`", "*", "="))
    return is_quoted or "_" in subject.name or (found.kind == "docstring" and _heads_entry(found))
