"""Leasing workspaces from a pool of folders that outlives the run."""

import os
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import anyio
from anyio import to_thread

from shippies.config import Config
from shippies.errors import Refused, Rejected, Unavailable
from shippies.sandbox import Access, Isolation, launch
from shippies.sandbox.variables import inherited
from shippies.secrets import Secrets
from shippies.store import Store
from shippies.workspace import installation as installer
from shippies.workspace.builder import Builder
from shippies.workspace.expiry import POOL
from shippies.workspace.floor import Floor
from shippies.workspace.installation import Installation
from shippies.workspace.interpreter import Interpreter, find_interpreter
from shippies.workspace.lease import Workspace
from shippies.workspace.slot import Slot, free_slot

Result = TypeVar("Result")


class Workspaces:
    """Nothing is looked at, or started, until it is first needed."""

    def __init__(self, store: Store, config: Config, *, sandbox: bool = True) -> None:
        self.store, self.config = store, config
        self.floor = Floor()
        self._must_confine = sandbox
        self._folder = store.folder / POOL
        # Filling a folder is bound by the interpreter lock, so threads would only get in the way.
        self._disk = anyio.CapacityLimiter(1)
        self._installing = defaultdict[str, anyio.Lock](anyio.Lock)
        self._installations: dict[str, Installation | Rejected] = {}
        self._fingerprints: dict[tuple[str, str], str] = {}
        self._used: set[Slot] = set()

    @cached_property
    def isolation(self) -> Isolation:
        return launch.choose_isolation() if self._must_confine else "none"

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets.of(self.store.root, (m.api_key_env for m in self.config.models.values()))

    @property
    def python(self) -> Path:
        return self._interpreter.program

    def require_sandbox(self) -> None:
        if self._must_confine and self.isolation == "none":
            causes = filter(None, [launch.fault("bubblewrap"), launch.fault("landlock")])
            raise Refused(
                "Code from a model or an agent runs only in a sandbox, and there is none "
                f"({'; '.join(causes) or f'{launch.CHOICE} is none'}). Install bubblewrap, "
                "or pass --no-sandbox to run that code with all of your own rights."
            )

    @asynccontextmanager
    async def lease(self, commit: str, access: Access, setup: str = "") -> AsyncIterator[Workspace]:
        """A workspace that holds `commit`, and nothing that an earlier holder left."""
        async with self.floor.shared(), self._lease(commit, access, setup) as workspace:
            yield workspace

    def sweep(self) -> None:
        """Remove what commands wrote. It reads whole trees, so it waits for the end of a run."""
        while self._used:
            with suppress(OSError), (slot := self._used.pop()).taken() as is_ours:
                if is_ours:
                    slot.sweep([*slot.touched(lambda folder: folder != ".git"), ".git"])

    @asynccontextmanager
    async def _lease(self, commit: str, access: Access, setup: str) -> AsyncIterator[Workspace]:
        if access.trust != "user":
            self.require_sandbox()
        installation = await self._install(commit, access, setup) if setup else None
        # Agents have slots of their own, or the ignored files would be copied in and out.
        with free_slot(self._folder / ("agents" if access.trust == "agent" else "slots")) as slot:
            self._used.add(slot)
            workspace = await self._on_disk(
                lambda: self._builder.workspace(slot, commit, access, installation)
            )
            try:
                yield workspace
                if access.trust == "user":
                    await self._on_disk(lambda: self._builder.keep_bytecode(workspace))
            finally:
                with anyio.CancelScope(shield=True):
                    await to_thread.run_sync(slot.sweep, self.secrets.files)

    async def _on_disk(self, work: Callable[[], Result]) -> Result:
        try:
            return await to_thread.run_sync(work, limiter=self._disk)
        except OSError as error:
            raise Unavailable(f"A workspace could not be made in {self._folder}: {error}") from None

    async def _install(self, commit: str, access: Access, command: str) -> Installation:
        base = await self._on_disk(lambda: self._builder.baseline.commit)
        name = await self._on_disk(lambda: self._fingerprint(commit, command))
        trusted = access.trust == "user"
        if name == await self._on_disk(lambda: self._fingerprint(base, command)):
            commit, trusted = base, True
        # What a model's code installed serves only other code from a model.
        if not (trusted or (self._folder / "installed" / name).exists()):
            name += "-untrusted"
        async with self._installing[name]:
            if name not in self._installations:
                folder = self._folder / "installed" / name
                self._installations[name] = await self._run_setup(commit, trusted, command, folder)
        if isinstance(result := self._installations[name], Rejected):
            raise result
        return result

    async def _run_setup(
        self, commit: str, trusted: bool, command: str, folder: Path
    ) -> Installation | Rejected:
        tracked = await self._on_disk(lambda: set(self.store.tree(commit).paths))
        if not folder.exists():
            with free_slot(self._folder / "slots") as slot:
                workspace = await self._on_disk(
                    lambda: self._builder.for_setup(slot, commit, trusted)
                )
                done = await workspace.run(command, timeout=installer.TIMEOUT)
                if done.code != 0:
                    return installer.failure(done.code, done.output)
                root = None if workspace.root == self.store.root else self.store.root
                await self._on_disk(lambda: installer.keep(slot, tracked, folder, root))
        return await self._on_disk(lambda: Installation.load(folder, tracked))

    def _fingerprint(self, commit: str, command: str) -> str:
        if (commit, command) not in self._fingerprints:
            digest = installer.fingerprint(command, self.store.tree(commit), self._interpreter)
            place = "mounted" if self.isolation == "bubblewrap" else "linked"
            self._fingerprints[commit, command] = f"{digest}-{place}"
        return self._fingerprints[commit, command]

    @cached_property
    def _interpreter(self) -> Interpreter:
        return find_interpreter(self.store.root, inherited(os.environ, "user", self.config))

    @cached_property
    def _builder(self) -> Builder:
        # With no isolation, a write to what is borrowed reaches the checkout.
        borrows = self.isolation != "none" or not self._must_confine
        python, folder = self._interpreter, self._folder
        return Builder(
            self.store, self.config, self.isolation, python, self.secrets, folder, borrows
        )
