"""Leasing workspaces from a pool of folders that outlives the run."""

import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cached_property
from pathlib import Path

from anyio import to_thread

from shippies.config import Config
from shippies.sandbox import Access, Isolation
from shippies.sandbox.launch import Sandbox
from shippies.scope import lineage, matcher
from shippies.secrets import Secrets
from shippies.store import Store, state_home
from shippies.workspace import repository
from shippies.workspace.contents import Baseline, Contents
from shippies.workspace.interpreter import Interpreter, find_interpreter
from shippies.workspace.lease import Workspace
from shippies.workspace.slot import Slot, free_slot
from shippies.workspace.surroundings import Surroundings


class Workspaces:
    def __init__(self, store: Store, config: Config, *, sandbox: bool = True) -> None:
        self.store, self.config = store, config
        self._pool = store.folder / "workspaces"
        self._disk = threading.Lock()
        self._sandbox = Sandbox("bubblewrap")

    @property
    def isolation(self) -> Isolation:
        return self._sandbox.isolation

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets.of(self.store.root, (m.api_key_env for m in self.config.models.values()))

    @property
    def python(self) -> Path:
        return self._interpreter.program

    def require_sandbox(self) -> None:
        pass

    @asynccontextmanager
    async def lease(self, commit: str, access: Access, setup: str = "") -> AsyncIterator[Workspace]:
        with free_slot(self._pool) as slot:
            yield await to_thread.run_sync(self._prepare, slot, commit, access)

    @cached_property
    def _interpreter(self) -> Interpreter:
        return find_interpreter(self.store.root)

    @cached_property
    def _baseline(self) -> Baseline:
        baseline = Baseline.take(self.store, self._pool / "bytecode", [state_home()])
        baseline.choose_bytecode(True)
        return baseline

    @cached_property
    def _around(self) -> Surroundings:
        root = self.store.root
        git = repository.common_folder(root)
        return Surroundings(root, self.config, self._interpreter, git, self._baseline.found)

    @cached_property
    def _history(self) -> repository.Repository:
        return repository.with_history(self.store.root, self._around.git_folder)

    def _prepare(self, slot: Slot, commit: str, access: Access) -> Workspace:
        with self._disk:
            found = self._baseline.found
            edits = self.store.edits(self._baseline.commit, commit)
            contents = Contents(self._baseline, edits)
            borrowed = dict(found.environments)
            private: Callable[[str], bool] = matcher(self.config.private)
            if access.trust != "agent":
                contents.copies, contents.folders = dict(found.ignored), set(found.folders)
                borrowed |= found.large | {repository.OBJECTS: self._history.objects}
            contents.fill(slot, lambda p: access.trust != "agent" or not private(p))
            if access.trust != "agent":
                self._history.install(slot.tree, edits)
            view = self._around.view(access, slot, borrowed, {})
            foreign = {*found.repositories, *borrowed}
            return Workspace(
                self.store,
                commit,
                slot,
                self._sandbox,
                view,
                self._around.variables(view, view.root, None),
                self.secrets,
                self.python,
                lambda path: not foreign.isdisjoint(lineage(path)),
            )
