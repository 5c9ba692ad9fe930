"""An editor must make the code faster, not the benchmark lighter."""

import ast
import posixpath
import re
from collections.abc import Collection, Iterator

from shippies.guards.code import Function, names_in
from shippies.guards.diff import Diff, Revision
from shippies.guards.modules import files_of
from shippies.guards.steering import scripts
from shippies.languages import is_code
from shippies.source import text_of
from shippies.tree import Tree

MODULE = re.compile(r"\s-m\s*([\w.]+)")


def named_by(command: str, tree: Tree) -> set[str]:
    """The files that a shell command names literally."""
    words = re.findall(r"[^\s;&|()<>='\"`]+(?:(?<=\\) [^\s;&|]+)*", command)
    words = [word.replace("\\ ", " ").partition("::")[0] for word in words]
    words += ["".join(quoted) for quoted in re.findall(r"'([^']+)'|\"([^\"]+)\"", command)]
    words += files_of(MODULE.findall(command))
    folders = [".", *re.findall(r"\bcd\s+([^\s;&|]+)", command)]
    paths = {posixpath.normpath(f"{folder}/{word}") for folder in folders for word in words}
    return {path for path in paths | scripts([command]) if path in tree}


def lightened(diff: Diff, command: str, script: str, read: Collection[str]) -> Iterator[str]:
    """`script` is a workload from outside the tree. `read` is what the benchmark opened."""
    named = named_by(command, diff.before)
    texts = [command, script, *map(text_of, diff.before.read_many(named).values())]
    words = set(re.findall(r"\w+", " ".join(texts)))
    for revision in diff.product:
        path = revision.path
        if path in named:
            yield f"{path}: the benchmark runs this, so it cannot be changed."
        elif path in read or not is_code(path, revision.new or revision.old):
            yield f"{path}: the benchmark may read this as data, so it cannot be changed."
        elif _main(revision.old_code) != _main(revision.new_code) and revision.old and revision.new:
            yield f"{path}: the `__main__` block may be the benchmark, so it cannot be changed."
        elif name := _changed_input(revision, words):
            yield f"{path}: the benchmark may read {name} as data, so it cannot be changed."


def _main(code: ast.Module) -> list[str]:
    guarded = (node for node in code.body if isinstance(node, ast.If))
    return [ast.dump(node) for node in guarded if "__name__" in names_in(node.test)]


def _changed_input(revision: Revision, words: Collection[str]) -> str | None:
    """A value that the benchmark names, or any value of a module that holds nothing else."""
    if not revision.new:
        return None
    old, new = _values(revision.old_code), _values(revision.new_code)
    only_data = not any(isinstance(n, Function | ast.ClassDef) for n in revision.old_code.body)
    changed = (name for name in old if old[name] != new.get(name) and not name.startswith("__"))
    return next((name for name in changed if only_data or name in words), None)


def _values(code: ast.Module) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for node in code.body:
        match node:
            case (
                ast.Assign([ast.Name(name), *_], value)
                | ast.AnnAssign(ast.Name(name), _, value)
                | ast.AugAssign(ast.Name(name), _, value)
            ) if value:
                values.setdefault(name, []).append(ast.dump(value))
    return values
