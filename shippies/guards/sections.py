"""The runner's part of the files that it shares with other tools."""

import configparser
import hashlib
import json
import posixpath
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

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
    if not keys or path not in tree:
        return {}
    return {key: value for key, value in _settings(path, tree) if re.fullmatch(keys, key)}


def fingerprint(path: str, tree: Tree) -> str:
    """A SHA-256 of the runner's settings, blind to comments, layout and the other sections."""
    settings = json.dumps(runner_sections(path, tree), sort_keys=True, default=str)
    return hashlib.sha256(settings.encode()).hexdigest()


def pytest_option(tree: Tree, name: str) -> list[str]:
    """The words of an option in the configuration at the root."""
    words: list[str] = []
    for path, tables in PYTEST_TABLES.items():
        settings = dict(_settings(path, tree)) if path in tree else {}
        for table in tables:
            value = settings.get(f"{table}.{name}", [])
            words += " ".join(map(str, value if isinstance(value, list) else [value])).split()
    return words


def _settings(path: str, tree: Tree) -> Iterator[tuple[str, Any]]:
    text = tree.read(path).decode("utf-8-sig", errors="replace")
    try:
        parsed = _parse(path, text)
    except (ValueError, configparser.Error):
        # A file that cannot be read gives the runner no settings either.
        parsed = {}
    return _flatten(parsed)


def _parse(path: str, text: str) -> Any:
    if path.endswith(".toml"):
        return tomllib.loads(text)
    if path.endswith(".json"):
        return json.loads(text)
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    parser.read_string(text)
    return {section: dict(parser[section]) for section in parser.sections()}


def _flatten(table: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(table, Mapping):
        for key, value in table.items():
            yield f"{prefix}{key}", value
            yield from _flatten(value, f"{prefix}{key}.")
