"""What the commands of a lease changed, as edits to its commit."""

import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from shippies.checkout import mode_of, read_file, would_ignore
from shippies.errors import Rejected
from shippies.git import Git
from shippies.scope import lineage
from shippies.store import Store
from shippies.tree import Edits, File
from shippies.workspace.slot import Slot
from shippies.workspace.survey import LEFT_OUT

LITTER = {*LEFT_OUT, "__pycache__", ".hypothesis", ".coverage", ".DS_Store", "node_modules"}
MAX_CHANGE = 512 * 2**20


def changes(
    store: Store, commit: str, slot: Slot, is_foreign: Callable[[str], bool], ours: Collection[str]
) -> Edits:
    """`ours` were written by us, so they count wherever they are."""
    tree, folder = store.tree(commit), slot.tree
    touched = slot.touched(lambda inner: os.path.basename(inner) != ".git")
    modes = {path: mode for path in touched if (mode := _mode(folder, path))}
    made = [p for p in modes if p not in tree and LITTER.isdisjoint(p.split("/"))]
    made = [path for path in made if not is_foreign(path)]
    # A file that was moved to where git ignores it would otherwise be lost.
    lost = tree.read_many(path for path in touched if path in tree and path not in modes)
    ignored = {path: modes[path] for path in _ignored(store.root, folder, made)}
    new = {*ours, *(set(made) - ignored.keys()), *_holding(set(lost.values()), folder, ignored)}
    present = {path: mode for path, mode in modes.items() if path in tree or path in new}
    if sum(os.lstat(folder / path).st_size for path in present) > MAX_CHANGE:
        raise Rejected(f"The changed files hold more than {MAX_CHANGE >> 20} MB.")
    files = {path: File(read_file(folder / path, mode), mode) for path, mode in present.items()}
    return tree.real({path: files.get(path) for path in sorted((*files, *lost))})


def _mode(folder: Path, path: str) -> str | None:
    """A path under a folder that has become a link is gone, whatever the link leads to."""
    _, *parents = lineage(path)
    if any(os.path.islink(folder / parent) for parent in parents):
        return None
    if not (mode := mode_of(folder / path)) and (folder / path).is_fifo():
        (folder / path).unlink()  # git would wait for ever on a pipe named .gitignore.
    return mode


def _ignored(root: Path, folder: Path, paths: list[str]) -> list[str]:
    """By the workspace's `.gitignore` files, and by the user's own ignore rules."""
    if not paths:
        return []
    theirs = Git(root).line("rev-parse", "--absolute-git-dir")
    git = Git(folder).using(GIT_DIR=theirs, GIT_WORK_TREE=folder)
    return would_ignore(git, paths, "--no-index")


def _holding(contents: set[bytes], folder: Path, modes: Mapping[str, str]) -> list[str]:
    sizes = set(map(len, contents)) - {0}
    fitting = (path for path in modes if os.lstat(folder / path).st_size in sizes)
    return [path for path in fitting if read_file(folder / path, modes[path]) in contents]
