"""The runner's part of the files that it shares with other tools."""

import posixpath
import re
from typing import Any

from shippies.manifests import read_manifest
from shippies.tree import Tree

RUNNER_KEYS = {
    "pyproject.toml": r"tool\.(pytest|coverage|tox|nose2|hatch\.envs\.[^.]*test[^.]*)|.*\.pytest11"
    r"|tool\..*\.(scripts|tasks)\.test.*",
    "setup.cfg": r"(tool:)?pytest|coverage:.*|tox:.*|testenv.*|nosetests|.*\.pytest11",
    "package.json": r"jest|mocha|ava|vitest|nyc|c8|scripts\.(pre|post)?test.*",
    "Cargo.toml": r"test|(lib|package)\.(test|doctest|harness|autotests)",
}
PYTEST_TABLES = {
    "pytest.toml": ("pytest",),
    ".pytest.toml": ("pytest",),
    "pytest.ini": ("pytest",),
    ".pytest.ini": ("pytest",),
    "pyproject.toml": ("tool.pytest", "tool.pytest.ini_options"),
    "tox.ini": ("pytest",),
    "setup.cfg": ("tool:pytest",),
}


def runner_sections(path: str, tree: Tree) -> dict[str, Any]:
    """The runner's settings in a shared file, by dotted key."""
    keys = RUNNER_KEYS.get(posixpath.basename(path))
    if not keys:
        return {}
    return {key: value for key, value in _settings(path, tree).items() if re.fullmatch(keys, key)}


def pytest_option(tree: Tree, name: str) -> list[str]:
    """The words of an option in the configuration at the root."""
    words: list[str] = []
    for path, tables in PYTEST_TABLES.items():
        settings = _settings(path, tree)
        for table in tables:
            value = settings.get(f"{table}.{name}", [])
            words += " ".join(map(str, value if isinstance(value, list) else [value])).split()
    return words


def _settings(path: str, tree: Tree) -> dict[str, Any]:
    try:
        return read_manifest(path, tree.read(path)) if path in tree else {}
    except ValueError:
        return {}  # A file that cannot be read gives the runner no settings either.
