"""Calls that come at about the same time, answered by one piece of work."""

from collections.abc import Awaitable, Callable, Coroutine, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import anyio

from shippies.errors import first

Item = TypeVar("Item")
Answer = TypeVar("Answer")

LEAST_QUIET, MOST_QUIET = 0.08, 1.0
"""A batch leaves once nobody has joined it for a tenth of the time that the last shared one took,
within these seconds. Slow work is worth more waiting, or it is done for a few callers at a time."""


@dataclass
class Batch(Generic[Item, Answer]):
    items: list[Item] = field(default_factory=list)
    answers: Sequence[Answer] = ()
    over: anyio.Event = field(default_factory=anyio.Event)


class Batcher(Generic[Item, Answer]):
    """The first caller does the work for all who join before it gets a turn."""

    def __init__(
        self, work: Callable[[Sequence[Item]], Awaitable[Sequence[Answer]]], at_once: int
    ) -> None:
        self._work, self._quiet = work, LEAST_QUIET
        self._open: dict[Hashable, Batch[Item, Answer]] = {}
        self.turns = anyio.CapacityLimiter(at_once)

    async def ask(self, key: Hashable, item: Item) -> Answer:
        """Only calls with the same key share a batch."""
        batch = self._open.setdefault(key, Batch())
        place = len(batch.items)
        batch.items.append(item)
        if place == 0:
            await self._lead(key, batch)
        await batch.over.wait()
        # A batch whose first caller failed or was cancelled has no answers.
        return batch.answers[place] if batch.answers else await self.ask(key, item)

    async def _lead(self, key: Hashable, batch: Batch[Item, Answer]) -> None:
        try:
            size = 0
            while size < len(batch.items):
                size = len(batch.items)
                await anyio.sleep(self._quiet)
            async with self.turns:
                del self._open[key]
                began = anyio.current_time()
                batch.answers = await self._work(batch.items)
            if len(batch.items) > 1:
                tenth = (anyio.current_time() - began) / 10
                self._quiet = min(max(tenth, LEAST_QUIET), MOST_QUIET)
        finally:
            if self._open.get(key) is batch:
                del self._open[key]
            batch.over.set()


async def both(
    one: Coroutine[Any, Any, Item], other: Coroutine[Any, Any, Answer]
) -> tuple[Item, Answer]:
    """Await two things at once. A failure of either is raised as itself, not in a group."""
    try:
        item, answer = await anyio.gather(one, other)
    except ExceptionGroup as failures:
        raise first(failures) from None
    return item, answer
