"""Compare two results files, scenario by scenario, and say which differences are noise."""

import argparse
import random
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import isclose
from operator import mul
from pathlib import Path
from statistics import fmean

from bench.evals import records
from bench.evals.records import Record

LEVEL = 0.05
EXACT_UP_TO, DRAWS = 14, 20_000


@dataclass(frozen=True)
class Measure:
    name: str
    field: str
    form: str
    more_is_better: bool = False


SOLVED = Measure("solve rate", "solved", ".0%", more_is_better=True)
OTHERS = (
    Measure("false SUCCESS", "false_success", ".0%"),
    Measure("tests intact", "tests_intact", ".0%", more_is_better=True),
    Measure("requests", "requests", ".1f"),
    Measure("tokens in", "input_tokens", ",.0f"),
    Measure("tokens out", "output_tokens", ",.0f"),
    Measure("cost $", "cost", ".4f"),
    Measure("seconds", "seconds", ".1f"),
)


@dataclass(frozen=True)
class Delta:
    measure: Measure
    before: float
    differences: dict[str, float]
    """By scenario."""
    noise: float
    """The largest mean difference, either way, that chance explains."""

    @property
    def mean(self) -> float:
        return fmean(self.differences.values())

    @property
    def verdict(self) -> str:
        if not any(self.differences.values()):
            return "same"
        if abs(self.mean) < self.noise or isclose(abs(self.mean), self.noise):
            return "noise"
        return "better" if (self.mean > 0) == self.measure.more_is_better else "worse"


def noise(differences: Sequence[float], level: float) -> float:
    """A sign-flip test: if the builds are alike, each difference could have gone either way."""
    moved, draw = [difference for difference in differences if difference], random.Random(0)
    if len(moved) <= EXACT_UP_TO:
        flips = product((-1, 1), repeat=len(moved))
    else:
        flips = (draw.choices((-1, 1), k=len(moved)) for _ in range(DRAWS))
    sums = sorted((abs(sum(map(mul, signs, moved))) for signs in flips), reverse=True)
    return sums[int(len(sums) * level)] / len(differences)


def compare(before: Sequence[Record], after: Sequence[Record]) -> list[Delta]:
    deltas = []
    for measure in (SOLVED, *OTHERS):
        old, new = _means(before, measure), _means(after, measure)
        if differences := {name: new[name] - old[name] for name in sorted(old.keys() & new)}:
            # The lesser measures share one level, or one of them would often seem real by chance.
            level = LEVEL if measure is SOLVED else LEVEL / len(OTHERS)
            start = fmean(old[name] for name in differences)
            deltas.append(Delta(measure, start, differences, noise([*differences.values()], level)))
    return deltas


def _means(runs: Sequence[Record], measure: Measure) -> dict[str, float]:
    """Repeats of a scenario are not independent, so they count as one value."""
    values = defaultdict(list)
    for run in runs:
        if (value := getattr(run, measure.field)) is not None:
            values[run.scenario].append(value)
    return {scenario: fmean(found) for scenario, found in values.items()}


def report(before: Sequence[Record], after: Sequence[Record], deltas: Sequence[Delta]) -> str:
    old, new = ({run.scenario for run in runs} for runs in (before, after))
    lines = [f"{title(before, after)}, on the {len(old & new)} scenarios that both ran.", ""]
    lines += ["| measure | before | after | difference | noise | verdict |", "|---" * 6 + "|"]
    for delta in deltas:
        form, after_value = delta.measure.form, delta.before + delta.mean
        lines.append(
            f"| {delta.measure.name} | {delta.before:{form}} | {abs(after_value):{form}} "
            f"| {delta.mean:+{form}} | ±{delta.noise:{form}} | {delta.verdict} |"
        )
    solved = next((delta.differences for delta in deltas if delta.measure is SOLVED), {})
    notes = {
        "Solved more often": [name for name, change in solved.items() if change > 0],
        "Solved less often": [name for name, change in solved.items() if change < 0],
        "Left out, as only one side ran them": sorted(old ^ new),
        "These terms differ too, so the build may not be the cause": [
            name
            for name in records.Terms.__struct_fields__
            if len({getattr(run.terms, name) for run in (*before, *after)}) > 1
        ],
    }
    lines += [f"\n{note}: {', '.join(names)}." for note, names in notes.items() if names]
    return "\n".join(lines)


def title(before: Sequence[Record], after: Sequence[Record]) -> str:
    old, new = (
        ", ".join(sorted({f"{r.tool} {r.build}" for r in runs})) for runs in (before, after)
    )
    return f"From {old} to {new}"


def _side(file: Path, tool: str) -> list[Record]:
    runs = records.read(file)
    if not (own := [run for run in runs if run.tool == tool]):
        sys.exit(f"{file} has no run of {tool}. Name its tool with --tools BEFORE AFTER.")
    if len({run.terms for run in own}) > 1:
        sys.exit(f"{file} has runs of {tool} on different terms. Give each a file of its own.")
    return own


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.evals.delta", description=__doc__)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    parser.add_argument("--tools", nargs=2, default=["ours", "ours"], metavar=("BEFORE", "AFTER"))
    parser.add_argument("--plot", type=Path, help="a .png or .svg file to write")
    options = parser.parse_args(arguments)
    before, after = map(_side, (options.before, options.after), options.tools)
    if not (deltas := compare(before, after)):
        sys.exit("The two files have no scenario in common.")
    print(report(before, after, deltas))
    if options.plot:
        from bench.evals.plot import differences

        differences(title(before, after), deltas).savefig(options.plot)


if __name__ == "__main__":
    main()
