"""Arrange owners' shares of a change into branches that are each green."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

Owners = frozenset[str]
Green = Callable[[Owners], Awaitable[bool]]


@dataclass(frozen=True)
class Layer:
    owners: Owners
    """Several only where none is green without the others."""
    below: Owners = frozenset()
    """All the owners of the branch that it is stacked on, and of those under that."""


async def stack(owners: Sequence[str], green: Green) -> list[Layer]:
    """Each layer comes after the one below it. All the owners together must be green."""
    alone = [owner for owner in owners if await green(frozenset([owner]))]
    pending = everyone = frozenset(owners)
    for owner in alone:
        if pending == {owner} or await green(pending - {owner}):
            pending -= {owner}
    layers = [Layer(frozenset([owner])) for owner in sorted(everyone - pending)]
    chain: list[Layer] = []
    below: Owners = frozenset()
    while pending:
        chain.append(Layer(await _fewest(pending, below, green), below))
        pending, below = pending - chain[-1].owners, below | chain[-1].owners
    return layers + await _lowered(chain, green)


async def _fewest(pending: Owners, below: Owners, green: Green) -> Owners:
    for owner in sorted(pending):
        if await green(below | {owner}):
            return frozenset([owner])
    for owner in sorted(pending):
        if len(pending) > 2 and await green(below | pending - {owner}):
            return await _fewest(pending - {owner}, below, green)
    return pending


async def _lowered(chain: list[Layer], green: Green) -> list[Layer]:
    """From the top, move each layer that carries no other as far down as it stays green."""
    placed: list[Layer] = []
    for height, layer in reversed(list(enumerate(chain))):
        if not any(layer.owners <= other.below for other in placed):
            for lower in chain[:height]:
                if await green(lower.below | layer.owners):
                    layer = Layer(layer.owners, lower.below)
                    break
        placed.insert(0, layer)
    return placed
