"""A star import that replaces what a module bound to the name before it."""

import ast
from collections.abc import Iterator

from lsp.python.module import Module
from lsp.python.occurrences import Occurrence
from lsp.python.scopes import Symbol
from lsp.uses.subject import Subject
from shippies.tree import Finding


def overriding_stars(subject: Subject) -> Iterator[Finding]:
    """Each is a finding, since other modules may take the name from there."""
    for module in dict.fromkeys(o.scope.module for o in subject.in_code if subject.is_global):
        if star := _overriding(subject, module):
            message = f"this `import *` replaces another {subject.name}, bound above it"
            yield module.finding(star, message)


def is_overridden(subject: Subject, found: Occurrence) -> bool:
    """Whether this use of a module's own variable may run after such an import."""
    module = found.scope.module
    star = _overriding(subject, module) if subject.is_global else None
    if not (star and isinstance(found.node, ast.Name) and found.is_read):
        return False
    return not found.scope.is_module or found.start > module.span(star)[0]


def _overriding(subject: Subject, module: Module) -> ast.ImportFrom | None:
    """The last one, if only one of the two values is the subject."""
    own = Symbol(module.scope, subject.name)
    for star in module.scope.stars[::-1]:
        if not own.bindings or module.span(star) < module.span(own.bindings[-1].node):
            return None
        if value := subject.index.resolver.starred(star, module, subject.name):
            is_same = subject.index.resolver.follow(value) == subject.index.resolver.follow(own)
            return None if is_same or subject.carries(value) == subject.carries(own) else star
    return None
