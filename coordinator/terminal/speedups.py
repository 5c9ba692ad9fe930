"""The table of what an `optimize` step measured."""

from collections.abc import Iterator

from coordinator.journal.state import State
from coordinator.report.speedups import HEAD, cells, speedups
from coordinator.words import harmless

DROPPED_SHOWN = 30


def table(state: State, *, everything: bool) -> Iterator[str]:
    found = speedups(state)
    dropped = found.dropped if everything else found.dropped[:DROPPED_SHOWN]
    rows = cells(found, dropped)
    if not rows:
        return
    widths = [max(map(len, column)) for column in zip(HEAD, *rows, strict=True)]
    yield ""
    for row in (HEAD, *rows):
        yield harmless("  " + "  ".join(map(str.ljust, row, widths))).rstrip()
    if more := len(found.dropped) - len(dropped):
        yield f"  and {more} more dropped: shippies-coord show"
