"""Dead code: vulture's candidates for the editor, and the symbol lookup's word on a removal."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache

from anyio import to_thread

from lsp.lookup import Place, open_lookup
from shippies.errors import Rejected
from shippies.guards.code import parse
from shippies.guards.removals import Removable, removable
from shippies.source import text_of
from shippies.tree import LINK, Tree
from shippies.workspace import Workspaces

MOST_CANDIDATES = 10
COMPUTED = re.compile(rb"(?:getattr\([^,\n]+,|(?:globals|vars)\([\w.]*\)(?:\[|\.get\())(.*)")
PIECE = re.compile(r"""["'}](\w{2,})(?=["']\s*\+|[{%])|(?:\+\s*["']|}|%s)(\w{2,})["']""")


async def candidates(tree: Tree, files: Sequence[str], workspaces: Workspaces) -> list[Removable]:
    """Only what no user of a library could miss."""
    found = await to_thread.run_sync(_unused, tree, files)
    found = [one for one in found if not may_be_public(one, tree)][:MOST_CANDIDATES]
    uses = await references(tree, found, workspaces)
    return [one for one in found if one not in uses]


async def references(
    tree: Tree, removed: Collection[Removable], workspaces: Workspaces
) -> dict[Removable, str]:
    """For each that is or may be used from outside them all, one such place."""

    def is_outside(place: Place) -> bool:
        return not any(one.path == place.path and place.line in one.lines for one in removed)

    uses: dict[Removable, str] = {}
    async with open_lookup(tree, workspaces.store.root, workspaces.config) as lookup:
        for one in (one for one in removed if one.name):
            try:
                async with workspaces.floor.shared():
                    places = await lookup.references(f"{one.path}::{one.name}")
            except Rejected as doubt:
                uses[one] = str(doubt)
                continue
            outside = (f"{place.path}:{place.line}" for place in places if is_outside(place))
            if place := next(outside, "") or await to_thread.run_sync(_spelt, tree, one):
                uses[one] = place
    return uses


def may_be_public(one: Removable, tree: Tree) -> bool:
    """A distributed package has users whom no search of the repository can find."""
    settings = tree.read("pyproject.toml") if "pyproject.toml" in tree else b""
    is_library = "setup.py" in tree or re.search(rb"(?m)^\[(project|build-system)\]", settings)
    is_private = not one.name or any(part.startswith("_") for part in one.name.split("."))
    return bool(is_library) and not is_private


@lru_cache(maxsize=2)
def contents(tree: Tree) -> dict[str, bytes]:
    return tree.read_many(path for path in tree.paths if tree.mode(path) != LINK)


def _spelt(tree: Tree, one: Removable) -> str:
    """A place that names it in a string or a script, or may build its name as it runs."""
    word = re.escape(one.word.encode())
    for path, data in contents(tree).items():
        is_python = path.endswith(".py")
        if one.word.encode() in data:
            named = rb"[\"'][\w.:]*\b%s[\"']" % word if is_python else rb"\b%s\b" % word
            if found := re.search(named, data):
                return _place(path, data, found.start())
        for found in COMPUTED.finditer(data) if is_python else ():
            pieces = PIECE.findall(text_of(found[1]))
            if any(one.word.startswith(a) if a else one.word.endswith(z) for a, z in pieces):
                return _place(path, data, found.start())
    return ""


def _place(path: str, data: bytes, offset: int) -> str:
    line = data.count(b"\n", 0, offset) + 1
    return f"{path}:{line}"


def _unused(tree: Tree, files: Sequence[str]) -> list[Removable]:
    """Vulture reads only the group's files, since another file's use shows in its words."""
    from vulture import Vulture  # type: ignore[import-untyped]

    everything, vulture = contents(tree), Vulture()
    code = {path: parse(path, everything[path]) for path in files if path in everything}
    for path in (path for path in code if code[path].body):
        with suppress(RecursionError):
            vulture.scan(text_of(everything[path]), filename=path)
    unused = {(str(item.filename), item.name) for item in vulture.get_unused_code()}
    others = [data for path, data in everything.items() if path not in code]
    return [
        one
        for path in code
        for one in removable(path, code[path])
        if (path, one.word) in unused and not any(one.word.encode() in data for data in others)
    ]
