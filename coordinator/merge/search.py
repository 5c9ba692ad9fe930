"""Find the fewest parts to leave out so that a test passes. It knows nothing of trees or tests."""

from collections.abc import Awaitable, Callable, Sequence
from itertools import combinations, islice

Fails = Callable[[Sequence[str]], Awaitable[bool]]
"""Whether the test fails with these left out."""


async def culprits(parts: Sequence[str], fails: Fails) -> list[str]:
    """The test fails with all of `parts`, and passes with none. Of two that clash, the later."""
    held: list[str] = []
    rest, green = list(parts), 0
    while green < len(rest) and (not held or await fails(held)):
        red = len(rest)
        while red - green > 1:
            middle = (green + red) // 2
            if await fails([*held, *rest[middle:]]):
                red = middle
            else:
                green = middle
        held.append(rest.pop(green))
    return await _fewest(held, fails)


async def _fewest(held: list[str], fails: Fails) -> list[str]:
    """Parts that are green only together were each red on the way: take those back."""
    smaller = (some for size in range(1, len(held)) for some in combinations(held[::-1], size))
    for some in islice(smaller, 3 * len(held)):
        if not await fails(some):
            return list(some[::-1])
    return held
