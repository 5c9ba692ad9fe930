"""What a repository's AGENTS.md files say."""

import posixpath
from collections.abc import Sequence

from shippies.errors import Rejected
from shippies.scope import directory, lineage
from shippies.source import Source, text_of
from shippies.tree import LINK, Tree

LONGEST_GUIDANCE = 32 * 1024


def guidance(tree: Tree, files: Sequence[str]) -> str:
    """The AGENTS.md files over `files`, from the root down: the nearest has the last word."""
    folders = {folder for path in files for folder in lineage(directory(path))}
    paths = []
    for folder in sorted(folders, key=lambda folder: (folder != ".", folder.split("/"))):
        names = (posixpath.normpath(f"{folder}/AGENTS{end}") for end in (".override.md", ".md"))
        paths += [name for name in names if name in tree][:1]
    parts: list[str] = []
    room = LONGEST_GUIDANCE
    for path in reversed(paths):
        if text := _text(tree, path).strip()[:room]:
            parts.insert(
                0, f"{path} says (a nearer AGENTS.md prevails, the task over all):\n{text}"
            )
            room -= len(text)
    return "\n\n".join(parts)


def _text(tree: Tree, path: str) -> str:
    # AGENTS.md is often a link to another agent's file.
    if tree.mode(path) == LINK:
        path = posixpath.normpath(posixpath.join(directory(path), text_of(tree.read(path))))
    if tree.mode(path) in (None, LINK):
        return ""
    try:
        return Source.decode(path, tree.read(path)).text
    except Rejected:
        return ""
