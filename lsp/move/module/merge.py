"""Folding a module into one that exists."""

import ast
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

from lsp.move.module.route import Route
from lsp.move.needs import globals_used, require_room
from lsp.python.blocks import cut, header, joined, parsed, paste, reparsed
from lsp.python.exports import enlist, export_line
from lsp.python.layout import SUFFIXES, module_at
from lsp.python.module import Module
from lsp.python.nodes import ImportStatement, eager
from lsp.python.project import Project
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
        stubs = [f"{path}i" in project.tree for path in (source, target)]
        if source.endswith(".py") and stubs.count(True) == 1:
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
    if not (source.export_statements or target.export_statements):
        return Fold(source.path, target.path, doubles, None)
    own, theirs = _public(source), _public(target)
    gained = [name for name in own if name not in theirs]
    exports = gained if target.export_statements else theirs + gained
    return Fold(source.path, target.path, doubles, tuple(exports))


def _public(module: Module) -> list[str]:
    """What the module means a star import to take."""
    if statements := module.export_statements:
        if module.computes_exports:
            raise Rejected(f"{module.place(statements[0])}: list the names in __all__ first.")
        return module.listed
    is_front = "/__init__." in module.path
    return [
        name
        for name, bindings in module.scope.bindings.items()
        if name[0] != "_" and (is_front or not isinstance(bindings[0].node, ast.alias))
    ]


def folded(project: Project, fold: Fold, contents: Mapping[str, str]) -> str:
    """The target's new text. `contents` has the texts whose references were rewritten."""
    source, target = (
        reparsed(path, contents.get(path, parsed(project, path).text.content))
        for path in (fold.source, fold.target)
    )
    if not target.text.content.strip():
        return source.text.content
    imports = [s for s in header(source) if isinstance(s, ImportStatement)]
    plain = [s for s in imports if not _has_comment(source, s)]
    code = _body(source, fold, plain)
    content = paste(target, code, _first_to_need(project, target))
    content = add_imports(content, map(ast.unparse, plain))
    return content if fold.exports is None else _with_exports(fold, content)


def _has_comment(module: Module, statement: ImportStatement) -> bool:
    """Then it stays as it is written, unless Python wants it first in the file."""
    start, end = module.span(statement)
    lines = module.text.before(start) + module.code(statement) + module.text.after(end)
    return bool(re.search("[#;]", lines)) and "__future__" not in lines


def _body(source: Module, fold: Fold, hoisted: list[ImportStatement]) -> str:
    """The source less what the target's own head takes over. Its docstring becomes a comment."""
    doubles = [source.scope.bindings[name][0].statement for name in fold.doubles]
    docstring = ast.get_docstring(source.node)
    gone = [*doubles, *source.export_statements, *source.node.body[: bool(docstring)]]
    code = cut(source, [statement for statement in source.node.body if statement in gone])[0]
    for statement in hoisted:
        code = re.sub(rf"(?m)^{re.escape(source.code(statement))}.*\n?", "", code, count=1)
    comment = textwrap.indent(docstring or "", "# ", lambda _: True).replace("# \n", "#\n")
    lines = code.splitlines(keepends=True)
    marks = [line for line in lines[:2] if line.startswith("#!") or "-*- coding" in line]
    return joined(comment, "".join(lines[len(marks) :]))


def _first_to_need(project: Project, target: Module) -> ast.stmt | None:
    """Where the target imported the source, which by now reads as an import of itself."""
    body, original = target.node.body, parsed(project, target.path).text.content
    for at, statement in enumerate(body):
        for inner in eager([statement]):
            loaded = (module for module, _ in project.layout.loaded(target.path, inner))
            if module_at(target.path) in loaded and target.code(inner) not in original:
                return next(iter(body[max(at, len(header(target))) :]), None)
    return None


def _with_exports(fold: Fold, content: str) -> str:
    module, patch = reparsed(fold.target, content), Patch()
    if module.export_statements:
        enlist(patch, module, fold.exports or ())
        return patch.contents().get(module.path, content)
    after = module.node.body[len(header(module)) :]
    return paste(module, export_line(fold.exports or ()), next(iter(after), None))
