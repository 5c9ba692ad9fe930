"""The `signature` step: add a parameter to a function and its overrides, or remove one."""

from lsp.python.classes import makes_init
from lsp.python.nodes import decorator_names, is_property
from lsp.python.scopes import Symbol
from lsp.servers import Servers
from lsp.signature.add import Addition, add
from lsp.signature.calls import Calls, find_calls
from lsp.signature.fields import add_field
from lsp.signature.remove import remove
from lsp.text import Patch
from lsp.uses.subject import Subject
from shippies.errors import Rejected
from shippies.imports import drop_unused_imports
from shippies.plan.types import Signature
from shippies.scope import matcher
from shippies.tree import Change, Finding
from shippies.tree import File as File


async def change_signature(
    step: Signature, subject: Subject, servers: Servers, *, guess: bool
) -> Change:
    found = await find_calls(_function(subject, step), servers, guess=guess)
    patch = Patch()
    if step.add:
        addition = Addition.of(step)
        declare = add if found.subject.symbol.bindings else add_field
        declare(addition, found.subject, found.calls, patch)
        findings = _unserved(addition, found)
    else:
        findings = remove(step.remove, found.subject, found.calls, patch)
        findings += [*found.doubts, *found.values]
    project, contents = subject.index.project, patch.contents()
    for path, content in contents.items():
        if step.remove and path.endswith(".py") and (text := project.text(path)):
            contents[path] = drop_unused_imports(text.content, content, path)
    return Change(
        project.edits(contents), tuple(findings), can_guess=bool(found.doubts) and not guess
    )


def _function(subject: Subject, step: Signature) -> Subject:
    """A class stands for its `__init__`."""
    body, place = subject.symbol.body, subject.symbol.place
    if body and body.is_class and "__init__" in body.bindings:
        return Subject(subject.index, Symbol(body, "__init__"))
    if body and makes_init(body) and "dataclass" in decorator_names(body.node):
        if step.remove:
            raise Rejected(f"{place}: `remove` cannot drop a dataclass's field. Use an edit step.")
        return Subject(subject.index, Symbol(body, "__init__"))
    if not subject.functions:
        raise Rejected(f"{place}: {subject.name} is no function, nor a class with an __init__.")
    if body and is_property(body.node):
        raise Rejected(f"{place}: {subject.name} is a property, so nothing calls it.")
    return subject


def _unserved(addition: Addition, found: Calls) -> list[Finding]:
    """The unseen calls that need the new argument, or were meant to have it."""
    unseen = [*found.doubts, *found.values]
    if not addition.default:
        return unseen
    in_scope = matcher(addition.step.paths)
    return [finding for finding in unseen if addition.value and in_scope(finding.file or "")]
