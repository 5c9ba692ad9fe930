"""Whether an identifier in code is the subject."""

import ast

from lsp.python.nodes import callee_name
from lsp.python.occurrences import Occurrence
from lsp.python.scopes import Binding, Symbol
from lsp.uses.attributes import may_stand_for, on_receiver
from lsp.uses.dotted import by_qualifier
from lsp.uses.keywords import is_spread_later, on_keyword
from lsp.uses.prose import by_context
from lsp.uses.stars import is_overridden
from lsp.uses.subject import Answer, Subject


def in_code(subject: Subject, found: Occurrence) -> Answer:
    node, scope = found.node, found.scope
    match node:
        case ast.Attribute(receiver):
            is_example = scope.module.embedded and not subject.infer(receiver, scope)
            if is_example and (answer := by_qualifier(subject, found)) is Answer.YES:
                return answer
            if subject.is_typed_key:
                return Answer.NO
            answer = on_receiver(subject, receiver, scope, found.call)
            return Answer.UNLIKELY if answer is Answer.MAYBE and _is_sketch(found) else answer
        case ast.keyword() if isinstance(found.parent, ast.Call):
            if callee_name(found.parent) in ("dict", "update") and is_spread_later(subject, found):
                return Answer.MAYBE
            return on_keyword(subject, found.parent, scope)
        case ast.MatchClass(cls):
            return on_receiver(subject, cls, scope)
        case ast.alias():
            return Answer.of(import_ends(subject, found)[not _is_source(found)])
        case ast.Import() | ast.ImportFrom() | ast.keyword():
            return Answer.NO
    return _as_variable(subject, found)


def _as_variable(subject: Subject, found: Occurrence) -> Answer:
    scope = found.scope
    value = subject.lookup(scope, found.node if isinstance(found.node, ast.Name) else None)
    in_class = subject.is_member and scope.is_class
    if in_class and scope.module.embedded and not subject.carries(value):
        # An example's subclass overrides it too.
        return subject.answer(subject.attribute_of(scope, skip=1))
    if value == Symbol(scope.module.scope, subject.name) and is_overridden(subject, found):
        return Answer.MAYBE
    if subject.carries(value):
        return Answer.YES
    if value:
        is_twin = in_class and value == Symbol(scope, subject.name)
        return Answer.MAYBE if is_twin and may_stand_for(subject, scope) else Answer.NO
    if not subject.is_global:
        return Answer.NO
    if scope.module.embedded:
        return by_context(subject, found)
    # Nothing that can be read binds it: a star import from a module that computes its names.
    return Answer.MAYBE if scope.module.scope.stars else Answer.UNLIKELY


def import_ends(subject: Subject, found: Occurrence) -> tuple[bool, bool]:
    """Whether the subject is what `import a as b` takes, and whether it is what it binds."""
    alias, statement, scope = found.node, found.parent, found.scope
    assert isinstance(alias, ast.alias) and statement
    source = subject.index.resolver.imported(Binding(alias, statement), scope.module)
    bound = subject.index.resolver.lookup(alias.asname or alias.name, scope)
    return subject.carries(source), subject.carries(bound)


def _is_source(found: Occurrence) -> bool:
    assert found.module and isinstance(found.node, ast.alias)
    return found.start < found.module.span(found.node)[0] + len(found.node.name)


def _is_sketch(found: Occurrence) -> bool:
    """An example that is no doctest, whose variables often come from nowhere."""
    return found.scope.module.embedded and not found.before.lstrip().startswith((">>>", "..."))
