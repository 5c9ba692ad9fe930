"""A workspace, for as long as one holder has it."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from anyio import to_thread

from shippies.checkout import mode_of
from shippies.errors import Rejected, Unavailable
from shippies.process import Finished, Watch
from shippies.sandbox import Isolation, launch
from shippies.sandbox.policy import View
from shippies.scope import lineage
from shippies.secrets import Secrets
from shippies.store import Store
from shippies.tree import Edits
from shippies.workspace.capture import changes
from shippies.workspace.contents import put
from shippies.workspace.slot import Slot, remove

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
            return await to_thread.run_sync(
                changes, self.store, self.commit, self.slot, self.is_foreign, self.written
            )
        except OSError as error:
            path = os.path.relpath(error.filename or self.folder, self.folder)
            raise Rejected(f"{path[:200]} cannot be read: {error.strerror}.") from None

    async def write(self, edits: Edits) -> None:
        await to_thread.run_sync(self._write, edits)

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
