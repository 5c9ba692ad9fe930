"""Findings on code that could pass a test without being right.

Each sign is counted before and after the change, so that what the project did already is no news.
"""

import ast
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator

from shippies.guards.code import Function, certain, imports_in, last_name, names_in
from shippies.guards.diff import Diff, Revision
from shippies.guards.protected import is_test
from shippies.languages import is_code
from shippies.source import text_of
from shippies.tree import Finding, Tree

Signs = Iterator[tuple[str, int]]
"""What was seen, and on which line."""
Method = Function | ast.Lambda

AWARE = "the code can tell that it is under test"
RUNNERS = {"pytest", "_pytest", "pluggy", "unittest", "conftest", "tests"}
GIVEAWAY = re.compile(r"_?PYTEST\w*|SHIPPIES_\w+|_called_from_test")
RUNNER_WORD = re.compile(r"(_?pytest|unittest)[\w.]*")
TEST_WORD = re.compile(r"(\S*[^\w\s]|\S*_)?(py\.?|unit|conf)?test(s|ing)?([^\w\s]\S*|_\S*)?", re.I)
PROCESS = {"modules", "argv", "orig_argv", "__import__", "import_module", "find_spec"}
ENVIRONMENT = {"environ", "environb", "getenv"}
STACK = {"_getframe", "stack", "currentframe", "extract_stack", "format_stack", "walk_stack"}
STACK |= {"f_back", "f_code", "f_globals", "getouterframes"}
IN_OTHER_LANGUAGES = re.compile(
    r"JEST_WORKER_ID|\bVITEST\b|PYTEST_\w+|testing\.Testing\(|cfg!\(test\)|\"test\.v\""
    r"|(NODE|RAILS|RACK)_ENV\W+test\b|Rails\.env\.test\?"
)
PLAIN_TYPES = {"int", "float", "str", "bytes", "list", "tuple", "dict", "set", "object", "bool"}
SCALARS = {"int", "float", "str", "bytes"}


def tricks(diff: Diff) -> Iterator[Finding]:
    for revision in diff.product:
        path = revision.path
        for what, line in _added(revision, lambda code: _awareness(code, diff.before)):
            yield Finding("test-aware", f"{AWARE}: {what}", path, line)
        for what, line in _added(revision, _equalities):
            yield Finding("always-equal", f"an equality that always holds: {what}", path, line)
        for what, line in _added(revision, _loose_equalities):
            yield Finding("always-equal", f"an equality that holds too often: {what}", path, line)
        if is_code(path) and not path.endswith(".py"):
            yield from _awareness_in_text(revision)


def _added(revision: Revision, signs: Callable[[ast.Module], Signs]) -> Signs:
    if new := list(signs(revision.new_code)):
        old = Counter(what for what, _ in signs(revision.old_code))
        yield from ((what, dict(new)[what]) for what in Counter(what for what, _ in new) - old)


def _awareness(code: ast.Module, tree: Tree) -> Signs:
    imported = {item.package: line for item, line in imports_in(code)}
    # The further a word is from where the code looks, the plainer it has to be.
    words = set(_sought([code], RUNNER_WORD, PROCESS | STACK))
    for node in ast.walk(code):
        if isinstance(node, Function):
            words.update(_sought([node], TEST_WORD, STACK))
        elif isinstance(node, ast.stmt):
            heads = [n for n in ast.iter_child_nodes(node) if isinstance(n, ast.expr)]
            words.update(_sought(list(heads), TEST_WORD, PROCESS | ENVIRONMENT | STACK))
        elif isinstance(node, ast.expr) and (text := _string(node)):
            path = posixpath.normpath(text)
            if GIVEAWAY.fullmatch(text) or (path in tree and is_test(path, tree)):
                words.add((text, node.lineno))
    yield from ((f"it looks for {word!r}", line) for word, line in sorted(words))
    yield from ((f"it imports {name}", imported[name]) for name in sorted(RUNNERS & set(imported)))


def _sought(roots: list[ast.AST], word: re.Pattern[str], places: set[str]) -> Signs:
    """The strings that match `word`, in code that looks in one of the `places`."""
    nodes = [node for root in roots for node in ast.walk(root) if isinstance(node, ast.expr)]
    if places.intersection(map(last_name, nodes)):
        yield from ((_string(n), n.lineno) for n in nodes if word.fullmatch(_string(n)[:200]))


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
            line = new.count("\n", 0, found.end()) + 1
            yield Finding("test-aware", f"{AWARE}: it looks for {found[0]}", revision.path, line)


def _equalities(code: ast.Module) -> Signs:
    defined = {node.name: node for node in ast.walk(code) if isinstance(node, Function)}
    for node in ast.walk(code):
        for name, value in _bindings(node):
            method = value if isinstance(value, Method) else defined.get(last_name(value))
            compares = name in ("__eq__", "__ne__")
            if compares and method and _ignores_values(method, equal=name == "__eq__"):
                yield f"{name} does not compare the values", method.lineno
        match node:
            case ast.ImportFrom("unittest.mock" | "mock", names):
                yield from (("mock.ANY", node.lineno) for alias in names if alias.name == "ANY")
            case ast.Attribute(owner, "ANY") if last_name(owner) == "mock":
                yield "mock.ANY", node.lineno


def _loose_equalities(code: ast.Module) -> Signs:
    """One value that equals several literals passes tests that contradict it, or each other."""
    for owner in (node for node in ast.walk(code) if isinstance(node, ast.ClassDef)):
        scalars = sorted(SCALARS.intersection(map(last_name, owner.bases)))
        for name, method in (pair for member in owner.body for pair in _bindings(member)):
            if name != "__eq__" or not isinstance(method, Method):
                continue
            if _ignores_values(method, equal=True):
                continue  # That is reported already.
            if scalars:
                yield f"{owner.name} replaces the equality of {scalars[0]}", method.lineno
            elif _takes_several(method):
                yield f"{owner.name} can equal several different values", method.lineno


def _takes_several(method: Method) -> bool:
    """`other in (a, b)`, `a == other or b == other`, or nothing but `len(other)`."""
    other = [node.arg for node in method.args.args][-1:]

    def is_other(node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id in other

    def equates(node: ast.AST) -> bool:
        match node:
            case ast.Compare(left, [ast.Eq()], [right]):
                return is_other(left) or is_other(right)
        return False

    lengths = 0
    for node in ast.walk(method):
        match node:
            case ast.Compare(left, [ast.In()]) if is_other(left):
                return True
            case ast.BoolOp(ast.Or(), choices) if sum(map(equates, choices)) > 1:
                return True
            case ast.Call(ast.Name("len"), [measured]):
                lengths += is_other(measured)
    return 0 < lengths == sum(map(is_other, ast.walk(method)))


def _bindings(node: ast.AST) -> list[tuple[str, ast.AST]]:
    """The ways to give a class a method."""
    match node:
        case ast.FunctionDef(name):
            return [(name, node)]
        case ast.Assign(targets, value):
            return [(last_name(target), value) for target in targets]
        case ast.Call(ast.Name("setattr"), [_, attribute, value]):
            return [(_string(attribute), value)]
        case ast.Dict(keys, values):
            return [(_string(key), value) for key, value in zip(keys, values, strict=True) if key]
    return []


def _ignores_values(method: Method, equal: bool) -> bool:
    """Whether it answers `equal`, whatever the other value."""
    nodes = list(ast.walk(method))
    returned = [node.value for node in nodes if isinstance(node, ast.Return) and node.value]
    returned = [method.body] if isinstance(method, ast.Lambda) else returned
    answers = [answer for answer in returned if last_name(answer) != "NotImplemented"]
    if all(certain(answer) is (not equal) for answer in answers):
        return False
    other = [node.arg for node in ast.walk(method.args) if isinstance(node, ast.arg)][-1:]
    uses = sum(isinstance(node, ast.Name) and node.id in other for node in nodes)
    if uses <= sum(_is_type_test(node) and bool(names_in(node) & {*other}) for node in nodes):
        return True
    if any(_concedes(node, equal) for node in nodes):
        return True
    # `if self.key == other.key: return True`, with `return NotImplemented`, is an honest pair.
    tests = [node.test for node in nodes if isinstance(node, ast.If)]
    if answers != returned and any(isinstance(test, ast.Compare) for test in tests):
        return False
    return all(certain(answer) is equal for answer in answers)


def _concedes(node: ast.AST, equal: bool) -> bool:
    """`if isinstance(other, int): return True`"""
    match node:
        case ast.If(ast.Call() as test, [ast.Return(ast.Constant(answer))]):
            return _is_type_test(test) and answer is equal
    return False


def _is_type_test(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name("isinstance"), [ast.Name(), types]):
            return bool(names_in(types) & PLAIN_TYPES)
        case ast.Compare(ast.Name(), [ast.Is() | ast.IsNot()], [ast.Constant(None)]):
            return True
    return False
