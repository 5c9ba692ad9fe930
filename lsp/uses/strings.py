"""Whether a word inside a longer string names the subject."""

import ast
import re

from lsp.python.nodes import callee_name
from lsp.python.occurrences import Occurrence
from lsp.uses.attributes import on_unknown
from lsp.uses.bare import bare_string, in_own_decorator
from lsp.uses.dotted import by_import, by_path, by_qualifier
from lsp.uses.keys import in_namespace
from lsp.uses.subject import Answer, Subject

FIELD = re.compile(r"\{[\w.\[\]]*\.$|\{[{%][^{}]*\.$")
"""Before an attribute in a format string or a template."""
PIECED = re.compile(r"""(?:\}|%s|["'])[.:](?:\w+\.)*$""")
"""Before the end of a dotted name whose start is computed."""
MOCK_SETTING = re.compile(r"""\w?["'][\w.]*\.(?:return_value|side_effect)\b[\w.]*["']""")
TIMERS = ("timeit", "Timer", "repeat")
SPHINX_ROLE = re.compile(r":\w+:`~?$")


def in_string(subject: Subject, found: Occurrence) -> Answer:
    assert found.module and found.node
    if answer := _as_listed(subject, found):
        return answer
    if getattr(found.node, "value", None) == subject.name:
        return bare_string(subject, found)
    if answer := _as_placeholder(subject, found):
        return answer
    if subject.is_local:
        return in_own_decorator(subject, found) or Answer.NO
    code = found.module.code(found.node)
    if answer := by_import(subject, found, code) or by_path(subject, found):
        return answer
    if answer := _as_timed(subject, found):
        return answer
    if MOCK_SETTING.fullmatch(code) or (subject.is_member and FIELD.search(found.before)):
        return on_unknown(subject, found.scope)
    is_pieced = PIECED.search(found.before) and re.match(r"""[\w.]*["']""", found.after)
    if is_pieced or (found.qualifier and re.fullmatch(r"""\w?["'][\w.:]+["']""", code)):
        return _after_prefix(subject, found)
    if subject.is_global and SPHINX_ROLE.search(found.before):
        return Answer.of(not subject.has_namesake)
    return Answer.UNLIKELY


def _as_listed(subject: Subject, found: Occurrence) -> Answer | None:
    """Where a string holds nothing but names, be it one or several."""
    module = found.scope.module
    if found.assigned_to == "__all__":
        value = subject.lookup(module.scope)
        return Answer.of(subject.carries(value) if value else subject.is_served_by(module))
    if found.assigned_to in ("__slots__", "__match_args__") and found.scope.is_class:
        return subject.answer(subject.attribute_of(found.scope))
    is_getter = callee_name(found.parent) in ("attrgetter", "methodcaller")
    return on_unknown(subject, found.scope) if is_getter and not subject.is_local else None


def _as_placeholder(subject: Subject, found: Occurrence) -> Answer | None:
    """`"{NAME}".format(**locals())`, and the same with `%`, `globals()` or an object's fields."""
    if not found.before.endswith(("{", "%(")) or found.before.endswith("{{"):
        return None
    match found.chain[-3:-1]:
        case (_, ast.BinOp(_, ast.Mod(), values)):
            mappings = [values]
        case (ast.Call(args=args, keywords=keywords), ast.Attribute(_, "format" | "format_map")):
            mappings = [*args, *(keyword.value for keyword in keywords if not keyword.arg)]
        case _:
            return None
    answers = (in_namespace(subject, mapping, found.scope) for mapping in mappings)
    return next(filter(None, answers), Answer.NO)


def _as_timed(subject: Subject, found: Occurrence) -> Answer | None:
    """A statement for `timeit`, whose names come from another string or from a namespace."""
    if not found.text.find("timeit"):
        return None
    timers = [node for node in found.chain if callee_name(node) in TIMERS]
    if not (timers or found.after.startswith("(") or found.before.endswith("import ")):
        return None
    if found.before.endswith("."):
        return by_qualifier(subject, found) or on_unknown(subject, found.scope)
    if not subject.is_global:
        return None
    setup = found.scope.module.code(timers[-1]) if timers else ""
    return by_import(subject, found, setup) or Answer.MAYBE


def _after_prefix(subject: Subject, found: Occurrence) -> Answer:
    """`f"{__name__}.weigh"`, or the end of a dotted name whose start cannot be seen."""
    if found.qualifier:
        return Answer.MAYBE if by_qualifier(subject, found) is Answer.YES else Answer.UNLIKELY
    if "__name__" not in found.before + found.after:
        return Answer.MAYBE if subject.is_global else Answer.UNLIKELY
    value = subject.lookup(found.scope.module.scope)
    return Answer.YES if subject.carries(value) else Answer.UNLIKELY
