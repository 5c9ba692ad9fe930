"""Whether an identifier in code is the subject."""

import ast

from lsp.python.embedded import last_name
from lsp.python.occurrences import Occurrence
from lsp.python.scopes import Binding, Symbol
from lsp.uses.attributes import may_stand_for, on_receiver
from lsp.uses.dotted import by_qualifier
from lsp.uses.keywords import is_spread_later, on_keyword
from lsp.uses.mentions import by_context
from lsp.uses.stars import is_overridden
from lsp.uses.subject import Subject, Verdict


def in_code(subject: Subject, found: Occurrence) -> Verdict:
    resolver, node, scope = subject.model.resolver, found.node, found.scope
    match node:
        case ast.Attribute(receiver):
            call = call_of(found)
            is_example = scope.module.embedded and not subject.model.inference.of(receiver, scope)
            if is_example and (verdict := by_qualifier(subject, found)) is Verdict.YES:
                return verdict
            if subject.is_typed_key:
                return Verdict.NO
            verdict = on_receiver(subject, receiver, scope, call)
            return Verdict.UNLIKELY if verdict is Verdict.MAYBE and _is_sketch(found) else verdict
        case ast.keyword() if isinstance(found.parent, ast.Call):
            if last_name(found.parent.func) in ("dict", "update") and is_spread_later(
                subject, found
            ):
                return Verdict.MAYBE
            return on_keyword(subject, found.parent, scope)
        case ast.MatchClass(cls):
            return on_receiver(subject, cls, scope)
        case ast.alias():
            return Verdict.of(import_ends(subject, found)[not _is_source(found)])
        case ast.Import() | ast.ImportFrom() | ast.keyword():
            return Verdict.NO
    value = resolver.lookup(subject.name, scope, node if isinstance(node, ast.Name) else None)
    if (
        scope.module.embedded
        and subject.is_member
        and scope.is_class
        and not subject.carries(value)
    ):
        # An example's subclass overrides it too.
        inherited = subject.model.classes.attribute(scope, subject.name, skip=1)
        return Verdict.of(subject.carries(inherited))
    if value == Symbol(scope.module.scope, subject.name) and is_overridden(subject, found):
        return Verdict.MAYBE
    if subject.carries(value):
        return Verdict.YES
    if value:
        is_twin = subject.is_member and scope.is_class and value == Symbol(scope, subject.name)
        return Verdict.MAYBE if is_twin and may_stand_for(subject, scope) else Verdict.NO
    if not subject.is_global:
        return Verdict.NO
    if scope.module.embedded:
        return by_context(subject, found)
    # Nothing that can be read binds it: a star import from a module that computes its names.
    return Verdict.MAYBE if scope.module.scope.stars else Verdict.UNLIKELY


def call_of(found: Occurrence) -> ast.Call | None:
    parent = found.parent
    return parent if isinstance(parent, ast.Call) and parent.func is found.node else None


def import_ends(subject: Subject, found: Occurrence) -> tuple[bool, bool]:
    """Whether the subject is what `import a as b` takes, and whether it is what it binds."""
    alias, statement, scope = found.node, found.parent, found.scope
    assert isinstance(alias, ast.alias) and statement
    source = subject.model.resolver.imported(Binding(alias, statement), scope.module)
    bound = subject.model.resolver.lookup(alias.asname or alias.name, scope)
    return subject.carries(source), isinstance(bound, Symbol) and subject.carries(bound)


def _is_source(found: Occurrence) -> bool:
    assert found.module and isinstance(found.node, ast.alias)
    return found.start < found.module.span(found.node)[0] + len(found.node.name)


def _is_sketch(found: Occurrence) -> bool:
    """An example that is no doctest, whose variables often come from nowhere."""
    return found.scope.module.embedded and not found.before.lstrip().startswith((">>>", "..."))
