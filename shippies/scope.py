"""Which files a step's `paths` and `exclude` name."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from unicodedata import normalize

from shippies.globs import Globs
from shippies.tree import LINK, Tree

GLOB = re.compile(r"[*?\[]")


def directory(path: str) -> str:
    """The folder of `path`. The root is `.`."""
    return path.rpartition("/")[0] or "."


def lineage(path: str) -> Iterator[str]:
    """`path`, then each folder above it, ending with `.`."""
    while path != ".":
        yield path
        path = directory(path)
    yield "."


def folders_of(paths: Collection[str]) -> set[str]:
    """Every folder that holds one of `paths`, at any depth."""
    found, level = {"."}, {path.rpartition("/")[0] or "." for path in paths}
    while level := level - found:
        found |= level
        level = set(map(directory, level))
    return found


def spellings(path: str) -> list[str]:
    """`path` first. An accent is one character as typed, and may be two as macOS stores it."""
    return list(dict.fromkeys([path, normalize("NFC", path), normalize("NFD", path)]))


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Match files, directories and globs. A glob with no slash matches at any depth."""
    literals = {posixpath.normpath(text) for pattern in patterns for text in spellings(pattern)}
    folders = tuple("" if literal == "." else f"{literal}/" for literal in literals)
    wild, globs = list(filter(GLOB.search, literals)), Globs()
    if not wild:
        return lambda path: path in literals or path.startswith(folders)
    for glob in wild:
        globs.add(glob, 1)
    return lambda path: path in literals or path.startswith(folders) or globs.last_match(path) > 0


def covers(paths: Sequence[str], exclude: Sequence[str] = ()) -> Callable[[str], bool]:
    included, excluded = matcher(paths), matcher(exclude)
    return lambda path: included(path) and not excluded(path)


def select(tree: Tree, paths: Sequence[str], exclude: Sequence[str] = ()) -> list[str]:
    """The files in scope, sorted. Links are left out, so that no file is worked twice."""
    return [p for p in filter(covers(paths, exclude), tree.paths) if tree.mode(p) != LINK]


def root_of(pattern: str) -> str:
    """The deepest path that holds everything which `pattern` can match."""
    pattern = posixpath.normpath(pattern)
    glob = GLOB.search(pattern)
    return directory(pattern[: glob.start()]) if glob else pattern
