"""Adding a parameter to a dataclass, whose `__init__` is made from its fields."""

import ast

from lsp.python.nodes import last_name
from lsp.python.scopes import Scope
from lsp.signature.add import Addition, pass_in_calls
from lsp.signature.calls import Call
from lsp.text import Patch
from lsp.uses.subject import Subject
from shippies.errors import Rejected

MARKS = ("ClassVar", "InitVar")
"""Annotations that make something other than a field."""


def add_field(new: Addition, subject: Subject, calls: list[Call], patch: Patch) -> None:
    """`subject` is the `__init__` that the class does not spell out."""
    cls, module = subject.symbol.scope, subject.symbol.module
    if obstacle := _in_class(subject) or _in_field(new, subject):
        raise Rejected(f"{module.place(cls.node)}: {obstacle}")
    new.require_names(subject, cls, cls.node)
    field = _fields(cls)[-1]
    margin = module.text.before(module.span(field)[0])
    if margin.strip():
        raise Rejected(f"{module.place(field)}: put this field on a line of its own first.")
    end = module.text.line_span(module.span(_with_docstring(cls, field))[1])[1]
    patch.insert(module.text, end, f"{module.text.source.newline}{margin}{new.code}")
    pass_in_calls(new, subject, calls, patch)


def _in_class(subject: Subject) -> str | None:
    cls, classes = subject.symbol.scope, subject.index.classes
    if len(classes.line(cls)) > 1 or classes.foreign_bases(cls) or classes.heirs(cls):
        return "a base or a subclass shares the order of these fields. Use an edit step."
    is_spelled_again = len(subject.symbols) > 1 or {"__slots__", "__new__"} & {*cls.bindings}
    if is_spelled_again or not _fields(cls) or "__init__" in cls.module.code(cls.node):
        return "the fields alone do not say how this class is built. Use an edit step."
    return None


def _in_field(new: Addition, subject: Subject) -> str | None:
    cls, hint = subject.symbol.scope, new.parameter.annotation
    if subject.index.classes.defines(cls, new.name):
        return f"{cls.name} already has {new.name}."
    if not hint or new.is_keyword_only or last_name(getattr(hint, "value", None)) in MARKS:
        return f"write a plain field with its type, such as '{new.name}: int = 0'."
    if isinstance(new.default, ast.List | ast.Dict | ast.Set):
        return "a field's default cannot be mutable. Use field(default_factory=...)."
    if not new.default and any(field.value for field in _fields(cls)):
        return f"{new.name} comes after a field with a default, so give it one."
    return None


def _fields(cls: Scope) -> list[ast.AnnAssign]:
    return [node for node in getattr(cls.node, "body", ()) if isinstance(node, ast.AnnAssign)]


def _with_docstring(cls: Scope, field: ast.AST) -> ast.AST:
    """The string below a field, which documents it. Or else the field."""
    match cls.statements[cls.statements.index(field) + 1 :]:
        case [ast.Expr(ast.Constant(str())) as docstring, *_]:
            return docstring
    return field
