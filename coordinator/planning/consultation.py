"""A model that reads the checkout outside any run, as for `plan` and `explain`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from coordinator.project import Project
from coordinator.words import say
from shippies.checkout import working_tree
from shippies.config import Config
from shippies.errors import Rejected, Unavailable
from subagents.agent.desk import Desk
from subagents.job import CrewEvent, Replied, Usage
from subagents.model import Models, OverBudget, open_models, require_model


class Consultation:
    """One cap holds for all that is asked in it."""

    def __init__(self, project: Project, config: Config) -> None:
        require_model(config)
        self.mask = project.workspaces.secrets.mask
        self.usage = Usage()
        """Of the latest question."""
        self._root, self._config = project.root, config
        self._replies: list[Replied] = []

    @asynccontextmanager
    async def asking(self, failure: str) -> AsyncIterator[tuple[Desk, Models]]:
        self.usage = Usage()
        async with open_models(self._config, self._count, self._replies, self.mask) as models:
            try:
                yield Desk(working_tree(self._root), self._root, self._config), models
            except (Rejected, OverBudget) as error:
                raise Unavailable(f"{failure}: {self.mask(str(error))}") from None

    def tell(self, summary: str, _detail: str) -> None:
        say(self.mask(summary))

    def _count(self, event: CrewEvent) -> None:
        if isinstance(event, Replied):
            self._replies.append(event)
            self.usage += event.usage
