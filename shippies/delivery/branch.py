"""Commit a change on a new branch, on top of HEAD and without the user's uncommitted work."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from shippies.errors import Refused, Unavailable
from shippies.git import Git, nul_separated
from shippies.store import Store
from shippies.tree import Edits, File

SUBMODULE = "160000"


@dataclass(frozen=True)
class Commit:
    message: str
    edits: Edits
    moves: Mapping[str, str] = field(default_factory=dict)


class Head:
    """The user's HEAD, beside a run's base."""

    def __init__(self, store: Store, base: str) -> None:
        self.git, self.base = Git(store.root), store.tree(base)
        self.id = self.git.line("rev-parse", "--verify", "--quiet", "HEAD", ok=(0, 1))
        if not self.id:
            raise Refused("This checkout has no commit yet for a branch to start from.")
        self.difference = self._difference(store.git.entries(base))
        """The edits that turn the base into HEAD."""

    def check_name(self, name: str) -> None:
        if self.git.line("check-ref-format", "--branch", name, ok=(0, 128)) != name:
            raise Refused(f"{name!r} is not a valid branch name.")
        if self.git.line("rev-parse", "--verify", "--quiet", f"refs/heads/{name}", ok=(0, 1)):
            raise Refused(f"The branch {name!r} exists already. Choose another name.")

    def transplant(self, commits: Sequence[Commit]) -> list[Commit]:
        """Changes to the base, as changes to HEAD. Those to untracked files are dropped."""
        base, head = self.base, self.base.after(self.difference)
        moved = []
        for commit in commits:
            theirs, ours = base.files(commit.edits), head.files(commit.edits)
            private = {commit.moves.get(path) for path in theirs if theirs[path] and not ours[path]}
            edits = {
                path: file
                if ours[path] == theirs[path]
                else self._merged(path, ours[path], theirs[path], file)
                for path, file in commit.edits.items()
                if ours[path] or not (theirs[path] or path in private)
            }
            if edits := dict(head.real(edits)):
                moved.append(Commit(commit.message, edits))
            base, head = base.after(commit.edits), head.after(edits)
        return moved

    def commit(self, commits: Sequence[Commit], parent: str = "") -> str:
        """Make the commits, through the user's filters, and return the last. No ref names it."""
        tip = parent or self.id
        with _nothing_made():
            for commit in commits:
                with self._staged(tip, commit.edits) as git:
                    tree = git.line("write-tree")
                tip = self.git.line("commit-tree", tree, "-p", tip, stdin=commit.message.encode())
        return tip

    def publish(self, tips: Mapping[str, str]) -> None:
        """Make all of these branches or none. git drops a transaction that lacks its last line."""
        lines = [f"create refs/heads/{name} {tip}\n" for name, tip in tips.items()]
        with _nothing_made():
            self.git("update-ref", "--stdin", stdin=os.fsencode(f"start\n{''.join(lines)}commit\n"))

    def _difference(self, base: dict[str, tuple[str, str]]) -> Edits:
        head = {p: entry for p, entry in self.git.entries(self.id).items() if entry[0] != SUBMODULE}
        unlike = [path for path in head if path in base and head[path] != base[path]]
        # The store holds working-tree bytes, which may differ from git's only by a filter.
        with self._staged(self.id, self.base.files(unlike), "--info-only") as git:
            edited = git.fields("diff-index", "--cached", "--name-only", "-z", self.id)
        return dict.fromkeys(base.keys() - head.keys()) | {
            path: File(self.git("cat-file", "--filters", f"{self.id}:{path}"), head[path][0])
            for path in [*edited, *(head.keys() - base.keys())]
        }

    @contextmanager
    def _staged(self, commit: str, edits: Edits, *options: str) -> Iterator[Git]:
        """An index of our own, holding `commit` with the edits."""
        with TemporaryDirectory() as temp:
            files = Path(temp, "files")
            files.mkdir()
            git = Git(files).using(
                GIT_DIR=self.git.line("rev-parse", "--absolute-git-dir"),
                GIT_WORK_TREE=files,
                GIT_INDEX_FILE=Path(temp, "index"),
            )
            for path, file in edits.items():
                if file:
                    file.write(files / path)
            git("read-tree", commit)
            update = ("update-index", "--add", "--remove", "--replace", *options, "-z", "--stdin")
            paths = nul_separated(sorted(edits, key=lambda path: bool(edits[path])))
            git(*self._filters(), *update, stdin=paths)
            yield git

    def _filters(self) -> Iterator[str]:
        """Options that start the user's filters in the checkout, where their scripts are."""
        query = ("config", "-z", "--get-regexp", r"^filter\..*\.(clean|process)$", ".")
        for entry in self.git.fields(*query, ok=(0, 1)):
            name, _, command = entry.partition("\n")
            yield from ("-c", f"{name}=cd {shlex.quote(str(self.git.folder))} && {command}")

    def _merged(self, path: str, head: File | None, base: File | None, new: File | None) -> File:
        if head and base and new:
            with TemporaryDirectory() as temp:
                for name, file in (("head", head), ("base", base), ("new", new)):
                    File(file.data).write(Path(temp, name))
                try:
                    data = Git(Path(temp))("merge-file", "--stdout", "head", "base", "new")
                    return File(data, head.mode if new.mode == base.mode else new.mode)
                except Unavailable:
                    pass
        raise Refused(
            f"The change to {path} cannot be told apart from your own uncommitted work there. "
            "Commit that work first, or apply to the working tree."
        )


@contextmanager
def _nothing_made() -> Iterator[None]:
    try:
        yield
    except (Unavailable, OSError) as error:
        raise Refused(f"No branch was made: {error}") from None
