"""Work that many groups ask for, done once."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, TypeVar

import anyio

from shippies.errors import Rejected

Value = TypeVar("Value")


class Once:
    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, anyio.Lock] = defaultdict(anyio.Lock)

    async def __call__(self, key: Hashable, work: Callable[[], Awaitable[Value]]) -> Value:
        """What the first call with this key gave, or its rejection."""
        async with self._locks[key]:
            if key not in self._known:
                try:
                    self._known[key] = await work()
                except Rejected as failure:
                    self._known[key] = failure
        known: Value = self._known[key]
        if isinstance(known, Rejected):
            raise known
        return known
