"""Folding a module into one that exists."""

import ast
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

from lsp.move.blocks import cut, header, joined, parsed, paste, reparsed
from lsp.move.cycles import eager
from lsp.move.draft import Draft, ImportStatement
from lsp.move.exports import enlist, export_statements, listed
from lsp.move.needs import globals_used, require_room
from lsp.move.route import Route
from lsp.python.layout import SUFFIXES, base_of
from lsp.python.module import Module
from lsp.python.resolve import Resolver
from lsp.python.scopes import Symbol
from lsp.text import Patch
from shippies.errors import Rejected
from shippies.imports import add_imports


@dataclass(frozen=True)
class Fold:
    source: str
    target: str
    doubles: frozenset[str]
    """What both define alike, and only one need."""
    exports: tuple[str, ...] | None
    """What `__all__` must gain. None where neither module has one."""


def plan_folds(resolver: Resolver, route: Route) -> list[Fold]:
    """A fold for each Python file that lands on another. Other files must not."""
    project, folds = resolver.project, []
    for source, target in route.files.items():
        if target not in project.tree or target in route.files:
            continue
        if source.endswith(".py") and (f"{source}i" in project.tree) != (
            f"{target}i" in project.tree
        ):
            raise Rejected(f"Only one of {source} and {target} has a stub. Give both one first.")
        if source.endswith(SUFFIXES):
            folds.append(_plan(resolver, parsed(project, source), parsed(project, target)))
        elif project.tree.file(source) != project.tree.file(target):
            raise Rejected(f"{source} would overwrite {target}. Rename one of them first.")
    return folds


def _plan(resolver: Resolver, source: Module, target: Module) -> Fold:
    incoming = dict(globals_used(resolver, source, source.node.body))
    incoming |= {name: Symbol(source.scope, name) for name in source.scope.bindings}
    incoming.pop("__all__", None)
    doubles = frozenset(require_room(resolver, source, incoming, target))
    if not (export_statements(source) or export_statements(target)):
        return Fold(source.path, target.path, doubles, None)
    own, theirs = _public(source), _public(target)
    gained = [name for name in own if name not in theirs]
    exports = gained if export_statements(target) else theirs + gained
    return Fold(source.path, target.path, doubles, tuple(exports))


def _public(module: Module) -> list[str]:
    """What the module means a star import to take."""
    if statements := export_statements(module):
        nodes = [node for statement in statements for node in ast.walk(statement)]
        if any(isinstance(node, ast.Name) and node.id != "__all__" for node in nodes):
            raise Rejected(f"{module.place(statements[0])}: list the names in __all__ first.")
        return [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
    is_front = "/__init__." in module.path
    return [
        name
        for name, bindings in module.scope.bindings.items()
        if name[0] != "_" and (is_front or not isinstance(bindings[0].node, ast.alias))
    ]


def folded(draft: Draft, fold: Fold, contents: Mapping[str, str]) -> str:
    """The target's new text. `contents` has the texts whose references were rewritten."""
    source, target = (
        reparsed(path, contents.get(path, parsed(draft.project, path).text.content))
        for path in (fold.source, fold.target)
    )
    if not target.text.content.strip():
        return source.text.content
    imports = [s for s in header(source) if isinstance(s, ImportStatement)]
    plain = [s for s in imports if not _has_comment(source, s)]
    code = _body(source, fold, plain)
    content = paste(target, code, _first_to_need(draft, target))
    content = add_imports(content, map(ast.unparse, plain))
    return content if fold.exports is None else _with_exports(fold, content)


def _has_comment(module: Module, statement: ImportStatement) -> bool:
    """Then it stays as it is written, unless Python wants it first in the file."""
    start, end = module.span(statement)
    lines = module.text.content[module.text.line_span(start)[0] : module.text.line_span(end)[1]]
    return bool(re.search("[#;]", lines)) and "__future__" not in lines


def _body(source: Module, fold: Fold, hoisted: list[ImportStatement]) -> str:
    """The source less what the target's own head takes over. Its docstring becomes a comment."""
    doubles = [source.scope.bindings[name][0].statement for name in fold.doubles]
    docstring = ast.get_docstring(source.node)
    gone = [*doubles, *export_statements(source), *source.node.body[: bool(docstring)]]
    code = cut(source, [statement for statement in source.node.body if statement in gone])[0]
    for statement in hoisted:
        code = re.sub(rf"(?m)^{re.escape(source.code(statement))}.*\n?", "", code, count=1)
    comment = textwrap.indent(docstring or "", "# ", lambda _: True).replace("# \n", "#\n")
    lines = code.splitlines(keepends=True)
    marks = [line for line in lines[:2] if line.startswith("#!") or "-*- coding" in line]
    return joined(comment, "".join(lines[len(marks) :]))


def _first_to_need(draft: Draft, target: Module) -> ast.stmt | None:
    """Where the target imported the source, which by now reads as an import of itself."""
    layout, body = draft.layout, target.node.body
    original = parsed(draft.project, target.path)
    for at, statement in enumerate(body):
        for inner in eager([statement]):
            sources = []
            if isinstance(inner, ast.Import):
                sources = [layout.find(alias.name, target.path) for alias in inner.names]
            elif isinstance(inner, ast.ImportFrom):
                owner = layout.imported(target.path, inner.level, inner.module)
                sources = [owner, *(owner and layout.child(owner, a.name) for a in inner.names)]
            is_new = isinstance(inner, ImportStatement) and (
                target.code(inner) not in original.text.content
            )
            if is_new and any(s and base_of(target.path) in s.bases for s in sources):
                return next(iter(body[max(at, len(header(target))) :]), None)
    return None


def _with_exports(fold: Fold, content: str) -> str:
    module, patch = reparsed(fold.target, content), Patch()
    if export_statements(module):
        enlist(patch, module, fold.exports or ())
        return patch.contents().get(module.text, content)
    after = module.node.body[len(header(module)) :]
    return paste(module, f"__all__ = {listed(fold.exports or ())}\n", next(iter(after), None))
