"""Which statements most likely hold a fault, going by what failing and passing tests ran."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile, zip_longest

from shippies.guards.statements import Statement

Lines = Mapping[str, Collection[int]]
Place = tuple[str, int]

INHERITED = 0.95
"""A condition's share in the suspicion of the branch that it chose."""
RAISED, ON_THE_WAY, NAMED, PLAIN = 1.4, 1.1, 1.05, 0.6
"""Weights: where the error arose, its other frames, a function that the test names, and a
statement in which there is little to get wrong."""
LENGTH = 0.05
"""Among statements that always ran together, the longer has more to get wrong."""
PLAIN_CODE = ("Raise(", "import ", "Return(value=Name(")


@dataclass(frozen=True)
class Suspect:
    """A statement that a failing test ran or raised in, or that set a value which it used."""

    path: str
    line: int
    weight: float = 1
    decides: tuple[int, ...] = ()
    """The lines that run or not by its condition."""
    is_first: bool = False
    """An error arose here, on import or in another language, where no test's lines tell more."""


@dataclass(frozen=True)
class Spectrum:
    """The lines that each test ran."""

    failing: Sequence[Lines] = ()
    passing: Sequence[Lines] = ()


def suspects_in(
    path: str,
    found: Sequence[Statement],
    ran: Collection[int],
    frames: Sequence[Place],
    named: Collection[str],
) -> Iterator[Suspect]:
    """Those of a file's statements that ran in a function. `frames` has the innermost first."""
    for number, statement in enumerate(found):
        is_heading = statement.line not in statement.proof
        if not statement.scope or is_heading or not statement.ran(ran):
            continue
        decides = tuple(s.line for s in _decided_by(statement, found[number + 1 :]))
        own = range(statement.line, min(decides, default=statement.proof.stop))
        at = [file == path and line in own for file, line in frames]
        weight = RAISED if any(at[:1]) else ON_THE_WAY if any(at) else 1
        weight *= NAMED if statement.scope.rpartition(".")[2] in named else 1
        weight *= PLAIN if statement.code.startswith(PLAIN_CODE) else 1
        yield Suspect(path, statement.line, weight * len(statement.code) ** LENGTH, decides)


def _decided_by(head: Statement, later: Iterable[Statement]) -> list[Statement]:
    inside = takewhile(lambda s: s.scope == head.scope and s.depth > head.depth, later)
    return [statement for statement in inside if statement.depth == head.depth + 1]


def ranked(suspects: Iterable[Sequence[Suspect]], seen: Spectrum) -> list[Place]:
    """First what most failing tests and fewest passing ones ran, by Ochiai's measure.

    The lists of suspects take turns, so that a cause with many failures does not hide another.
    """
    failed, passed = _counted(seen.failing), _counted(seen.passing)

    def ochiai(place: Place) -> float:
        return failed[place] and failed[place] / math.sqrt(failed[place] + passed[place])

    def suspicion(suspect: Suspect) -> tuple[float, float]:
        weight = suspect.weight
        if suspect.is_first:
            return math.inf, weight
        branches = (INHERITED * ochiai((suspect.path, line)) for line in suspect.decides)
        return max([ochiai((suspect.path, suspect.line)), *branches]) * weight, weight

    orders = (sorted(some, key=suspicion, reverse=True) for some in suspects)
    return list(dict.fromkeys((s.path, s.line) for turn in zip_longest(*orders) for s in turn if s))


def _counted(tests: Iterable[Lines]) -> Counter[Place]:
    return Counter((path, line) for ran in tests for path in ran for line in ran[path])
