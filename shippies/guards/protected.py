"""Which files are the inspection: tests, their data, and what steers the runner.

A name alone settles most paths. Given the tree, these functions also know the project's own
pattern for test files, and can tell a `test` folder of tests from a package such as `django/test`.
"""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import lru_cache

from shippies.guards.sections import pytest_option
from shippies.scope import directory, lineage
from shippies.tree import Tree

TEST_FILE = re.compile(
    r"""test_.*\.(py|sh|c|cc|cpp|rb|lua|js|ts) | tests\.py
    | .*_tests?\.(py|go|rs|c|cc|cpp|rb|exs|dart|sh)
    | .*\.(test|spec)\.[cm]?[jt]sx? | .*_spec\.(rb|lua) | .+Tests?\.(java|kt|scala|cs|php|swift)
    | .*\.bats""",
    re.VERBOSE,
)
TEST_FOLDER = re.compile(r"tests|__(tests|snapshots|mocks|fixtures)__|test[-_]?(data|fixtures)")
MAYBE_TEST_FOLDER = re.compile(r"(.*[-_.])?(unit)?(test(s|ing|suite)?|specs?|e2e)([-_].*)?", re.I)
DATA_FOLDER = re.compile(r"fixtures|goldens?|snapshots|expected|cassettes")
DATA_FILE = re.compile(r".*\.(snap|golden|ambr|expected)|.*\.approved\..*")
STEERING_FILE = re.compile(
    r"""conftest\.py | \.?pytest\.(ini|toml) | tox\.(ini|toml) | noxfile\.py | \.coveragerc(\.toml)?
    | shippies\.toml | (site|user)customize\.py | .*\.pth
    | \.rspec | \.mocharc\..* | phpunit\.xml(\.dist)?
    | (jest|vitest|karma|playwright|cypress|ava)\.(config|conf|setup|workspace)\..*""",
    re.VERBOSE,
)


def is_test_file(path: str, tree: Tree | None = None) -> bool:
    """Whether a runner looks for tests in it."""
    name = posixpath.basename(path)
    patterns = _own_patterns(tree) if tree else ()
    return bool(TEST_FILE.fullmatch(name)) or any(fnmatchcase(name, p) for p in patterns)


def is_test(path: str, tree: Tree | None = None) -> bool:
    """Tests, with their helpers and data."""
    *folders, name = path.split("/")
    if is_test_file(path, tree) or DATA_FILE.fullmatch(name) or path == "test.py":
        return True
    if not name.endswith(".py") and any(map(DATA_FOLDER.fullmatch, folders)):
        return True
    return any(_is_test_folder(folder, tree) for folder in lineage(directory(path)))


def steers_runner(path: str) -> bool:
    return bool(STEERING_FILE.fullmatch(posixpath.basename(path)))


def is_protected(path: str, tree: Tree | None = None) -> bool:
    """Never handed to an editor, unless its task says `may_edit_tests`."""
    return steers_runner(path) or is_test(path, tree)


@lru_cache(maxsize=8)
def test_files(tree: Tree) -> list[str]:
    return [path for path in tree.paths if is_test_file(path, tree)]


def test_homes(tree: Tree) -> list[str]:
    """The outermost folders of tests. Any group may add new tests under them."""
    homes = set()
    for folder in {directory(path) for path in test_files(tree)}:
        homes.update([above for above in lineage(folder) if _is_test_folder(above, tree)][-1:])
    return sorted(homes) or ["tests"]


def _is_test_folder(folder: str, tree: Tree | None) -> bool:
    name = posixpath.basename(folder)
    if TEST_FOLDER.fullmatch(name) or folder == "test" or f"/{folder}".endswith("/src/test"):
        return True
    return bool(tree and MAYBE_TEST_FOLDER.fullmatch(name) and _holds_tests(folder, tree))


@lru_cache(maxsize=1024)
def _holds_tests(folder: str, tree: Tree) -> bool:
    # A package such as `numpy/testing` keeps its own tests in a folder of their own.
    return any(
        is_test_file(path, tree) and "/tests/" not in path.removeprefix(folder)
        for path in tree.under(folder)
    )


@lru_cache(maxsize=64)
def _own_patterns(tree: Tree) -> tuple[str, ...]:
    # `*.py` makes the runner look everywhere; it does not make everything a test.
    return tuple(pattern for pattern in pytest_option(tree, "python_files") if pattern != "*.py")
