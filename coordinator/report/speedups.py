"""What the `optimize` steps of a run measured, as rows for the report and the summary."""

from collections.abc import Sequence
from statistics import median
from textwrap import shorten

from msgspec import Struct

from coordinator.journal.state import State
from coordinator.parts import Part
from shippies.measure.proof import Growth, Measurement, Subject

HEAD = ("module", "before", "after", "ratio (interval)", "why")


class Row(Struct, frozen=True):
    step: str
    group: str
    why: str
    """Why the change is kept or dropped."""
    subject: Subject | None = None
    before: float | None = None
    after: float | None = None
    """Median seconds."""
    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    pairs: int = 0
    inputs_compared: int = 0
    growth: Growth | None = None


class Speedups(Struct, frozen=True):
    speedups: list[Row]
    dropped: list[Row]
    merged_speedups: list[Row]


def speedups(state: State) -> Speedups:
    parts = [part for part in state.current_parts if part.proof]
    delivered = {step.id: step.commit for step in (state.verdict.steps if state.verdict else ())}
    merged = [event for step, event in state.merged.items() if event.commit == delivered.get(step)]
    return Speedups(
        [_of(part) for part in parts if part.status == "done"],
        [_of(part) for part in parts if part.status != "done"],
        [_row(event.group, event.group, "merged", event.measurement) for event in merged],
    )


def _of(part: Part) -> Row:
    assert part.proof
    proof, why = part.proof, part.reason or part.proof.ground or ""
    name = part.name or part.step
    return _row(part.step, name, why, proof.measurement, proof.compared, proof.growth)


def _row(
    step: str,
    group: str,
    why: str,
    taken: Measurement | None,
    compared: int = 0,
    growth: Growth | None = None,
) -> Row:
    if not taken:
        return Row(step, group, why)
    figures = median(taken.before), median(taken.after), taken.ratio, taken.low, taken.high
    return Row(step, group, why, taken.subject, *figures, len(taken.before), compared, growth)


def cells(found: Speedups, dropped: Sequence[Row]) -> list[tuple[str, ...]]:
    """The table under `HEAD`, for people: the best gain first."""
    best_first = sorted(found.speedups, key=lambda row: -(row.ratio or 0))
    return [
        *((row.group, *_figures(row), f"kept: {_ground(row)}") for row in best_first),
        *((row.group, *_figures(row), f"dropped: {_cause(row)}") for row in dropped),
        *((f"all of {row.step}", *_figures(row), "merged") for row in found.merged_speedups),
    ]


def _figures(row: Row) -> tuple[str, str, str]:
    if row.before is None or row.after is None:
        return "", "", ""
    ratio = f"{row.ratio:.2f}× ({row.low:.2f}–{row.high:.2f})"
    return f"{row.before:.3f} s", f"{row.after:.3f} s", ratio


def _ground(row: Row) -> str:
    where, growth = " on its own calls" if row.subject == "calls" else "", row.growth
    if not growth or growth.before == growth.after:
        return f"{row.why}{where}"
    return f"{row.why}{where}; {growth.function}() n^{growth.before} → n^{growth.after}"


def _cause(row: Row) -> str:
    return shorten(row.why.partition("\n")[0].removesuffix(":"), 100, placeholder=" …")
