"""Python modules by name: those that a file imports, and those that a tree holds."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache

from shippies.source import text_of
from shippies.tree import Tree

FOREIGN = {*sys.stdlib_module_names, "pytest", "mock", "hypothesis"}
IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*|.*)", re.M)


def imported(data: bytes) -> Iterator[str]:
    """The dotted names that Python source imports."""
    for module, names in IMPORT.findall(text_of(data)):
        if module:
            yield module.lstrip(".")
        for name in re.findall(r"([\w.]+)(?: +as +\w+)?", names):
            yield f"{module}.{name}".lstrip(".")


def packages_imported(data: bytes) -> set[str]:
    return {name.partition(".")[0] for name in imported(data)}


@lru_cache(maxsize=8)
def module_names(tree: Tree) -> frozenset[str]:
    """Every name under which something of the project might be imported."""
    names = {part.partition(".")[0] for path in tree.paths for part in path.split("/")}
    return frozenset(names - FOREIGN)


def files_of(modules: Iterable[str]) -> set[str]:
    """The files that importing or running these dotted names may load, in a flat or src layout."""
    stems = {root + name.replace(".", "/") for name in modules for root in ("", "src/")}
    return {stem + end for stem in stems for end in (".py", "/__main__.py")}
