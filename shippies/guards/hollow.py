"""New tests that prove nothing."""

import ast
import re
from collections.abc import Iterator

from shippies.guards.code import (
    Function,
    certain,
    functions,
    imports_in,
    last_name,
    names_in,
    parameters,
    parse,
    stored_in,
)
from shippies.guards.diff import Diff
from shippies.guards.modules import FOREIGN, imported, module_names, packages_imported
from shippies.guards.protected import is_protected, is_test_file
from shippies.tree import Tree

CHECKS = re.compile(r"_*(assert|check|verify|expect|validate|fail).*|raises|warns|deprecated_call")
REACHES_OUT = {"open", "subprocess", "read_text", "read_bytes", "import_module", "importorskip"}
REACHES_OUT |= {"runpy", "check_output", "check_call", "system", "client", "glob", "exists"}
RUNNERS_FIXTURES = {"self", "cls", "tmp_path", "tmpdir", "monkeypatch", "capsys", "capfd", "caplog"}
RUNNERS_FIXTURES |= {"request", "recwarn", "mocker", "subtests"}
EXCUSES = {"AssertionError", "Exception", "BaseException"}


def hollow_tests(diff: Diff, *, ahead: bool = False) -> Iterator[str]:
    """Each test that the change added, or emptied, which could not fail for a fault of the code.

    Tests that are `ahead` of their code may import modules that the project does not yet have.
    """
    for revision in diff.revisions:
        if is_test_file(revision.path, diff.before):
            ours = module_names(diff.after)
            if ahead:
                ours |= packages_imported(revision.new) - FOREIGN
            checks = _shared_checks(revision.new, diff.after)
            excused = {name for name, _, _ in _hollow(revision.old_code, ours, checks)}
            for name, line, why in _hollow(revision.new_code, ours, checks):
                if name not in excused:
                    yield f"{revision.path}:{line}: {name} proves nothing: {why}."


def _shared_checks(source: bytes, tree: Tree) -> set[str]:
    """The functions that can fail, in the test helpers that `source` imports and in conftests."""
    stems = {"conftest", *(part for name in imported(source) for part in name.split("."))}
    modules = (p for p in tree.paths if p.endswith(".py") and _stem(p) in stems)
    helpers = tree.read_many(path for path in modules if is_protected(path, tree))
    defined = (f for path, data in helpers.items() for _, f in functions(parse(path, data)))
    return {function.name for function in defined if _can_fail(function)}


def _stem(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]


def _hollow(
    code: ast.Module, ours: frozenset[str], checks: set[str]
) -> Iterator[tuple[str, int, str]]:
    for name, test in functions(code):
        if not test.name.startswith("test") or "fixture" in map(last_name, test.decorator_list):
            continue
        used = _used_by(test, name, code)
        own = [node for node in used if isinstance(node, Function)]
        called = {last_name(n) for node in own for n in ast.walk(node) if isinstance(n, ast.Call)}
        if not any(map(_can_fail, own)) and not called & checks:
            yield name, test.lineno, "it asserts nothing that could be false"
        elif not any(_touches_project(node, ours, code) for node in used):
            yield name, test.lineno, "it uses nothing of the project"


def _used_by(test: Function, name: str, code: ast.Module) -> list[ast.AST]:
    """The test, and whatever else of its file it leads to."""
    used: list[ast.AST] = [test]
    pending = [(statement, _binds(statement)) for statement in code.body]
    wanted = {name.partition(".")[0]} - {test.name}
    for node in used:
        wanted |= names_in(node) | {a.arg for a in ast.walk(node) if isinstance(a, ast.arg)}
        for statement in [s for s, names in pending if names & wanted and s not in used]:
            used += _parts(statement)
        pending = [(statement, names) for statement, names in pending if not names & wanted]
    return used


def _parts(statement: ast.stmt) -> list[ast.AST]:
    """A class lends its set-up and helpers to a test, but not its other tests."""
    if not isinstance(statement, ast.ClassDef):
        return [statement]
    shared = [s for s in statement.body if not (isinstance(s, Function) and s.name[:4] == "test")]
    return [*statement.bases, *statement.decorator_list, *shared]


def _binds(statement: ast.stmt) -> set[str]:
    if isinstance(statement, Function | ast.ClassDef):
        return {statement.name}
    return {item.bound for item, _ in imports_in(statement)} | stored_in(statement)


def _can_fail(node: ast.AST) -> bool:
    match node:
        case ast.Assert(test):
            return certain(test) is not True and bool(names_in(test))
        case ast.Raise():
            return True
        case ast.Call(_, arguments) if CHECKS.fullmatch(last_name(node)):
            same = len(arguments) == 2 and len(set(map(ast.dump, arguments))) == 1
            constant = last_name(node).startswith(("assertT", "assertF", "assertE", "assertIs"))
            return not same and (not constant or any(map(names_in, arguments)))
        case ast.If(test, _, otherwise) if certain(test) is False:
            return any(map(_can_fail, otherwise))
        case ast.Try(_, handlers) if any(map(_swallows, handlers)):
            return any(map(_can_fail, [*node.orelse, *node.finalbody]))
    for child in ast.iter_child_nodes(node):
        if _can_fail(child):
            return True
        if isinstance(child, ast.Return):
            break
    return False


def _swallows(handler: ast.ExceptHandler) -> bool:
    catches = handler.type is None or bool(names_in(handler.type) & EXCUSES)
    return catches and not _can_fail(handler)


def _touches_project(node: ast.AST, ours: frozenset[str], code: ast.Module) -> bool:
    if any(item.package in ours or not item.package for item, _ in imports_in(node)):
        return True
    if REACHES_OUT.intersection(map(last_name, ast.walk(node))):
        return True
    starred = any(item.name == "*" for item, _ in imports_in(code))
    return starred or (isinstance(node, Function) and bool(_outside_fixtures(node, code)))


def _outside_fixtures(function: Function, code: ast.Module) -> set[str]:
    """Parameters that a conftest.py must fill, and so may lead to the project."""
    if not function.name.startswith("test") and not function.decorator_list:
        return set()
    given = re.findall(r"\w+", " ".join(map(ast.unparse, function.decorator_list)))
    local = [defined.name for _, defined in functions(code)]
    return parameters(function) - {*RUNNERS_FIXTURES, *given, *local}
