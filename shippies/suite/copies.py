"""Telling another copy of a changed module from a module that merely has its name."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from shippies.suite.probe.wire import FIELD_LIMIT
from shippies.tree import Tree

DEFINITION = re.compile(
    r"^(?:(?:async )?def |class )(\w+)|^(?!__)(\w+) *(?::[^=\n]+)?=", re.MULTILINE
)


@dataclass(frozen=True)
class Namesake:
    """A file at `place` that the tests may have loaded instead of `watched`, and that differs."""

    watched: str
    name: str
    """Its path from where Python looks for packages."""
    place: str
    text: str
    """The start of its bytes, as Latin-1."""


def other_copies(namesakes: Iterable[Namesake], tree: Tree, base: Tree) -> dict[str, str]:
    ordered = sorted(namesakes, key=lambda namesake: namesake.place)
    return {found.watched: found.place for found in ordered if _is_copy(found, tree, base)}


def _is_copy(found: Namesake, tree: Tree, base: Tree) -> bool:
    module = PurePosixPath(found.name.removesuffix("/__init__.py")).with_suffix("").parts
    if found.place in tree or module[0] in sys.stdlib_module_names:
        return False
    if _lies_deeper(found, [tree, base]):
        return False
    now, before = (_text(found.watched, version) for version in (tree, base))
    theirs = _names(found.text)
    if not f"/{found.watched}".endswith(f"/{found.name}"):
        return found.text == before and bool(theirs)
    is_built_beside = found.place.startswith(f"{found.watched.rpartition('.')[0]}.")
    if module[1:] or found.text == before or is_built_beside:
        return True
    versions = [_names(text) for text in (now, before) if text is not None]
    if not theirs and found.watched.endswith("/__init__.py"):
        return True
    return any(theirs & ours and 2 * len(theirs & ours) >= len(theirs) for ours in versions)


def _lies_deeper(found: Namesake, trees: Sequence[Tree]) -> bool:
    """Whether the file is inside a package, so that its true name is longer than this one."""
    parents = PurePosixPath(found.watched).parents
    folder = parents[min(found.name.count("/"), len(parents) - 1)]
    package = folder.name not in ("", "src")
    return package and any(f"{folder}/__init__.py" in tree for tree in trees)


def _text(path: str, tree: Tree) -> str | None:
    return tree.read(path)[:FIELD_LIMIT].decode("latin-1") if path in tree else None


def _names(text: str) -> set[str]:
    return {function or variable for function, variable in DEFINITION.findall(text)}
