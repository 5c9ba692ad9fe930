"""Where a group may write: its own files, new files beside them, and new tests."""

import os
import posixpath
from collections.abc import Collection, Iterator

from shippies.guards.diff import Diff
from shippies.guards.protected import is_test, is_test_file, test_files, test_homes
from shippies.scope import directory, lineage
from shippies.tree import LINK, Tree


def may_create(path: str, files: Collection[str], tree: Tree) -> bool:
    """Whether the group that holds `files` may add `path`."""
    parts = path.lower().split("/")
    if {"", ".", "..", ".git"} & set(parts) or tree.under(path):
        return False
    above = list(lineage(directory(path)))
    if any(folder in tree for folder in above):
        return False
    nearest = next(folder for folder in above if folder == "." or tree.under(folder))
    if nearest in map(directory, files) or set(above) & set(test_homes(tree)):
        return True
    return is_test_file(path, tree) and nearest in map(directory, test_files(tree))


def trespasses(diff: Diff, files: Collection[str]) -> Iterator[str]:
    """Each change that is not the group's to make."""
    tree = diff.before
    for path, file in diff.edits.items():
        if path in tree and path not in files:
            yield (
                f"{path}: existing tests and their data cannot be changed. Change the code that "
                "they test, and put new tests in a new file."
                if is_test(path, tree)
                else f"{path}: this file is outside the group. Change only the group's own files."
            )
        elif path not in tree and not may_create(path, files, tree):
            homes = ", ".join(test_homes(tree)[:3])
            yield f"{path}: a new file must be beside the group's own, or be a test in {homes}."
        elif file and file.mode == LINK and not _stays_inside(path, diff.after):
            yield f"{path}: a link must lead straight to a file or folder of the repository."


def _stays_inside(link: str, tree: Tree) -> bool:
    target = os.fsdecode(tree.read(link))
    place = directory(link)
    for part in target.split("/"):
        place = posixpath.normpath(f"{place}/{part}")
        if place.startswith("..") or tree.mode(place) == LINK:
            return False
    return not target.startswith("/") and (place in tree or bool(tree.under(place)))
