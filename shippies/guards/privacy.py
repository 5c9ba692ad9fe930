"""Changes to what an editor was not shown."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shippies.git import Git, nul_separated
from shippies.guards.diff import Diff
from shippies.scope import matcher
from shippies.secrets import MASK
from shippies.source import text_of


def indiscretions(diff: Diff, private: Sequence[str], root: Path) -> Iterator[str]:
    """Each change to a private or ignored path, and each mask written in a secret's place."""
    for path in filter(matcher(private), diff.edits):
        yield f"{path}: this path is private, so it cannot be changed."
    for path in _ignored(root, [path for path in diff.edits if path not in diff.before]):
        yield f"{path}: git ignores this path, so it cannot be part of a change."
    for revision in diff.revisions:
        if text_of(revision.new).count(MASK) > text_of(revision.old).count(MASK):
            yield f"{revision.path}: {MASK} stands for a hidden value. Leave that line as it was."


def _ignored(root: Path, paths: list[str]) -> list[str]:
    # git gives up (128) on a path beyond a link or outside the checkout, which scope rejects.
    git = Git(root).using(GIT_LITERAL_PATHSPECS="0")
    asked = nul_separated([f"./{path}" for path in paths])
    found = (
        git.fields("check-ignore", "-z", "--stdin", stdin=asked, ok=(0, 1, 128)) if paths else []
    )
    return [path.removeprefix("./") for path in found]
