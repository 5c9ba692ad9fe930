"""One hard cap on what a run spends, however many groups ask at once."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from shippies.config import Limits, Model
from subagents.job import Usage
from subagents.model.types import Counts, OverBudget

SMALLEST_CAP = 128
"""No useful reply is shorter, so a request that leaves less room is not worth paying for."""


def priced(model: Model, counts: Counts) -> Usage:
    fresh = model.input_price or 0
    cached = fresh if model.cached_price is None else model.cached_price
    reused = min(counts.cached, counts.input)
    cost = (counts.input - reused) * fresh + reused * cached
    cost += counts.output * (model.output_price or 0)
    return Usage(1, counts.input, counts.output, cost / 1e6)


def room(limits: Limits, used: Usage, model: Model, prompt: int, cap: int) -> int:
    """How many tokens of reply, up to `cap`, the limits leave after `used` and the prompt."""
    used += priced(model, Counts(input=prompt))
    if limits.max_tokens is not None:
        cap = min(cap, limits.max_tokens - used.input_tokens - used.output_tokens)
    if limits.max_cost is not None:
        if used.cost > limits.max_cost:
            return 0
        if model.output_price:
            cap = min(cap, int((limits.max_cost - used.cost) * 1e6 / model.output_price))
    return cap


class Budget:
    def __init__(self, limits: Limits, spent: Usage) -> None:
        self.limits = limits
        self.spent = spent
        self._held: list[Usage] = []
        self._released = anyio.Event()

    @asynccontextmanager
    async def reserve(self, model: Model, prompt: int, cap: int) -> AsyncIterator[int]:
        """Set aside the most that a call can cost, and give the cap for its reply.

        Calls under way will mostly use far less than they hold, so one that does not fit waits
        for them. Only a call that is alone settles for a lower cap.
        """
        while (left := self._room(model, prompt, cap)) < cap and self._held:
            await self._released.wait()
        if left < min(cap, SMALLEST_CAP):
            raise self.exhausted()
        held = priced(model, Counts(input=prompt, output=left))
        self._held.append(held)
        try:
            yield left
        finally:
            self._held.remove(held)
            self._released.set()
            self._released = anyio.Event()

    def _room(self, model: Model, prompt: int, cap: int) -> int:
        return room(self.limits, sum(self._held, self.spent), model, prompt, cap)

    def exhausted(self) -> OverBudget:
        used = []
        if self.limits.max_tokens is not None:
            tokens = self.spent.input_tokens + self.spent.output_tokens
            used.append(f"{tokens:,} of {self.limits.max_tokens:,} tokens")
        if self.limits.max_cost is not None:
            used.append(f"${self.spent.cost:.4f} of ${self.limits.max_cost:g}")
        return OverBudget(f"the budget does not cover another request: {' and '.join(used)} used")
