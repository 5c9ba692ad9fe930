"""Making a slot into the workspace that a lease asks for."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from shippies.config import Config
from shippies.git import Git
from shippies.sandbox import Access, Isolation, bubblewrap, toolchain
from shippies.sandbox.variables import for_installers
from shippies.scope import lineage, matcher
from shippies.secrets import Secrets
from shippies.store import Store
from shippies.workspace import repository
from shippies.workspace.contents import Baseline, fill
from shippies.workspace.extras import arrange
from shippies.workspace.installation import Installation, copy_environments, venv_place
from shippies.workspace.interpreter import Interpreter
from shippies.workspace.lease import Workspace
from shippies.workspace.repository import OBJECTS, Repository
from shippies.workspace.slot import Slot
from shippies.workspace.surroundings import Surroundings, in_home, link_into_home
from shippies.workspace.survey import Survey


@dataclass(frozen=True)
class Builder:
    """For one thread at a time."""

    store: Store
    config: Config
    isolation: Isolation
    interpreter: Interpreter
    secrets: Secrets
    folder: Path
    borrows: bool
    """Whether large ignored folders may be used where they are, and not copied."""
    _layerable: dict[Path, bool] = field(default_factory=dict)

    @cached_property
    def baseline(self) -> Baseline:
        cache = self.folder / "bytecode"
        return Baseline.take(self.store, cache, in_place=self._mounts, borrow=self.borrows)

    def workspace(
        self, slot: Slot, commit: str, access: Access, installation: Installation | None
    ) -> Workspace:
        found, venv = self._found(access), None
        if installation:
            own = installation.found
            found.absorb(Survey(environments=own.environments) if access.trust == "agent" else own)
            if (place := venv_place(self.store.root, self.interpreter)) in own.environments:
                venv = (self.store.root if self._mounts else installation.folder) / place
        return self._build(slot, commit, access, found, venv, self._surroundings)

    def for_setup(self, slot: Slot, commit: str, trusted: bool) -> Workspace:
        """Its environments are copies. With the network, a model's code may see no secret."""
        access, root = Access("user" if trusted else "agent"), self.store.root
        found = replace(self._found(access), environments={})
        seen_at = root if self._mounts else slot.tree
        venv = seen_at / venv_place(root, self.interpreter)
        config = Config(models=self.config.models, private=self.config.private)
        ws = self._build(
            slot, commit, access, found, venv, replace(self._surroundings, config=config)
        )
        environments = self.baseline.found.environments
        copy_environments(environments, self.interpreter, root, slot.tree, seen_at)
        settings = in_home(toolchain.REGISTRY_SETTINGS) if trusted else []
        link_into_home(ws.view, settings)
        variables = {**ws.variables, **for_installers(os.environ, self.secrets, venv)}
        variables.pop("UV_NO_SYNC", None)
        view = replace(ws.view, readable=[*ws.view.readable, *settings])
        return replace(ws, view=view, variables=variables)

    def keep_bytecode(self, workspace: Workspace) -> None:
        with suppress(OSError):  # It only saves time.
            self.baseline.keep_bytecode(workspace.slot, workspace.differs)

    def _build(
        self,
        slot: Slot,
        commit: str,
        access: Access,
        found: Survey,
        venv: Path | None,
        surroundings: Surroundings,
    ) -> Workspace:
        is_agent = access.trust == "agent"
        is_hidden = self._is_private if is_agent else matcher(())
        edits = self.store.edits(self.baseline.commit, commit)
        edits = {path: file for path, file in edits.items() if not is_hidden(path)}
        made = [path for path, file in edits.items() if file]
        extras = arrange(found, made, self._can_layer, self._mounts)
        fill(slot, self.baseline, edits, extras, is_hidden)
        git = self._bare if is_agent else self._history
        git.install(slot.tree, edits, extras.borrowed, link=not self._mounts)
        borrowed = {**extras.borrowed, OBJECTS: git.objects}
        view = surroundings.view(access, slot, borrowed, extras.layered, self._can_layer)
        root = view.root if self._mounts else view.folder
        foreign = {*found.repositories, *found.environments, *found.large}
        return Workspace(
            store=self.store,
            commit=commit,
            slot=slot,
            isolation=self.isolation,
            view=view,
            root=root,
            variables=surroundings.variables(view, root, venv),
            secrets=self.secrets,
            python=venv / "bin/python" if venv else self.interpreter.program,
            differs=set(edits),
            is_foreign=lambda path: not foreign.isdisjoint(lineage(path)),
        )

    def _found(self, access: Access) -> Survey:
        """A copy, to be added to."""
        whole, found = self.baseline.found, Survey()
        if access.trust == "agent":
            found.absorb(Survey(environments=whole.environments, repositories=whole.repositories))
            found.ignored = {path: whole.ignored[path] for path in self._in_submodules}
        else:
            found.absorb(replace(whole, tracked={}, bytecode={}))
        return found

    def _can_layer(self, source: Path) -> bool:
        if source not in self._layerable:
            possible = self._mounts and source.is_dir()
            self._layerable[source] = possible and bubblewrap.can_layer(source, self.folder)
        return self._layerable[source]

    @property
    def _mounts(self) -> bool:
        return self.isolation == "bubblewrap"

    @cached_property
    def _is_private(self) -> Callable[[str], bool]:
        """Kept from an agent. A `.env` that git does not ignore is part of every commit."""
        is_listed, secret = matcher(self.config.private), set(self.secrets.files)
        return lambda path: path in secret or is_listed(path)

    @cached_property
    def _surroundings(self) -> Surroundings:
        root = self.store.root
        git = repository.common_folder(root)
        return Surroundings(root, self.config, self.interpreter, git, self.baseline.found)

    @cached_property
    def _history(self) -> Repository:
        return repository.with_history(self.store.root, self._surroundings.git_folder)

    @cached_property
    def _bare(self) -> Repository:
        base = self.baseline.commit
        private = filter(self._is_private, self.store.tree(base).paths)
        public = self.store.commit(base, dict.fromkeys(private))
        return repository.without_history(self.store, public, self.folder / "objects")

    @cached_property
    def _in_submodules(self) -> list[str]:
        found = self.baseline.found
        if not found.repositories:
            return []
        names = Git(self.store.root).fields("ls-files", "-z", "--recurse-submodules")
        return [name for name in names if name in found.ignored and not self._is_private(name)]
