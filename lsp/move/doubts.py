"""What a symbol's move may break without any reference showing it."""

import ast
import re
from collections.abc import Iterator, Sequence

from lsp.move.cycles import eager
from lsp.move.draft import Draft
from lsp.move.references import Reference
from lsp.move.tidy import borrowers
from lsp.move.transplant import Transplant, fills
from lsp.move.users import is_patch, retarget
from lsp.python.layout import base_of

PLAIN_DECORATORS = re.compile(
    r"\b(?:dataclass\w*|\w*cache|\w*contextmanager|overload|final|mark)\b"
)


def follow_patches(draft: Draft, transplant: Transplant) -> None:
    """A patch of a name that the moved code uses must now be made in the new module."""
    module, new = transplant.symbol.module, transplant.new
    for name in sorted(transplant.used.keys() & module.scope.bindings.keys()):
        is_shared = name in transplant.used_by_rest or name in transplant.needs.borrowed
        for reference in filter(is_patch, borrowers(draft, module, name)):
            found = reference.found
            if not is_shared:
                retarget(draft, reference, new)
            elif reference.owner_node or not re.match(r"\.\w", found.after):
                moved = f"{new.dotted}.{transplant.symbol.name}"
                draft.doubt(found, f"this patch of {name} no longer reaches {moved}")


def doubt_unseen_uses(draft: Draft, transplant: Transplant, found: Sequence[Reference]) -> None:
    symbol, new = transplant.symbol, transplant.new.dotted
    module, name = symbol.module, symbol.name
    uses = [r for r in found if draft.resolver.follow(r.value) == symbol]
    is_imported = transplant.is_left_behind or transplant.target or any(r.owner for r in uses)
    for statement in () if is_imported else transplant.statements:
        for decorator in getattr(statement, "decorator_list", ()):
            if not PLAIN_DECORATORS.search(module.code(decorator)):
                message = f"nothing imports {new}, so this decorator will no longer run"
                draft.doubt_at(module.text, module.span(decorator)[0], message)
    for filler in _fillers_left(transplant):
        message = f"this adds to {name}, but importing {new} will not run it"
        draft.doubt_at(module.text, module.span(filler)[0], message)
    if "globals" in transplant.used_by_rest and not transplant.is_left_behind:
        message = f"globals() no longer holds {name}, which is now in {new}"
        draft.doubt_at(module.text, module.text.find("globals")[0], message)
    for reference in found:
        text = reference.found.text
        is_named = isinstance(node := reference.found.node, ast.Constant) and node.value == name
        is_lazy = module.path.startswith(f"{base_of(text.path)}/") and "__getattr__" in text.content
        if is_named and is_lazy and not draft.resolver.lookup(name, reference.found.scope):
            draft.doubt(reference.found, f"this may load {name} lazily, which is now in {new}")


def _fillers_left(transplant: Transplant) -> Iterator[ast.AST]:
    """Code of the old module that fills the symbol in a loop or branch, or as `@name.register`."""
    module, name = transplant.symbol.module, transplant.symbol.name
    for statement in eager(s for s in module.node.body if s not in transplant.statements):
        decorators = getattr(statement, "decorator_list", ())
        yield from (node for node in decorators if module.code(node).startswith(f"{name}."))
        if fills(statement, name):
            yield statement
