"""A workspace, for as long as one holder has it."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from anyio import to_thread

from shippies.checkout import mode_of, read_file, would_ignore
from shippies.errors import Rejected, Unavailable
from shippies.git import Git
from shippies.process import Finished, Watch
from shippies.sandbox import Isolation, launch
from shippies.sandbox.policy import View
from shippies.scope import lineage
from shippies.secrets import Secrets
from shippies.store import Store
from shippies.tree import Edits, File
from shippies.workspace.contents import put
from shippies.workspace.slot import Slot, remove
from shippies.workspace.survey import LEFT_OUT

LITTER = {*LEFT_OUT, "__pycache__", ".hypothesis", ".coverage", ".DS_Store", "node_modules"}
MAX_CHANGE = 512 * 2**20
LEAST_ROOM = 2 * 2**20
SHELL = shutil.which("bash") or "/bin/sh"


@dataclass(frozen=True)
class Workspace:
    store: Store
    commit: str
    slot: Slot
    isolation: Isolation
    view: View
    root: Path
    """Where its commands see it."""
    variables: dict[str, str]
    secrets: Secrets
    python: Path
    """The project's interpreter, or the one that `setup` made."""
    differs: set[str]
    """The paths in which the commit differs from the checkout."""
    is_foreign: Callable[[str], bool]
    """Whether a path is in a submodule or an environment, and so no part of any commit."""
    written: set[str] = field(default_factory=set)

    @property
    def folder(self) -> Path:
        return self.view.folder

    @property
    def scratch(self) -> Path:
        return self.view.scratch

    async def run(
        self,
        command: str,
        *,
        args: Sequence[str] = (),
        env: Mapping[str, str] = {},
        stdin: str = "",
        timeout: float,
        watch: Watch | None = None,
    ) -> Finished:
        argv = [SHELL, "-c", command, "shippies", *args]
        done = await launch.run(
            self.isolation, self.view, argv, self.variables | dict(env), stdin, timeout, watch
        )
        # What it did or failed to do may then be the disk's fault, and no step is to blame.
        if shutil.disk_usage(self.slot.folder).free < LEAST_ROOM:
            raise Unavailable(f"The disk that holds {self.store.folder} is full. Make room there.")
        return replace(done, output=await to_thread.run_sync(self.secrets.mask, done.output))

    async def capture(self) -> Edits:
        """What changed since the lease, less ignored files and litter."""
        try:
            return await to_thread.run_sync(self._capture)
        except OSError as error:
            path = os.path.relpath(error.filename or self.folder, self.folder)
            raise Rejected(f"{path[:200]} cannot be read: {error.strerror}.") from None

    async def write(self, edits: Edits) -> None:
        await to_thread.run_sync(self._write, edits)

    def _capture(self) -> Edits:
        tree = self.store.tree(self.commit)
        touched = self.slot.touched(lambda folder: os.path.basename(folder) != ".git")
        modes = {path: self._mode(path) for path in touched}
        known = [path for path in touched if path in tree]
        made = {path: mode for path, mode in modes.items() if mode and path not in tree}
        # A file that was moved to where git ignores it would otherwise be lost.
        lost = set(tree.read_many(path for path in known if not modes[path]).values()) - {b""}
        sizes = set(map(len, lost))
        moved = {
            path
            for path, mode in made.items()
            if os.lstat(self.folder / path).st_size in sizes
            and read_file(self.folder / path, mode) in lost
        }
        new = self._wanted(list(made), moved)
        present = {path: mode for path in (*known, *new) if (mode := modes[path])}
        if sum(os.lstat(self.folder / path).st_size for path in present) > MAX_CHANGE:
            raise Rejected(f"The changed files hold more than {MAX_CHANGE >> 20} MB.")
        files = {p: File(read_file(self.folder / p, mode), mode) for p, mode in present.items()}
        return tree.real({path: files.get(path) for path in sorted((*known, *new))})

    def _mode(self, path: str) -> str | None:
        """A path under a folder that has become a link is gone, whatever the link leads to."""
        _, *folders = lineage(path)
        if any(os.path.islink(self.folder / folder) for folder in folders):
            return None
        if not (mode := mode_of(self.folder / path)) and (self.folder / path).is_fifo():
            (self.folder / path).unlink()  # git would wait for ever on a pipe named .gitignore.
        return mode

    def _wanted(self, new: list[str], moved: set[str]) -> list[str]:
        """By the workspace's `.gitignore` files, and by the user's own ignore rules."""
        ours = self.written.intersection(new)
        rest = [p for p in new if LITTER.isdisjoint(p.split("/")) and not self.is_foreign(p)]
        if not rest:
            return list(ours)
        theirs = Git(self.store.root).line("rev-parse", "--absolute-git-dir")
        git = Git(self.folder).using(GIT_DIR=theirs, GIT_WORK_TREE=self.folder)
        ignored = set(would_ignore(git, rest, "--no-index")) - moved
        return list(ours | (set(rest) - ignored))

    def _write(self, edits: Edits) -> None:
        for path, file in sorted(edits.items(), key=lambda edit: edit[1] is not None):
            target = self.folder / path
            for folder in reversed(list(lineage(path))[1:]):
                if mode_of(self.folder / folder):
                    (self.folder / folder).unlink()  # A link would lead the write outside.
            remove(target)
            # Python trusts a .pyc whose source has the same size and second.
            if not (cache := target.parent / "__pycache__").is_symlink():
                for compiled in cache.glob("*.pyc"):
                    if compiled.name.partition(".")[0] == target.stem:
                        remove(compiled)
            if file:
                put(target, file)
        self.written.update(edits)
