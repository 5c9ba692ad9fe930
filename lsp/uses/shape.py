"""What an untyped receiver can be, going by the other attributes that are read from it."""

import ast
import re
from collections.abc import Iterator

from lsp.python.nodes import COMPREHENSIONS, DEFINITIONS, head_of
from lsp.python.occurrences import Occurrence
from lsp.python.scopes import Scope
from lsp.uses.attributes import may_stand_for
from lsp.uses.subject import Answer, Subject

BLOCKS = ("body", "orelse", "finalbody")
BRANCHING = (ast.IfExp, ast.BoolOp, ast.Lambda, *COMPREHENSIONS)
GUARD = re.compile(r"isinstance|hasattr|type\(|\.is_|\.kind|\.type")


def by_shape(subject: Subject, found: Occurrence) -> Answer:
    """`item.rate()` beside `item.beats` is not a call on a class that has no `beats`."""
    others = {name for name in _read_beside(subject, found) if not name.startswith("__")}
    others.discard(subject.name)
    if not others:
        return Answer.MAYBE
    classes, libraries = subject.index.classes, subject.index.libraries
    family = sorted((s.scope for s in subject.symbols), key=lambda cls: len(classes.line(cls)))
    ours = any(_may_have(subject, cls, others) for cls in family)
    rivals = [cls for cls in subject.rivals if _may_have(subject, cls, others)]
    if any(may_stand_for(subject, cls) for cls in rivals):
        return Answer.MAYBE
    is_foreign = all(libraries.define(n, called=False) for n in (subject.name, *sorted(others)))
    theirs = bool(rivals or is_foreign or subject.is_made_up)
    return Answer.MAYBE if ours == theirs else Answer.of(ours)


def _may_have(subject: Subject, cls: Scope, names: set[str]) -> bool:
    classes, libraries = subject.index.classes, subject.index.libraries
    bases = classes.foreign_bases(cls)
    if "?" in bases or classes.attribute(cls, "__getattr__"):
        return True
    return all(
        classes.attribute(cls, name)
        or any(libraries.inherits(base, name) is not False for base in bases)
        or classes.some_heir_has(cls, name)
        for name in sorted(names)
    )


def _read_beside(subject: Subject, found: Occurrence) -> Iterator[str]:
    """The attributes that are read from the same receiver whenever this use is reached."""
    assert isinstance(found.node, ast.Attribute)
    receiver, root = found.node.value, head_of(found.node)
    if not isinstance(root, ast.Name):
        return
    variable = subject.index.resolver.lookup(root.id, found.scope)
    if len(getattr(variable, "bindings", ())) != 1:
        return
    wanted = ast.dump(receiver)
    for node in (node for part in _reached(found) for node in _unconditional(part, found)):
        match node:
            case ast.Attribute(owner, name, ast.Load()) if ast.dump(owner) == wanted:
                yield name


def _reached(found: Occurrence) -> Iterator[ast.AST]:
    """The statements of its function that lead to the use, and those straight after it."""
    is_innermost = True
    for node, child in zip(found.chain[-2::-1], found.chain[::-1], strict=False):
        for block in (getattr(node, name, None) for name in BLOCKS):
            if isinstance(block, list) and child in block:
                yield from block[: block.index(child) + 1]
                for later in block[block.index(child) + 1 :] if is_innermost else ():
                    if hasattr(child, "body") or hasattr(later, "body"):
                        break
                    yield later
                is_innermost = False
        if isinstance(node, DEFINITIONS):
            return


def _unconditional(node: ast.AST, found: Occurrence) -> Iterator[ast.AST]:
    """The parts of a statement that are evaluated with the use, or before it for certain."""
    yield node
    children = [c for c in ast.iter_child_nodes(node) if not isinstance(c, ast.stmt)]
    if isinstance(node, BRANCHING):
        first = children[:1] if isinstance(node, ast.IfExp) else getattr(node, "values", [])[:1]
        is_chain = isinstance(node, ast.BoolOp) and not GUARD.search(found.scope.module.code(node))
        children = [c for c in children if c in first or c in found.chain or is_chain]
    for child in children:
        yield from _unconditional(child, found)
