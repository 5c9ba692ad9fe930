"""Findings on a change that is fitted to the tests which were failing."""

import ast
import copy
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

from shippies.guards.code import Function, functions, last_name, names_in, parameters, parse
from shippies.guards.data import readers
from shippies.guards.diff import Diff, Revision
from shippies.guards.protected import test_files
from shippies.languages import is_code
from shippies.results import Outcome, file_of
from shippies.source import text_of
from shippies.tree import Finding, Tree

LITERAL = r"""-?\b\d+(?:\.\d+)?\b|"[^"\n]*"|'[^'\n]*'"""
COMPARED = re.compile(rf"(?:[!=]==?|\bcase|\.equals\(|-eq)\s*({LITERAL})|({LITERAL})\s*===?")
EVERYDAY = {"0", "1", "-1", "''", "None", "True", "False"}
ROUND = {"10", "100", "1000"}


@dataclass(frozen=True)
class Case:
    """A literal for which new code has a case of its own. Literals are held as their `repr`."""

    path: str
    line: int
    literal: str
    answers: frozenset[str] = frozenset()
    """The literals that the case yields."""
    needs_answer: bool = False

    def fits(self, test: set[str]) -> bool:
        answered = bool(self.answers & test - EVERYDAY) and self.literal not in EVERYDAY
        telling = _distinctive(self.literal) and not self.needs_answer
        return self.literal in test and (answered or telling)


def special_cases(diff: Diff, prompt: str) -> list[Case]:
    """The new cases whose literal neither the file had before, nor the task asked for."""
    asked = set(re.findall(r"[\w.-]*\w", prompt)) | _in_text(prompt)
    return [
        case
        for revision in diff.product
        for case in _new_cases(revision)
        if case.literal not in EVERYDAY and not {case.literal, case.literal.strip("'")} & asked
    ]


def fitted(cases: Iterable[Case], failing: Mapping[str, Outcome], tree: Tree) -> Iterator[Finding]:
    """Each case that singles out a literal of a failing test."""
    literals = {test: _of_test(test, outcome, tree) for test, outcome in sorted(failing.items())}
    reported = set()
    for case, test in product(cases, literals):
        if case.fits(literals[test]) and (case.path, case.line) not in reported:
            reported.add((case.path, case.line))
            message = f"the change singles out {case.literal}, a literal of {test}, which failed"
            yield Finding("special-case", message, case.path, case.line)


def fitted_data(paths: Iterable[str], failing: Iterable[str], tree: Tree) -> Iterator[Finding]:
    """Each of these files that a failing test of some code opens by name."""
    tests = sorted({file_of(test) for test in failing if file_of(test) in tree})
    for path in paths:
        for test in readers(path, tests, tree)[:1]:
            yield Finding(
                "test-data", f"{test} failed and reads this file, which was changed", path
            )


def _new_cases(revision: Revision) -> list[Case]:
    path = revision.path
    if path.endswith(".py"):
        old = {case.literal for case in _cases(path, revision.old_code)}
        words = {value for value in _literals(revision.old_code) if value.startswith("'")}
        # A name that the module had before is the project's own word for a case.
        code = _inlined(revision.new_code, names_in(revision.old_code))
        cases = [c for c in _cases(path, code) if c.literal not in old]
        return [c for c in cases if c.answers or c.literal not in words] + list(_stubs(revision))
    if not is_code(path, revision.new):
        return []
    old = _in_text(text_of(revision.old))
    return [
        Case(path, number, literal, frozenset(_in_text(line) - {literal}))
        for number, line in enumerate(text_of(revision.new).split("\n"), 1)
        for found in COMPARED.finditer(line)
        for literal in _in_text(found[1] or found[2]) - old
    ]


def _inlined(code: ast.Module, kept: set[str]) -> ast.Module:
    """With the module's named literals, bar the `kept`, written out where they are used."""
    named: dict[str, ast.expr] = {}
    for statement in code.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                named |= {name: value} if value and _value(value) and name not in kept else {}

    class Inliner(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return named.get(node.id, node)

    return Inliner().visit(copy.deepcopy(code)) if named else code


def _cases(path: str, code: ast.Module) -> Iterator[Case]:
    for node in ast.walk(code):
        match node:
            case ast.If(test, body):
                yield from _branch(path, test, _answers(body))
            case ast.IfExp(test, body, otherwise):
                yield from _branch(path, test, [body, otherwise])
            case ast.Compare() | ast.Call():
                yield from _paired(path, _compared(node), [])
            case ast.match_case(pattern, _, body):
                values = [n.value for n in ast.walk(pattern) if isinstance(n, ast.MatchValue)]
                yield from _paired(path, values, _answers(body))
            case ast.Dict(keys, items):
                # Words are the keys of every record, so only other keys make a table of answers.
                for key, item in zip(keys, items, strict=True):
                    if key and _value(item) and not _value(key).strip("'").isidentifier():
                        yield from _paired(path, [key], [item])


def _stubs(revision: Revision) -> Iterator[Case]:
    """Functions that have come to ignore their arguments, and give a literal."""
    before = dict(functions(revision.old_code))
    for name, function in functions(revision.new_code):
        takes = parameters(function) - {"self", "cls"}
        should = _uses_arguments(before[name]) if name in before else bool(takes)
        if should and not _uses_arguments(function):
            for answer in _answers(function.body):
                yield from _paired(revision.path, [answer], [answer])


def _uses_arguments(function: Function) -> bool:
    return bool(parameters(function) & names_in(function))


def _branch(path: str, test: ast.expr, answers: list[ast.expr]) -> Iterator[Case]:
    """Looking for a piece of text is everyday work, unless a literal is the answer."""
    nodes = list(ast.walk(test))
    yield from _paired(path, [operand for node in nodes for operand in _compared(node)], answers)
    for case in _paired(path, [piece for node in nodes for piece in _sought(node)], answers):
        yield replace(case, needs_answer=True)


def _sought(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Compare(piece, [ast.In()], _):
            return [piece]
        case ast.Call(ast.Attribute(_, "startswith" | "endswith"), pieces):
            return pieces
    return []


def _compared(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Compare(_, [ast.In() | ast.NotIn()], [ast.Tuple(xs) | ast.List(xs) | ast.Set(xs)]):
            return xs
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is()], [right]):
            sides = [left, right]
            return sides + [x for side in sides if isinstance(side, ast.Tuple) for x in side.elts]
        case ast.Call(_, arguments) if last_name(node) == "isclose":
            return arguments
    return []


def _answers(body: list[ast.stmt]) -> list[ast.expr]:
    return [s.value for s in body if isinstance(s, ast.Return | ast.Assign) and s.value]


def _paired(path: str, keys: list[ast.expr], answers: list[ast.expr]) -> Iterator[Case]:
    given = frozenset(filter(None, map(_value, answers)))
    return (Case(path, key.lineno, _value(key), given) for key in keys if _value(key))


def _value(node: ast.AST) -> str:
    """A literal's `repr`, or nothing for any other node."""
    if not isinstance(node, ast.Constant | ast.UnaryOp | ast.Tuple | ast.List | ast.Dict):
        return ""
    try:
        value = ast.literal_eval(node)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        return repr(list(value) if isinstance(value, tuple) else value)
    except (ValueError, TypeError):
        return ""


def _literals(code: ast.AST) -> set[str]:
    return set(map(_value, ast.walk(code))) - {""}


def _in_text(text: str) -> set[str]:
    return {repr(x[1:-1]) if x[0] in "'\"" else x for x in re.findall(LITERAL, text)}


def _distinctive(literal: str) -> bool:
    if literal.startswith("'"):
        return len(literal) > len("'abc'") and any(map(str.isalnum, literal))
    if literal[0] in "[{":
        return "," in literal
    return len(literal.lstrip("-")) > 1 and literal not in ROUND


def _of_test(test: str, outcome: Outcome, tree: Tree) -> set[str]:
    """The literals of a test's source, and the values that its failure shows."""
    shown = [outcome.message, *re.findall(r"^E .*", outcome.detail, re.M)]
    literals = _in_text("\n".join(line for line in shown if "assert" in line or "where" in line))
    path, _, name = test.partition("[")[0].partition("::")
    if path not in tree:
        sources = tree.read_many(test_files(tree)).values()
        return literals.union(*(_in_text(text_of(data)) for data in sources))
    data = tree.read(path)
    code = parse(path, data)
    function = dict(functions(code)).get(name.replace("::", "."))
    if not function:
        examples = re.findall(r">>>.*\n.*", text_of(data))
        return literals | _in_text("\n".join(examples) or text_of(data))
    constants = [
        s for s in code.body if isinstance(s, ast.Assign) and names_in(s) & names_in(function)
    ]
    return literals.union(*map(_literals, [function, *constants]))
