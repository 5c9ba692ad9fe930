"""What depends on where a moving module's files are: paths to them, and paths from them."""

import ast
import os
import posixpath
import re
from collections.abc import Iterator

from lsp.move.address import Address
from lsp.move.draft import Draft
from lsp.move.references import URL
from lsp.move.route import Route
from lsp.python.layout import MANIFESTS, SUFFIXES
from lsp.python.occurrences import Occurrence, is_history, occurrences_in
from shippies.scope import directory, lineage
from shippies.tree import LINK, Edits, File, Tree

PREFIX = re.compile(r"(?<![\w./-])((?:(?<=\$)\w+)?/?(?:\.\.?/)*)((?:[\w.-]+/)*)$")
"""The part of a path before a name: a start that could be anywhere, then folders."""
REST = re.compile(r"(?:/[\w.*-]*)*")
BUILD_FILES = ("", ".toml", ".cfg", ".ini", ".in", ".yml", ".yaml", ".sh", ".mk")
JOINED = re.compile(r"""(?:/|join\w*\(.*,)\s*["']$""")
CLIMB = re.compile(r"\.parent\b|dirname\(|\.\.(?!\.)|pardir|with_name\(|parents\[(\d+)\]")


def rewrite_paths(draft: Draft, route: Route) -> None:
    old = route.old.base
    moved = {p: route.files[p] for p in (old + end for end in SUFFIXES) if p in route.files}
    if old in draft.layout.folders:
        moved[old] = route.new.base
    for path, new in moved.items():
        name = posixpath.basename(path)
        for text in draft.project.containing(name):
            for start in () if is_history(text.path) else text.find(name):
                _rewrite(
                    draft, route, Occurrence(text, start, start + len(name), "config"), path, new
                )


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


def doubt_own_paths(draft: Draft, route: Route) -> None:
    """Code that finds things from its own place, and will now find others."""
    for found in _own(draft, route, "__file__"):
        statement = next(node for node in found.chain[::-1] if isinstance(node, ast.stmt))
        steps = CLIMB.finditer(found.scope.module.code(statement))
        height = sum(int(step[1] or 0) + 1 for step in steps)
        path = found.text.path
        if height and _above(route.path(path), height) != _moved(route, _above(path, height)):
            draft.doubt(found, f"this path starts from a file that is now {route.path(path)}")
    for found in _own(draft, route, "__package__"):
        if not route.keeps_package and not route.old.holds(directory(found.text.path)):
            draft.doubt(found, f"__package__ is now {route.new.parent.dotted!r}")


def _own(draft: Draft, route: Route, name: str) -> Iterator[Occurrence]:
    for path in route.files:
        is_source = path.endswith(".py") and draft.project.mentions(path, name)
        if is_source and (text := draft.project.text(path)):
            every = occurrences_in(draft.project, text, name)
            yield from (found for found in every if isinstance(found.node, ast.Name))


def _above(path: str, height: int) -> str:
    return [*lineage(path)][: height + 1][-1]


def _moved(route: Route, folder: str) -> str:
    return route.new.base + folder[len(route.old.base) :] if route.old.holds(folder) else folder


def relinked(tree: Tree, route: Route) -> Edits:
    """The relative links whose two ends are no longer as far apart."""
    edits = {}
    for path, data in tree.read_many(p for p in tree.paths if tree.mode(p) == LINK).items():
        end = posixpath.normpath(posixpath.join(directory(path), os.fsdecode(data)))
        new_path, new_end = route.path(path), route.files.get(end) or _moved(route, end)
        if (new_path, new_end) != (path, end) and not posixpath.isabs(end):
            # The root is made deep enough for a link that leads out of it.
            root = "/root" * (1 + end.count("../"))
            link = posixpath.relpath(f"{root}/{new_end}", f"{root}/{directory(new_path)}")
            edits[new_path] = File(os.fsencode(link), LINK)
    return edits


def list_new_packages(draft: Draft, new: Address, inits: list[str]) -> None:
    """setuptools ships only the packages that are listed, where they are listed."""
    step = new.parent
    names: list[str] = []
    for _ in inits:
        names.insert(0, step.dotted)
        step = step.parent
    folders = lineage(new.root) if names and step.dotted else ()
    for path in (posixpath.normpath(f"{up}/{name}") for up in folders for name in MANIFESTS):
        text = draft.project.text(path)
        pattern = rf"""\bpackages\s*=\s*\[[^\]]*?(\s*)(["']){re.escape(step.dotted)}\2"""
        if text and "setup" in text.content and (entry := re.search(pattern, text.content)):
            gap, quote = entry[1] or " ", entry[2]
            added = "".join(f",{gap}{quote}{name}{quote}" for name in names)
            draft.patch.insert(text, entry.end(), added)


def doubt_computed_names(draft: Draft, route: Route) -> None:
    """`import_module(f"yard.{name}")` may give the module that is leaving."""
    package = route.old.parent.dotted
    computed = re.compile(rf"""["']{re.escape(package)}\.(?:["']\s*\+|%s|\{{)""")
    for path in draft.layout.sources if package else ():
        is_near = any(draft.project.mentions(path, f"{quote}{package}.") for quote in "\"'")
        if is_near and (text := draft.project.text(path)) and "import" in text.content:
            for match in computed.finditer(text.content):
                found = Occurrence(text, *match.span(), "string")
                draft.doubt(found, f"this computed name may be that of {route.old.dotted}")
