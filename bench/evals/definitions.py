"""Take named definitions from a Python file, and leave the rest as it is."""

import ast
import re
from collections.abc import Sequence


def only_test(text: str, name: str) -> str:
    """The test file with its imports and fixtures, and only the test function or class named."""
    lines, module = text.splitlines(keepends=True), ast.parse(text)
    kept = {name, *map(ast.unparse, getattr(_find(module, [name]), "bases", ()))}
    for node in reversed(module.body):
        if _holds_tests(node) and node.name not in kept:
            del lines[slice(*_span(node))]
    return re.sub(r"\n{4,}", "\n\n\n", "".join(lines))


def grafted(text: str, donor: str, name: Sequence[str]) -> str:
    """The text with the donor's definition in place of its own, or at the end of its scope."""
    first, end = _span(_find(ast.parse(donor), name))
    new = donor.splitlines(keepends=True)[first:end]
    lines, scope = text.splitlines(keepends=True), _find(ast.parse(text), name[:-1])
    if old := _find(scope, name[-1:]):
        lines[slice(*_span(old))] = new
    else:
        after = scope.body[-1].end_lineno
        lines[after:after] = ["\n", *new]
    return "".join(lines)


def _holds_tests(node: ast.stmt) -> bool:
    if isinstance(node, ast.ClassDef):
        return any(map(_holds_tests, node.body))
    return getattr(node, "name", "").startswith("test")


def _find(scope, name: Sequence[str]):
    for part in name:
        # Of several with one name the last counts, as it does for overloads.
        scope = next((n for n in reversed(scope.body) if getattr(n, "name", "") == part), None)
    return scope


def _span(node) -> tuple[int, int]:
    return min(part.lineno for part in (node, *node.decorator_list)) - 1, node.end_lineno
