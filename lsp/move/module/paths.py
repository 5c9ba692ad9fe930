"""Paths and links that lead to a moving module's files."""

import os
import posixpath
import re

from lsp.move.draft import Draft
from lsp.move.module.route import Route
from lsp.move.references import URL
from lsp.python.layout import SUFFIXES
from lsp.python.occurrences import Occurrence, is_history
from shippies.scope import directory, lineage
from shippies.tree import LINK, Edits, File, Tree

PREFIX = re.compile(r"(?<![\w./-])((?:(?<=\$)\w+)?/?(?:\.\.?/)*)((?:[\w.-]+/)*)$")
"""The part of a path before a name: a start that could be anywhere, then folders."""
REST = re.compile(r"(?:/[\w.*-]*)*")
BUILD_FILES = ("", ".toml", ".cfg", ".ini", ".in", ".yml", ".yaml", ".sh", ".mk")
JOINED = re.compile(r"""(?:/|join\w*\(.*,)\s*["']$""")


def rewrite_paths(draft: Draft, route: Route) -> None:
    old = route.old.base
    moved = {p: route.files[p] for p in (old + end for end in SUFFIXES) if p in route.files}
    if old in draft.layout.folders:
        moved[old] = route.new.base
    for path, new in moved.items():
        name = posixpath.basename(path)
        for text in draft.project.containing(name):
            for start in () if is_history(text.path) else text.find(name):
                found = Occurrence(text, start, start + len(name), "config")
                _rewrite(draft, route, found, path, new)


def _rewrite(draft: Draft, route: Route, found: Occurrence, old: str, new: str) -> None:
    prefix = PREFIX.search(found.before[-300:])
    if not prefix or URL.search(found.before) or re.match(r"[.-]\w", found.after):
        return
    lead, written = prefix[1], prefix[2] + posixpath.basename(old)
    if not f"/{old}".endswith(f"/{written}"):
        return
    anchor, here = old[: -len(written) - 1] or ".", directory(found.text.path)
    beside = posixpath.normpath(posixpath.join(here, lead + written))
    if beside != old and (_exists(draft, beside) or (written != old and _exists(draft, written))):
        return
    is_placed = beside == old or anchor == "." or "/" in written
    if not (is_placed and _is_path(draft, found, old, written)):
        if is_placed and JOINED.search(found.before) and found.after[:1] in ("'", '"'):
            draft.doubt(found, f"this may be a part of the path {old}, which is now {new}")
        return
    start = found.start - len(prefix[2])
    if beside == old and (anchor != "." or lead.startswith("..")):
        relative = posixpath.relpath(new, directory(route.path(found.text.path)))
        draft.replace(found, "./" * (lead == "./") + relative, start - len(lead))
    elif anchor in lineage(new):
        draft.replace(found, posixpath.relpath(new, anchor), start)
    else:
        draft.doubt(found, f"this path may mean {old}, which is now {new}")


def _exists(draft: Draft, path: str) -> bool:
    return path in draft.project.tree or path in draft.layout.folders


def _is_path(draft: Draft, found: Occurrence, old: str, written: str) -> bool:
    """A folder's name is also a word, and `geo/` may be a route of a web application."""
    if old in draft.project.tree:
        return True
    rest = REST.match(found.after)
    tail = rest[0].rstrip(".") if rest else ""
    if tail.strip("/"):
        return "*" in tail or _exists(draft, old + tail.rstrip("/"))
    is_build = posixpath.splitext(found.text.path)[1] in BUILD_FILES
    return "/" in written or (is_build and bool(tail))


def relinked(tree: Tree, route: Route) -> Edits:
    """The relative links whose two ends are no longer as far apart."""
    edits = {}
    for path, data in tree.read_many(p for p in tree.paths if tree.mode(p) == LINK).items():
        end = posixpath.normpath(posixpath.join(directory(path), os.fsdecode(data)))
        new_path, new_end = route.path(path), route.files.get(end) or route.folder(end)
        if (new_path, new_end) != (path, end) and not posixpath.isabs(end):
            # The root is made deep enough for a link that leads out of it.
            root = "/root" * (1 + end.count("../"))
            link = posixpath.relpath(f"{root}/{new_end}", f"{root}/{directory(new_path)}")
            edits[new_path] = File(os.fsencode(link), LINK)
    return edits
