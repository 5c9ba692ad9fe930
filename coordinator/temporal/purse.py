"""One budget for all workers: a job may spend only the slice that it was sent with."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import anyio

from coordinator.temporal.log import Allowance
from shippies.config import Limits
from subagents.job import Usage

GROWTH = 4


def tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens


class Purse:
    """The budget has a share for each job at once. A job that runs dry asks for more shares."""

    def __init__(self, limits: Limits, spent: Callable[[], Usage], shares: int) -> None:
        self._limits, self._spent, self._shares = limits, spent, shares
        self._held: list[tuple[int, Usage]] = []
        self._released = anyio.Event()
        self._empty = False
        self.capped = limits.max_tokens is not None or limits.max_cost is not None

    def more(self, shares: int) -> int:
        """The shares for a job that ran dry on these, or 0 if more would not help."""
        self._empty |= shares == self._shares
        return 0 if self._empty else min(shares * GROWTH, self._shares)

    @asynccontextmanager
    async def slice(self, shares: int, paid: Usage) -> AsyncIterator[Allowance]:
        """`paid` is the job's own part of what is spent. Count all its spending before leaving."""
        while (free := self._shares - sum(count for count, _ in self._held)) < shares:
            await self._released.wait()
        taken = sum((usage for _, usage in self._held), self._spent())
        most_tokens, most_cost = self._limits.max_tokens, self._limits.max_cost
        granted = Usage(
            output_tokens=max(0, (most_tokens or 0) - tokens(taken)) * shares // free,
            cost=max(0, (most_cost or 0) - taken.cost) * shares / free,
        )
        self._held.append((shares, granted))
        try:
            yield Allowance(
                None if most_tokens is None else tokens(paid + granted),
                None if most_cost is None else paid.cost + granted.cost,
            )
        finally:
            self._held.remove((shares, granted))
            self._released.set()
            self._released = anyio.Event()
