"""Changes to what an editor was not shown."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shippies.checkout import would_ignore
from shippies.errors import Unavailable
from shippies.git import Git
from shippies.guards.diff import Diff
from shippies.scope import matcher
from shippies.secrets import MASK
from shippies.source import text_of


def indiscretions(diff: Diff, private: Sequence[str], root: Path) -> Iterator[str]:
    """Each change to a private or ignored path, and each mask written in a secret's place."""
    for path in filter(matcher(private), diff.edits):
        yield f"{path}: this path is private, so it cannot be changed."
    new = [path for path in diff.edits if path not in diff.before]
    try:
        for path in would_ignore(Git(root), new) if new else ():
            yield f"{path}: git ignores this path, so it cannot be part of a change."
    except Unavailable as error:
        yield f"A new file is outside the repository, in a submodule or beyond a link ({error})."
    for revision in diff.revisions:
        if text_of(revision.new).count(MASK) > text_of(revision.old).count(MASK):
            yield f"{revision.path}: {MASK} stands for a hidden value. Leave that line as it was."
