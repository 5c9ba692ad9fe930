"""How many test runs go at once."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio


class Slots:
    """Numbered from 0. By default, runs that can reach a service take turns in slot 0."""

    def __init__(self, concurrency: int | None) -> None:
        self._concurrency = concurrency
        self._taken: set[int] = set()
        self._waiting: list[anyio.Event] = []

    @asynccontextmanager
    async def take(self, *, reaches_services: bool) -> AsyncIterator[int]:
        count = self._concurrency or (1 if reaches_services else _cores())
        while (slot := next((n for n in range(count) if n not in self._taken), None)) is None:
            self._waiting.append(freed := anyio.Event())
            await freed.wait()
        self._taken.add(slot)
        try:
            yield slot
        finally:
            self._taken.remove(slot)
            while self._waiting:
                self._waiting.pop(0).set()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
