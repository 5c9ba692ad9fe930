"""Whether a word inside a longer string names the subject."""

import ast
import re

from lsp.python.embedded import last_name
from lsp.python.occurrences import Occurrence
from lsp.uses.attributes import on_unknown
from lsp.uses.bare import bare_string, in_own_decorator
from lsp.uses.dotted import by_import, by_path, by_qualifier
from lsp.uses.keys import in_namespace
from lsp.uses.subject import Subject, Verdict

FIELD = re.compile(r"\{[\w.\[\]]*\.$|\{[{%][^{}]*\.$")
"""Before an attribute in a format string or a template."""
PIECED = re.compile(r"""(?:\}|%s|["'])[.:](?:\w+\.)*$""")
"""Before the end of a dotted name whose start is computed."""
MOCK_SETTING = re.compile(r"""\w?["'][\w.]*\.(?:return_value|side_effect)\b[\w.]*["']""")
TIMERS = ("timeit", "Timer", "repeat")
SPHINX_ROLE = re.compile(r":\w+:`~?$")


def in_string(subject: Subject, found: Occurrence) -> Verdict:
    assert found.module and found.node
    if verdict := _as_listed(subject, found):
        return verdict
    if getattr(found.node, "value", None) == subject.name:
        return bare_string(subject, found)
    if verdict := _as_placeholder(subject, found):
        return verdict
    if not (subject.is_global or subject.is_member):
        return in_own_decorator(subject, found) or Verdict.NO
    code = found.module.code(found.node)
    if verdict := by_import(subject, found, code) or by_path(subject, found):
        return verdict
    if verdict := _as_timed(subject, found):
        return verdict
    if MOCK_SETTING.fullmatch(code) or (subject.is_member and FIELD.search(found.before)):
        return on_unknown(subject, found.scope)
    if PIECED.search(found.before) and re.match(r"""[\w.]*["']""", found.after):
        return _after_prefix(subject, found)
    if found.qualifier and re.fullmatch(r"""\w?["'][\w.:]+["']""", code):
        return Verdict.MAYBE if by_qualifier(subject, found) is Verdict.YES else Verdict.UNLIKELY
    if subject.is_global and SPHINX_ROLE.search(found.before):
        return Verdict.of(not subject.has_namesake)
    return Verdict.UNLIKELY


def _as_listed(subject: Subject, found: Occurrence) -> Verdict | None:
    """Where a string holds nothing but names, be it one or several."""
    model, module = subject.model, found.scope.module
    if found.assigned_to == "__all__":
        value = model.resolver.lookup(subject.name, module.scope)
        return Verdict.of(subject.carries(value) if value else subject.is_served_by(module))
    if found.assigned_to in ("__slots__", "__match_args__") and found.scope.is_class:
        return Verdict.of(subject.carries(model.classes.attribute(found.scope, subject.name)))
    is_attribute = subject.is_member or subject.is_global
    is_getter = last_name(getattr(found.parent, "func", None)) in ("attrgetter", "methodcaller")
    return on_unknown(subject, found.scope) if is_getter and is_attribute else None


def _as_placeholder(subject: Subject, found: Occurrence) -> Verdict | None:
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
    verdicts = (in_namespace(subject, mapping, found.scope) for mapping in mappings)
    return next(filter(None, verdicts), Verdict.NO)


def _as_timed(subject: Subject, found: Occurrence) -> Verdict | None:
    """A statement for `timeit`, whose names come from another string or from a namespace."""
    if not found.text.find("timeit"):
        return None
    timers = [node for node in found.chain if last_name(getattr(node, "func", None)) in TIMERS]
    if not (timers or found.after.startswith("(") or found.before.endswith("import ")):
        return None
    if found.before.endswith("."):
        return by_qualifier(subject, found) or on_unknown(subject, found.scope)
    if not subject.is_global:
        return None
    setup = found.scope.module.code(timers[-1]) if timers else ""
    return by_import(subject, found, setup) or Verdict.MAYBE


def _after_prefix(subject: Subject, found: Occurrence) -> Verdict:
    """`f"{__name__}.weigh"`, or the same after a prefix that cannot be seen."""
    if found.qualifier:
        return Verdict.MAYBE if by_qualifier(subject, found) is Verdict.YES else Verdict.UNLIKELY
    if "__name__" not in found.before + found.after:
        return Verdict.MAYBE if subject.is_global else Verdict.UNLIKELY
    value = subject.model.resolver.lookup(subject.name, found.scope.module.scope)
    return Verdict.YES if subject.carries(value) else Verdict.UNLIKELY
