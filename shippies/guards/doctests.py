"""Examples in docstrings and documents, which are tests where the project runs them."""

import ast
import doctest
import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from shippies.guards.code import Function, functions
from shippies.guards.diff import Diff
from shippies.guards.protected import is_protected
from shippies.guards.sections import pytest_option
from shippies.source import text_of
from shippies.tree import Tree

Examples = tuple[tuple[str, str], ...]
RUNS_MODULES = re.compile(r"-x?doctest-(modules|plus)|--xdoctest|-m x?doctest")
RUNS_DOCUMENTS = re.compile(r"--doctest-(glob|rst)|-m doctest|-b doctest")
LOADS_THEM = re.compile(rb"DocTestSuite|DocFileSuite|DocTestFinder|testmod\(|testfile\(|Sybil\(")


def changed_doctests(diff: Diff, commands: Sequence[str]) -> Iterator[str]:
    """Each file that lost or altered an example. Examples may move, and more may follow them."""
    changed = [r for r in diff.revisions if b">>>" in r.old + r.new]
    kept = [examples for r in changed for examples in _examples(r.path, r.new, r.new_code)]
    for revision in changed:
        old = _examples(revision.path, revision.old, revision.old_code)
        lost = [before for before in old if not any(_extends(now, before) for now in kept)]
        was, now = _documented(revision.old_code), _documented(revision.new_code)
        # A copy that is kept where nothing runs it does not excuse a change to the original.
        lost += [was[name] for name in was if name in now and not _extends(now[name], was[name])]
        if lost and _are_run(revision.path, diff.before, commands):
            yield (
                f"{revision.path}: the doctest that starts `>>> {lost[0][0][0].strip()}` is an "
                "existing test, so it cannot be changed or removed."
            )


def _extends(now: Examples, before: Examples) -> bool:
    return now[: len(before)] == before


def _documented(code: ast.Module) -> dict[str, Examples]:
    """The examples of each docstring that has any, by its owner's name."""
    classes = {node.name: node for node in code.body if isinstance(node, ast.ClassDef)}
    owners: dict[str, ast.Module | ast.ClassDef | Function] = {"": code, **classes}
    texts = {name: ast.get_docstring(node) for name, node in (*owners.items(), *functions(code))}
    return {name: examples for name, text in texts.items() if (examples := _parse(text or ""))}


def _examples(path: str, data: bytes, code: ast.Module) -> list[Examples]:
    strings = [
        node.value
        for node in ast.walk(code)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    texts = strings if path.endswith(".py") else [text_of(data).replace("\r\n", "\n")]
    return [examples for text in texts if (examples := _parse(text))]


def _parse(text: str) -> Examples:
    try:
        return tuple((e.source, e.want) for e in doctest.DocTestParser().get_examples(text))
    except ValueError:
        return ()


def _are_run(path: str, tree: Tree, commands: Sequence[str]) -> bool:
    options = " ".join([*commands, *pytest_option(tree, "addopts")])
    if (RUNS_MODULES if path.endswith(".py") else RUNS_DOCUMENTS).search(options):
        return True
    if fnmatchcase(posixpath.basename(path), "test*.txt"):
        return True
    loaders = [path, *(p for p in tree.paths if p.endswith(".py") and is_protected(p, tree))]
    return any(map(LOADS_THEM.search, tree.read_many(loaders).values()))
