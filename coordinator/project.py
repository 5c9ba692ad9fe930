"""A checkout and what we keep for it. Each part is opened when first used."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from coordinator.journal import Journal
    from shippies.config import Config
    from shippies.store import Store
    from shippies.workspace import Workspaces


@dataclass
class Project:
    root: Path
    sandbox: bool = True

    @cached_property
    def config(self) -> Config:
        from shippies.config import load_config

        return load_config(self.root)

    def capped(self, max_tokens: int | None, max_cost: float | None) -> Config:
        """The config, under the caps that a command was given."""
        from msgspec.structs import replace

        caps = {"max_tokens": max_tokens, "max_cost": max_cost}
        limits = replace(self.config.limits, **{k: v for k, v in caps.items() if v is not None})
        return replace(self.config, limits=limits)

    @cached_property
    def store(self) -> Store:
        from shippies.store import Store

        return Store(self.root)

    @cached_property
    def journal(self) -> Journal:
        from coordinator.journal import Journal

        return Journal(self.store)

    @cached_property
    def workspaces(self) -> Workspaces:
        from shippies.workspace import Workspaces

        return Workspaces(self.store, self.config, sandbox=self.sandbox)
