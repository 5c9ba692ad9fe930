"""Keeping the machine quiet while something is timed."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import anyio


class Floor:
    """Any number of tasks share it, or one has it alone.

    Work goes on until it happens to stop, since a slow agent would otherwise hold up all the
    others. Then everyone who waits to be alone has a turn, before work starts again.
    """

    def __init__(self) -> None:
        self._sharing = self._asking = 0
        self._closed = False
        self._holder: int | None = None
        self._waiting: list[anyio.Event] = []

    @asynccontextmanager
    async def shared(self) -> AsyncIterator[None]:
        task = anyio.get_current_task().id
        await self._until(lambda: not self._closed or self._holder == task)
        self._sharing += 1
        try:
            yield
        finally:
            self._sharing -= 1
            self._wake()

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        task = anyio.get_current_task().id
        self._asking += 1
        try:
            await self._until(lambda: not self._sharing and self._holder is None)
            self._closed, self._holder = True, task
            yield
        finally:
            self._asking -= 1
            self._holder = None if self._holder == task else self._holder
            self._closed = self._closed and self._asking > 0
            self._wake()

    async def _until(self, is_free: Callable[[], bool]) -> None:
        while not is_free():
            self._waiting.append(changed := anyio.Event())
            await changed.wait()

    def _wake(self) -> None:
        while self._waiting:
            self._waiting.pop(0).set()
