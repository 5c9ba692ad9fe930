"""Names that are put together at run time, as in `getattr(self, "visit_" + kind)`."""

import ast
import re
from collections.abc import Iterator

from lsp.python.nodes import last_name
from lsp.python.occurrences import Occurrence
from lsp.python.project import Project
from lsp.python.scopes import Scope
from lsp.uses.attributes import on_thing
from lsp.uses.subject import Answer, Subject


def computed_names(subject: Subject) -> Iterator[Occurrence]:
    """The strings from which the subject's own name may be made."""
    for cut in re.finditer(r"(?<=[^\W_])_(?=\w)", subject.name):
        pieces = _pieces(subject.index.project, subject.name[: cut.end()])
        yield from (piece for piece in pieces if _reflects(subject, piece.scope))


def named_after(subject: Subject, new: str) -> dict[str, str]:
    """The methods that are found by a class's `__name__`, each with its new name."""
    project, body, renames = subject.index.project, subject.symbol.body, {}
    spellings = {spell(subject.name): spell(new) for spell in (str.lower, str)}
    for old, spelled in spellings.items() if body and body.is_class else ():
        method = re.compile(rb"def (\w+_)%s\(" % re.escape(old.encode()))
        paths = [path for path in project.code if project.mentions(path, f"_{old}(")]
        for prefix in {found.decode() for p in paths for found in method.findall(project.data[p])}:
            scopes = (piece.scope for piece in _pieces(project, prefix))
            if any("__name__" in scope.module.code(scope.node) for scope in scopes):
                renames[prefix + old] = prefix + spelled
    return renames


def _pieces(project: Project, prefix: str) -> Iterator[Occurrence]:
    """Each string in a function that is `prefix` and then something computed."""
    piece = rf"""{prefix}(?<=["']{prefix})(?:["']\s*\+|%s["']|\{{[^{{}}]*\}}["'])"""
    in_bytes = re.compile(piece.encode())
    paths = (path for path in project.reflecting if in_bytes.search(project.data[path]))
    for module in filter(None, map(project.module, paths)):
        for match in re.finditer(piece, module.text.content):
            found = Occurrence(
                module.text, *match.span(), "string", module, module.chain(match.start())
            )
            yield from [] if found.scope.is_module else [found]


def _reflects(subject: Subject, function: Scope) -> bool:
    """Whether a function looks a computed name up on something that may have the subject."""
    is_uncalled = len(subject.in_code) <= len(subject.holders)
    for node in ast.walk(function.node):
        match node:
            case ast.Call(callee, [owner, name, *_]) if last_name(callee) == "getattr":
                if isinstance(name, ast.Constant):
                    continue
                things = subject.infer(owner, function)
                answers = {on_thing(subject, thing) for thing in things or ()}
                if answers & {Answer.YES, Answer.MAYBE} or (is_uncalled and not things):
                    return True
    return False
