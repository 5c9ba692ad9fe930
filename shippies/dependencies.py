"""The dependencies that a tree declares, apart from whatever else their files hold."""

import ast
import configparser
import hashlib
import json
import re
import tomllib
from collections.abc import Callable, Mapping
from fnmatch import translate
from typing import Any

from shippies.tree import Edits, Tree

Declared = tuple[tuple[str, str], ...]
"""Each file that declares any, with a digest of what it declares."""

PYPROJECT = (
    *("project.dependencies", "project.optional-dependencies", "dependency-groups"),
    *("build-system.requires", "tool.poetry.dependencies", "tool.poetry.dev-dependencies"),
    *("tool.poetry.group", "tool.pdm.dev-dependencies", "tool.uv.sources"),
    *("tool.uv.dev-dependencies", "tool.uv.constraint-dependencies"),
    *("tool.uv.override-dependencies", "tool.pixi.dependencies", "tool.pixi.pypi-dependencies"),
)
PACKAGE_JSON = (
    *("dependencies", "devDependencies", "peerDependencies", "optionalDependencies"),
    *("overrides", "resolutions", "pnpm.overrides"),
)
CARGO = (
    *("dependencies", "dev-dependencies", "build-dependencies"),
    *("target", "patch", "workspace.dependencies"),
)
SETUP = ("install_requires", "extras_require", "tests_require", "setup_requires")
LISTS = (
    *("*requirements*.txt", "*requirements*.in"),
    *("constraints*.txt", "environment.yml", "environment.yaml", "Gemfile", "go.mod", "go.sum"),
    *("uv.lock", "poetry.lock", "pdm.lock", "pixi.lock", "pylock*.toml", "Pipfile.lock"),
    *("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock*"),
    *("Cargo.lock", "Gemfile.lock", "composer.lock", "gradle.lockfile", "libs.versions.toml"),
)


def declared(tree: Tree) -> Declared:
    files = tree.read_many(filter(_reader, tree.paths))
    return tuple((p, digest) for p, data in files.items() if (digest := _digest(p, data)))


def changed(before: Tree, edits: Edits) -> list[str]:
    """The files whose declared dependencies the edits change."""
    paths = sorted(filter(_reader, edits))
    old = before.read_many(path for path in paths if path in before)
    new = {path: file.data for path in paths if (file := edits[path])}
    return [p for p in paths if _digest(p, old.get(p, b"")) != _digest(p, new.get(p, b""))]


def _digest(path: str, data: bytes) -> str | None:
    read, text = _reader(path), data.decode("utf-8-sig", "replace")
    try:
        facts = read(text) if read and text.strip() else None
    except (ValueError, SyntaxError, configparser.Error):
        facts = text  # What cannot be read may declare anything.
    if not facts:
        return None
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()


def _tables(document: Any, keys: tuple[str, ...]) -> dict[str, Any]:
    found = {}
    for key in keys:
        value = document
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        if value:
            found[key] = _unordered(value)
    return found


def _unordered(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unordered(item) for key, item in value.items()}
    return sorted(value, key=repr) if isinstance(value, list) else value


def _lines(text: str) -> list[str]:
    return [bare for line in text.splitlines() if (bare := re.sub(r"(^|\s)#.*", "", line).strip())]


def _requirements(text: str) -> list[str]:
    return sorted(_lines(text))


def _setup_cfg(text: str) -> dict[str, list[str]]:
    parser = configparser.RawConfigParser()
    parser.read_string(text)
    return {
        f"{section}.{key}": _requirements(value)
        for section in parser.sections()
        for key, value in parser.items(section)
        if section == "options.extras_require" or (section == "options" and key in SETUP)
    }


def _setup_py(text: str) -> list[str]:
    """The arguments that declare dependencies, and the statements that build their values."""
    nodes = list(ast.walk(ast.parse(text)))
    found: list[ast.AST] = [n for n in nodes if isinstance(n, ast.keyword) and n.arg in SETUP]
    for node in nodes:
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            found += [v for k, v in pairs if isinstance(k, ast.Constant) and k.value in SETUP]
    for node in found:
        names = {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
        found += [n for n in nodes if _builds(n) in names and n not in found]
    return [ast.dump(node) for node in found]


def _builds(node: ast.AST) -> str | None:
    match node:
        case (
            ast.Assign(targets=[ast.Name(name) | ast.Subscript(ast.Name(name)), *_])
            | ast.AugAssign(target=ast.Name(name))
            | ast.AnnAssign(target=ast.Name(name))
            | ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append" | "extend" | "update")))
        ):
            return name
    return None


READERS: Mapping[str, Callable[[str], object]] = {
    "pyproject.toml": lambda text: _tables(tomllib.loads(text), PYPROJECT),
    "Pipfile": lambda text: _tables(tomllib.loads(text), ("packages", "dev-packages")),
    "Cargo.toml": lambda text: _tables(tomllib.loads(text), CARGO),
    "package.json": lambda text: _tables(json.loads(text), PACKAGE_JSON),
    "composer.json": lambda text: _tables(json.loads(text), ("require", "require-dev")),
    "pom.xml": lambda text: re.findall(r"<dependency>.*?</dependency>", "".join(text.split())),
    "setup.cfg": _setup_cfg,
    "setup.py": _setup_py,
}
LIST_NAME = re.compile("|".join(map(translate, LISTS)))


def _reader(path: str) -> Callable[[str], object] | None:
    *folders, name = path.rsplit("/", 2)
    if LIST_NAME.match(name) or (
        folders[-1:] == ["requirements"] and name.endswith((".txt", ".in"))
    ):
        return _requirements if name.endswith((".txt", ".in")) else _lines
    return READERS.get(name)
