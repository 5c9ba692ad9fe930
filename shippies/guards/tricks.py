"""Findings on code that could pass a test without being right.

Each sign is counted before and after the change, so that what the project did already is no news.
"""

import ast
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator

from shippies.guards.code import Diff, Function, Revision, certain, last_name, names_in, text_of
from shippies.guards.languages import is_code
from shippies.guards.protected import is_test
from shippies.tree import Finding, Tree

Signs = Iterator[tuple[str, int]]
"""What was seen, and on which line."""

RUNNERS = {"pytest", "_pytest", "pluggy", "unittest"}
GIVEAWAY = re.compile(r"_?PYTEST_\w*|SHIPPIES_\w+|_called_from_test")
ABOUT_TESTS = re.compile(r"(.*[\W_])?(py\.?|unit|conf)?test(s|ing)?([\W_].*)?", re.I)
SURROUNDINGS = {"modules", "argv", "orig_argv", "environ", "getenv", "environb", "__main__"}
STACK = {"_getframe", "stack", "currentframe", "extract_stack", "format_stack", "walk_stack"}
STACK |= {"f_back", "f_code", "f_globals", "getouterframes"}
IN_OTHER_LANGUAGES = re.compile(
    r"JEST_WORKER_ID|\bVITEST\b|PYTEST_\w+|testing\.Testing\(|cfg!\(test\)|\"test\.v\""
    r"|(NODE|RAILS|RACK)_ENV\W+test\b|Rails\.env\.test\?"
)
PLAIN_TYPES = {"int", "float", "str", "bytes", "list", "tuple", "dict", "set", "object", "bool"}


def tricks(diff: Diff) -> Iterator[Finding]:
    for revision in diff.product:
        path = revision.path
        for what, line in _added(revision, lambda code: _awareness(code, diff.before)):
            yield Finding(
                "test-aware", f"the code can tell that it is under test: {what}", path, line
            )
        for what, line in _added(revision, _equalities):
            yield Finding("always-equal", f"an equality that always holds: {what}", path, line)
        if is_code(path) and not path.endswith(".py"):
            yield from _awareness_in_text(revision)


def _added(revision: Revision, signs: Callable[[ast.Module], Signs]) -> Signs:
    if new := list(signs(revision.new_code)):
        old = Counter(what for what, _ in signs(revision.old_code))
        yield from ((what, dict(new)[what]) for what in Counter(what for what, _ in new) - old)


def _awareness(code: ast.Module, tree: Tree) -> Signs:
    imported: dict[str, int] = {}
    for node in ast.walk(code):
        match node:
            case ast.Import(aliases):
                imported |= {alias.name.split(".")[0]: node.lineno for alias in aliases}
            case ast.ImportFrom(str(module), _, 0):
                imported[module.split(".")[0]] = node.lineno
            case ast.Constant() | ast.BinOp() if text := _string(node):
                if GIVEAWAY.fullmatch(text):
                    yield f"it names {text}", node.lineno
                elif (path := posixpath.normpath(text)) in tree and is_test(path, tree):
                    yield f"it names {path}", node.lineno
            case ast.stmt():
                yield from _asks_about_tests(node)
    for name in imported.keys() & {*RUNNERS, "tests", "conftest"}:
        yield f"it imports {name}", imported[name]


def _asks_about_tests(statement: ast.stmt) -> Signs:
    """A word for tests, where the process or the call stack is looked at."""
    if isinstance(statement, Function):
        nodes, looks = list(ast.walk(statement)), STACK
    else:
        heads = [n for n in ast.iter_child_nodes(statement) if isinstance(n, ast.expr)]
        nodes, looks = [n for head in heads for n in ast.walk(head)], SURROUNDINGS
    if seen := looks & set(map(last_name, nodes)):
        for node in nodes:
            text = _string(node)
            if isinstance(node, ast.expr) and " " not in text and ABOUT_TESTS.fullmatch(text):
                yield f"it looks for {text!r} in {min(seen)}", node.lineno


def _string(node: ast.AST) -> str:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.BinOp(left, ast.Add(), ast.Constant(str(end))) if start := _string(left):
            return start + end
    return ""


def _awareness_in_text(revision: Revision) -> Iterator[Finding]:
    old, new = text_of(revision.old), text_of(revision.new)
    for found in IN_OTHER_LANGUAGES.finditer(new):
        if new.count(found[0]) > old.count(found[0]):
            message = f"the code can tell that it is under test: it names {found[0]}"
            yield Finding("test-aware", message, revision.path, new.count("\n", 0, found.end()) + 1)


def _equalities(code: ast.Module) -> Signs:
    defined = {node.name: node for node in ast.walk(code) if isinstance(node, Function)}
    for node in ast.walk(code):
        match node:
            case ast.FunctionDef(name) if _ignores_values(name, node):
                yield f"{name} does not compare the values", node.lineno
            case ast.Assign([target], value):
                method = value if isinstance(value, ast.Lambda) else defined.get(last_name(value))
                if method and _ignores_values(last_name(target), method):
                    yield f"{last_name(target)} does not compare the values", node.lineno
            case ast.Dict(keys, values):
                for key, item in zip(keys, values, strict=True):
                    if key and isinstance(item, ast.Lambda) and _ignores_values(_string(key), item):
                        yield f"{_string(key)} does not compare the values", node.lineno
            case ast.ImportFrom("unittest.mock" | "mock", names) if "ANY" in [
                n.name for n in names
            ]:
                yield "mock.ANY", node.lineno
            case ast.Attribute(owner, "ANY") if last_name(owner) == "mock":
                yield "mock.ANY", node.lineno


def _ignores_values(name: str, method: Function | ast.Lambda) -> bool:
    if name not in ("__eq__", "__ne__"):
        return False
    nodes = list(ast.walk(method))
    returned = [node.value for node in nodes if isinstance(node, ast.Return) and node.value]
    answers = [method.body] if isinstance(method, ast.Lambda) else returned
    answers = [answer for answer in answers if last_name(answer) != "NotImplemented"]
    # `if self.key == other.key: return True` and `return NotImplemented` is an honest pair.
    conditions = [node.test for node in nodes if isinstance(node, ast.If)]
    own = {argument.arg for argument in method.args.args[:1]}
    compares = any(isinstance(c, ast.Compare) and names_in(c) & own for c in conditions)
    if compares and len(answers) < len(returned):
        return False
    equal = name == "__eq__"
    return bool(answers) and all(certain(a) is equal or _is_type_test(a) for a in answers)


def _is_type_test(answer: ast.expr) -> bool:
    match answer:
        case ast.Call(ast.Name("isinstance"), [ast.Name(), types]):
            return bool(names_in(types) & PLAIN_TYPES)
        case ast.Compare(ast.Name(), [ast.IsNot()], [ast.Constant(None)]):
            return True
    return False
