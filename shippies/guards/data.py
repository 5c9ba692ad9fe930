"""Test data that lies beside the code, where no folder's name gives it away."""

import os
import posixpath
import re
from collections.abc import Iterator

from shippies.guards.diff import Diff
from shippies.guards.modules import module_names, packages_imported
from shippies.guards.protected import is_protected, test_files
from shippies.languages import is_code
from shippies.scope import directory, lineage
from shippies.tree import LINK, Tree

DATA = re.compile(r"(?!requirements|package).*\.(txt|json|jsonl|csv|tsv|xml|ya?ml|out|dat|bin)")


def changed_data(diff: Diff) -> list[str]:
    """Changed files other than code, which a test might take its expectations from."""
    return [r.path for r in diff.product if not is_code(r.path, r.new) and r.path in diff.before]


def readers(path: str, tests: list[str], tree: Tree) -> list[str]:
    """The `tests` that run some code, and open `path` by name.

    To a test that imports nothing of the project, the file is the subject and not the answer.
    """
    opening = {test: data for test, data in tree.read_many(tests).items() if _names(data, path)}
    return [test for test, data in opening.items() if packages_imported(data) & module_names(tree)]


def changed_test_data(diff: Diff) -> Iterator[str]:
    """Each changed file that a test beside it opens, and no code of the product."""
    tree = diff.before
    for path in filter(lambda path: DATA.fullmatch(posixpath.basename(path)), changed_data(diff)):
        near = list(lineage(directory(path)))[:2]
        beside = [test for test in test_files(tree) if directory(test) in near]
        if (found := readers(path, beside, tree)) and not _is_the_products(path, tree):
            yield f"{path}: this is data of {found[0]}, so it cannot be changed."


def _is_the_products(path: str, tree: Tree) -> bool:
    code = (p for p in tree.paths if is_code(p) and not is_protected(p, tree))
    sources = tree.read_many(p for p in code if tree.mode(p) != LINK)
    return any(_names(data, path) for data in sources.values())


def _names(source: bytes, path: str) -> bool:
    name = re.escape(os.fsencode(posixpath.basename(path)))
    return bool(re.search(rb"""["'/]%s["']""" % name, source))
