"""The `edit`, `create` and `delete` steps."""

import os
import posixpath

from shippies.anchors import replace_anchor
from shippies.errors import Absent, Rejected, did_you_mean
from shippies.plan.types import Create, Delete, Edit
from shippies.scope import directory, lineage, spellings
from shippies.source import Source
from shippies.tree import LINK, TOO_LARGE, Change, File, Tree

MAX_LINKS = 40


def edit(step: Edit, tree: Tree) -> Change:
    path = _existing(tree, resolve(tree, step.file))
    if tree.is_oversized(path):
        raise Rejected(f"{path}: {TOO_LARGE}. Use a `command` step.")
    source = Source.decode(path, tree.read(path))
    text = replace_anchor(path, source.text, step.find, step.replace)
    return Change({path: tree.revised(path, source.encode(text))} if text != source.text else {})


def create(step: Create, tree: Tree) -> Change:
    path = _in_real_folder(tree, step.file)
    data = Source(path, "").encode(step.content)
    if step.optional and path in tree and tree.read(path) == data:
        return Change({})
    if path in tree:
        raise Rejected(f"{step.file}: already exists, and `create` never overwrites. Use `edit`.")
    if path == "." or tree.under(path):
        raise Rejected(f"{step.file}: is a directory. Name a file in it.")
    if blocker := next((above for above in lineage(path) if above in tree), None):
        raise Rejected(f"{step.file}: cannot be created, because {blocker} is a file.")
    return Change({path: File(data)})


def delete(step: Delete, tree: Tree) -> Change:
    """Deleting a link removes the link, not what it points to."""
    return Change({_existing(tree, _in_real_folder(tree, step.file)): None})


def resolve(tree: Tree, path: str) -> str:
    """The path that `path` stands for once links are followed, which must be in the repository."""
    real: list[str] = []
    todo, links = path.split("/"), 0
    outside = path.startswith("/")
    while todo and not outside:
        name = todo.pop(0)
        if name == "..":
            outside, real = not real, real[:-1]
        elif tree.mode(here := "/".join([*real, name])) == LINK:
            if (links := links + 1) > MAX_LINKS:
                raise Rejected(f"{path}: its links go round in a circle.")
            target = os.fsdecode(tree.read(here))
            outside, todo = target.startswith("/"), target.split("/") + todo
        elif name not in ("", "."):
            real.append(name)
    if outside or ".git" in map(str.lower, real):
        raise Rejected(f"{path}: leads outside the repository's files. Name one of them.")
    return "/".join(real) or "."


def _in_real_folder(tree: Tree, path: str) -> str:
    """Follow the links above `path`, but not `path` itself."""
    folder, name = posixpath.split(posixpath.normpath(path))
    if name.lower() in ("..", ".git"):
        raise Rejected(f"{path}: leads outside the repository's files. Name one of them.")
    try:
        return posixpath.normpath(f"{resolve(tree, folder)}/{name}")
    except Rejected as error:
        raise Rejected(f"{path}: {error}") from None


def _existing(tree: Tree, path: str) -> str:
    if found := next((spelt for spelt in spellings(path) if spelt in tree), None):
        return found
    if path == "." or tree.under(path):
        raise Rejected(f"{path}: is a directory. Name a file in it.")
    name = posixpath.basename(path)
    near = [p for p in tree.paths if directory(p) == directory(path) or p.endswith(f"/{name}")]
    hint = did_you_mean(path, near)
    raise Absent(f"{path}: no such file, or git ignores it, or it is in a submodule.{hint}")
