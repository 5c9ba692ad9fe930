"""The table of what an `optimize` step measured."""

from collections.abc import Iterator
from textwrap import shorten

from coordinator.journal.state import State
from coordinator.report.speedups import Row, speedups
from coordinator.words import harmless

HEAD = ("module", "before", "after", "ratio (interval)", "why")
DROPPED_SHOWN = 30


def table(state: State, *, everything: bool) -> Iterator[str]:
    found = speedups(state)
    dropped = found.dropped if everything else found.dropped[:DROPPED_SHOWN]
    best_first = sorted(found.speedups, key=lambda row: -(row.ratio or 0))
    rows = [(row.group, *_figures(row), f"kept: {_ground(row)}") for row in best_first]
    rows += [(row.group, *_figures(row), f"dropped: {_cause(row)}") for row in dropped]
    rows += [(f"all of {row.step}", *_figures(row), "merged") for row in found.merged_speedups]
    if not rows:
        return
    widths = [max(map(len, column)) for column in zip(HEAD, *rows, strict=True)]
    yield ""
    for row in (HEAD, *rows):
        yield harmless("  " + "  ".join(map(str.ljust, row, widths))).rstrip()
    if more := len(found.dropped) - len(dropped):
        yield f"  and {more} more dropped: shippies-coord show"


def _figures(row: Row) -> tuple[str, str, str]:
    if row.before is None or row.after is None:
        return "", "", ""
    ratio = f"{row.ratio:.2f}× ({row.low:.2f}–{row.high:.2f})"
    return f"{row.before:.3f} s", f"{row.after:.3f} s", ratio


def _ground(row: Row) -> str:
    where, growth = " on its own calls" if row.subject == "calls" else "", row.growth
    grows = f"; {growth.function}() n^{growth.before} → n^{growth.after}" if growth else ""
    return f"{row.why}{where}{grows}"


def _cause(row: Row) -> str:
    return shorten(row.why.partition("\n")[0], 100, placeholder=" …")
