"""What an agent has before it: a tree in memory, its changes, and what it has read."""

import posixpath
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from shippies.config import Config
from shippies.errors import Rejected, did_you_mean
from shippies.guards.diff import Diff
from shippies.guards.scope import trespasses
from shippies.scope import matcher
from shippies.secrets import MASK
from shippies.source import Source
from shippies.syntax import broken
from shippies.tree import LINK, Edits, File, Tree
from subagents.excerpts import Excerpt
from subagents.outline import lines_of
from subagents.reader import public

LONGEST_OUTPUT = 12_000


@dataclass(frozen=True)
class Objection:
    """Why the validator would not accept some edits."""

    text: str
    failing: int | None = None
    """How many more tests fail than without the edits. `None` if the tests were not reached."""


Check = Callable[[Edits], Awaitable[Objection | None]]


@dataclass(frozen=True)
class Tested:
    edits: Edits
    failing: int


class GaveUp(Rejected):
    def __init__(self, reason: str, edits: Edits) -> None:
        super().__init__(f"the editor gave up: {reason}")
        self.edits = edits
        """The best state that it had reached."""


@dataclass
class Desk:
    base: Tree
    root: Path
    config: Config
    files: Collection[str] = ()
    """The files that may be changed."""
    language: str = "python"
    check: Check | None = None
    edits: dict[str, File | None] = field(default_factory=dict)
    best: Tested | None = None
    changes: int = 0
    done: bool | None = None
    """What the agent said, with its last edit, about being done."""
    _seen: dict[str, set[int]] = field(default_factory=dict)
    _outputs: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._public = self.tree = public(self.base, self.config)
        """`tree` is the files as they now are, less the private ones."""

    @property
    def best_edits(self) -> Edits:
        """The edits with which fewest tests failed, or the latest if none were an improvement."""
        return self.best.edits if self.best and self.best.failing < 0 else self.edits

    def path(self, typed: str) -> str:
        """The path as the tree spells it."""
        path = posixpath.normpath(typed.strip())
        if matcher(self.config.private)(path):
            raise Rejected(f"{path} is private.")
        return path

    def text(self, path: str) -> str:
        if path in self._outputs:
            return self._outputs[path]
        tree = self.tree
        if path not in tree:
            name = posixpath.basename(path)
            near = [*self.files, *(other for other in tree.paths if other.endswith(name))][:500]
            raise Rejected(f"there is no file {path}.{did_you_mean(path, near)}")
        if tree.mode(path) == LINK:
            raise Rejected(f"{path} is a link to {tree.read(path).decode(errors='replace')}.")
        self._hold(path)
        return Source.decode(path, self.tree.read(path)).text

    def _hold(self, path: str) -> None:
        """Keep a file in memory. One edit reads it six times, and each read would start git."""
        if path not in self.tree.edits:
            held = {path: self.base.file(path)}
            self.base, self._public = self.base.after(held), self._public.after(held)
            self.tree = self.tree.after(held)

    def saw(self, path: str, span: range) -> None:
        self._seen.setdefault(path, set()).update(span)

    def show(self, path: str, span: range) -> str:
        """As many of these lines as one tool result holds. They then count as read."""
        lines, size, stop = lines_of(self.text(path)), 0, max(span.start, 0)
        while stop < min(span.stop, len(lines)) and size + len(lines[stop]) < LONGEST_OUTPUT - 500:
            size, stop = size + len(lines[stop]), stop + 1
        excerpt = Excerpt.of(path, lines, range(span.start, max(stop, span.start + 1)))
        self.saw(path, excerpt.span)
        return excerpt.text()

    def has_read(self, path: str, span: range) -> bool:
        """An insertion, which has no lines of its own, needs a line beside it."""
        seen = self._seen.get(path, set())
        return seen.issuperset(span) if span else not seen.isdisjoint((span.start - 1, span.start))

    def spilled(self, output: str) -> str:
        """`output`, or where it is long, its two ends and the name of a file that holds it all."""
        if len(output) <= LONGEST_OUTPUT:
            return output
        name = f"@output-{len(self._outputs) + 1}"
        self._outputs[name] = output
        rest = f"[... read the file {name} for all {len(lines_of(output))} lines ...]"
        return f"{output[:2000]}\n{rest}\n{output[-2000:]}"

    def revised(self, path: str, text: str) -> Edits:
        tree = self.tree
        source = Source.decode(path, tree.read(path)) if path in tree else Source(path, "")
        if text.count(MASK) > source.text.count(MASK):
            raise Rejected(f"{MASK} stands for a secret. Edit around it, and leave it as it is.")
        return {path: tree.revised(path, source.encode(text))}

    def require_own(self, edits: Edits) -> None:
        if reason := next(trespasses(Diff.of(self.base, edits), self.files), None):
            raise Rejected(reason)

    def change(self, edits: Edits) -> None:
        """Make the edits, unless they are not the group's to make or break a file's syntax."""
        self.require_own(edits)
        if error := broken(self.tree, edits):
            raise Rejected(f"{error}. The edit was undone.")
        self.restore({**self.edits, **edits})
        self.changes += 1

    def restore(self, edits: Edits) -> None:
        """Let these be all the edits. Lines that they change no longer count as read."""
        after = self._public.after(edits)
        for path in {*edits, *self.edits} & self._seen.keys():
            if edits.get(path) != self.edits.get(path):
                text = Source.decode(path, after.read(path)).text if path in after else ""
                old, new = differing(self.text(path), text)
                seen = self._seen.pop(path)
                if path in after:
                    shift = new.stop - old.stop
                    self._seen[path] = {n + shift * (n >= old.stop) for n in seen if n not in old}
        self.edits = {path: f for path, f in edits.items() if f != self.base.file(path)}
        self.tree = after


def differing(before: str, after: str) -> tuple[range, range]:
    """The lines of each text from the first difference to the last."""
    old, new = lines_of(before), lines_of(after)
    start = _alike(old, new)
    end = _alike(old[start:][::-1], new[start:][::-1])
    return range(start, len(old) - end), range(start, len(new) - end)


def _alike(old: list[str], new: list[str]) -> int:
    unlike = (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(unlike, min(len(old), len(new)))
