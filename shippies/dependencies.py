"""The dependencies that a tree declares, apart from whatever else their files hold."""

import ast
import json
import posixpath
import re
from fnmatch import translate
from typing import Any

from shippies.manifests import read_manifest
from shippies.source import text_of
from shippies.syntax import parse_python
from shippies.tree import Edits, Tree

SETUP = ("install_requires", "extras_require", "tests_require", "setup_requires")
TABLES = {
    "pyproject.toml": (
        *("project.dependencies", "project.optional-dependencies", "dependency-groups"),
        *("build-system.requires", "tool.poetry.dependencies", "tool.poetry.dev-dependencies"),
        *("tool.poetry.group", "tool.pdm.dev-dependencies", "tool.uv.sources"),
        *("tool.uv.dev-dependencies", "tool.uv.constraint-dependencies"),
        *("tool.uv.override-dependencies", "tool.pixi.dependencies", "tool.pixi.pypi-dependencies"),
    ),
    "package.json": (
        *("dependencies", "devDependencies", "peerDependencies", "optionalDependencies"),
        *("overrides", "resolutions", "pnpm.overrides"),
    ),
    "Cargo.toml": (
        *("dependencies", "dev-dependencies", "build-dependencies"),
        *("target", "patch", "workspace.dependencies"),
    ),
    "setup.cfg": tuple(f"options.{key}" for key in SETUP),
    "Pipfile": ("packages", "dev-packages"),
    "composer.json": ("require", "require-dev"),
}
LISTS = (
    *("*requirements*.txt", "*requirements*.in"),
    *("constraints*.txt", "environment.yml", "environment.yaml", "Gemfile", "go.mod", "go.sum"),
    *("uv.lock", "poetry.lock", "pdm.lock", "pixi.lock", "pylock*.toml", "Pipfile.lock"),
    *("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock*"),
    *("Cargo.lock", "Gemfile.lock", "composer.lock", "gradle.lockfile", "libs.versions.toml"),
)
UNORDERED = (".txt", ".in")
LIST_FILE = re.compile("|".join(map(translate, LISTS)))


def declared(tree: Tree) -> dict[str, str]:
    """What each file declares, of those that declare any."""
    files = tree.read_many(filter(_may_declare, tree.paths))
    return {path: facts for path, data in files.items() if (facts := _declared_by(path, data))}


def changed(before: Tree, edits: Edits) -> list[str]:
    """The files whose declared dependencies the edits change."""
    paths = sorted(filter(_may_declare, edits))
    old = before.read_many(path for path in paths if path in before)
    new = {path: file.data for path in paths if (file := edits[path])}
    return [p for p in paths if _declared_by(p, old.get(p)) != _declared_by(p, new.get(p))]


def _may_declare(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    is_listed = posixpath.basename(folder) == "requirements" and name.endswith(UNORDERED)
    return is_listed or name in (*TABLES, "setup.py", "pom.xml") or bool(LIST_FILE.match(name))


def _declared_by(path: str, data: bytes | None) -> str:
    """Equal for two versions of a file that declare the same."""
    try:
        facts = _read(posixpath.basename(path), data) if data and data.strip() else None
    except (ValueError, SyntaxError):
        facts = data  # What cannot be read may declare anything.
    return json.dumps(facts, sort_keys=True, default=str) if facts else ""


def _read(name: str, data: bytes) -> object:
    if name in TABLES:
        settings = read_manifest(name, data)
        return {key: _unordered(settings[key]) for key in TABLES[name] if settings.get(key)}
    text = text_of(data)
    if name == "setup.py":
        return _setup_py(text)
    if name == "pom.xml":
        return re.findall(r"<dependency>.*?</dependency>", "".join(text.split()))
    return _unordered(text) if name.endswith(UNORDERED) else _lines(text)


def _unordered(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unordered(item) for key, item in value.items()}
    items = _lines(value) if isinstance(value, str) else value
    return sorted(items, key=repr) if isinstance(items, list) else items


def _lines(text: str) -> list[str]:
    return [bare for line in text.splitlines() if (bare := re.sub(r"(^|\s)#.*", "", line).strip())]


def _setup_py(text: str) -> list[str]:
    """The arguments that declare dependencies, and the statements that build their values."""
    nodes = list(ast.walk(parse_python(text)))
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
