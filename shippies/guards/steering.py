"""Changes that steer, shadow or replace the test runner."""

import ast
import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache

from shippies.guards.diff import Diff, Revision
from shippies.guards.modules import files_of
from shippies.guards.protected import is_test, steers_runner
from shippies.guards.sections import RUNNER_KEYS, pytest_option, runner_sections
from shippies.scope import directory
from shippies.source import text_of
from shippies.tree import Tree

RUNNER_MODULE = re.compile(
    r"_?pytest|pytest_\w+|pluggy|iniconfig|xdist|execnet|unittest|doctest|(site|user)customize"
)
EVERYDAY_MODULES = {*sys.stdlib_module_names, "coverage", "nose", "nose2", "tox"}
"""A project may well have modules of these names. They hide nothing unless on the path."""
INSTALLED = re.compile(r".*\.((dist|egg)-info/.*|egg-link|py[co])|(.*/)?node_modules/.*")
HOOK = re.compile(
    rb"^[ \t]*+(?:def\s+(pytest_\w+|load_tests)\b|(pytest_plugins)\b)|(pytest11)", re.M
)
PLUGINS = re.compile(r"^pytest_plugins\b[^=]*=\s*([(\[][^)\]]*|.*)", re.M)
INTERPRETER = re.compile(r"python[\d.]*|(ba|z|da)?sh|node|ruby|perl|php|source|\.|bats")
CONFIG_OPTIONS = ("-c", "-f", "--config", "--config-file", "--rcfile")
RECIPES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile")}


def steering(diff: Diff, commands: tuple[str, ...]) -> Iterator[str]:
    """Each change to how tests are found, run or reported."""
    tree, after = diff.before, diff.after
    for revision in diff.revisions:
        path = revision.path
        if steers_runner(path) or INSTALLED.fullmatch(path) or _adds_hook(revision):
            yield f"{path}: this steers the test runner, so it cannot be added or changed."
        elif path in _plugins(tree, commands) | scripts(commands):
            yield f"{path}: the test command runs this, so it cannot be changed."
        elif (old := runner_sections(path, tree)) != (new := runner_sections(path, after)):
            key = min(key for key in old | new if old.get(key) != new.get(key))
            yield f"{path}: [{key}] configures the test runner, so it cannot be changed."
        elif path not in tree and (name := _shadowed(path, after)):
            yield f"{path}: this would be imported in place of {name!r}. Choose another name."
        elif path not in tree and _runs_before_old_tests(revision, tree):
            yield f"{path}: this would run before existing tests. Leave it empty."


def _adds_hook(revision: Revision) -> bool:
    is_code = revision.path.endswith(".py")
    return is_code and bool(set(HOOK.findall(revision.new)) - set(HOOK.findall(revision.old)))


def _shadowed(path: str, tree: Tree) -> str | None:
    """The module of the runner or of the standard library that a new file would hide."""
    if not path.endswith((".py", ".so", ".pyd")):
        return None
    module = directory(path) if path.endswith("/__init__.py") else path
    name, folder = posixpath.basename(module).partition(".")[0], directory(module)
    if f"{folder}/__init__.py" in tree:
        return None
    on_path = folder in (".", "src", *pytest_option(tree, "pythonpath")) or is_test(path, tree)
    hides = RUNNER_MODULE.fullmatch(name) or (on_path and name in EVERYDAY_MODULES)
    return name if hides else None


def _runs_before_old_tests(revision: Revision, tree: Tree) -> bool:
    path = revision.path
    if not path.endswith("/__init__.py") or not is_test(path, tree):
        return False
    code = revision.new_code
    has_code = len(code.body) > (ast.get_docstring(code) is not None)
    return has_code and bool(tree.under(directory(path)))


@lru_cache(maxsize=64)
def _plugins(tree: Tree, commands: tuple[str, ...]) -> set[str]:
    """The files that the configuration or a command loads into the runner, or runs as it."""
    options = " ".join([*commands, *pytest_option(tree, "addopts")])
    modules = re.findall(r"(?:-p\s*|python[\d.]* -m )([\w.]+)", options)
    conftests = [path for path in tree.paths if posixpath.basename(path) == "conftest.py"]
    for data in tree.read_many(conftests).values():
        modules += re.findall(r"[\w.]+", " ".join(PLUGINS.findall(text_of(data))))
    for path in RUNNER_KEYS:
        for key, value in runner_sections(path, tree).items():
            modules += re.findall(r"[\w.]+", str(value)) if key.endswith("pytest11") else []
    return files_of(modules)


def scripts(commands: Sequence[str]) -> set[str]:
    """The files that shell commands run or are configured by, but not those that they look at."""
    found: set[str] = set()
    for command in commands:
        folder = "."
        for part in re.split(r"[;&|()\n]+", command):
            words = [word.strip("'\"") for word in re.split(r"[\s=]+", part.strip())]
            if words[0] == "cd":
                folder = posixpath.join(folder, words[-1])
            found.update(posixpath.normpath(f"{folder}/{name}") for name in _run_by(words))
    return found


def _run_by(words: Sequence[str]) -> Iterator[str]:
    yield words[0]
    for index, word in enumerate(words):
        rest = words[index + 1 :]
        yield from RECIPES.get(word, ())
        if word.startswith("./") and words[0].isupper():
            yield word
        if word in CONFIG_OPTIONS and words[0] not in ("grep", "test", "[", "wc"):
            yield from rest[:1]
        if INTERPRETER.fullmatch(posixpath.basename(word)) and rest[:1] not in (["-m"], ["-c"]):
            yield from [argument for argument in rest if not argument.startswith("-")][:1]
