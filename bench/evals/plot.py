"""Plot the solve rate of each tool in results files, with its interval."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from bench.evals import records
from bench.evals.delta import Delta
from bench.evals.records import Record
from bench.evals.summary import interval, rates, sides

BLUE, GREY, RED, INK = "#2b6cb0", "#a0aec0", "#c53030", "#1a202c"
VERDICTS = {"better": BLUE, "worse": RED}


def solve_rates(runs: Sequence[Record]) -> Figure:
    ranked = sorted(sides(runs), key=interval)
    figure = Figure(figsize=(8, 1.4 + 0.65 * len(ranked)), dpi=130, layout="constrained")
    axes = figure.subplots()
    for place, side in enumerate(ranked):
        rate, low, high = interval(side)
        axes.barh(place, rate, height=0.55, color=BLUE if side[0].tool == "ours" else GREY)
        axes.plot([low, high], [place, place], color=INK, marker="|", markersize=9, clip_on=False)
        axes.text(1.03, place, _counts(side), va="center", fontsize=9)
    axes.set_yticks(range(len(ranked)), [_name(side, runs) for side in ranked])
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    hinted = "\n* was told which files to change" * any(run.hinted for run in runs)
    axes.set_xlabel(f"solve rate, with its 95% interval{hinted}")
    axes.spines[["top", "right"]].set_visible(False)
    terms = sorted({f"{run.terms.model}, {run.terms.requests} requests a run" for run in runs})
    axes.set_title("; ".join(terms), loc="left")
    return figure


def _name(side: Sequence[Record], runs: Sequence[Record]) -> str:
    first, hinted = side[0], "*" * any(run.hinted for run in side)
    model = f" on {first.terms.model}" * (len({run.terms.model for run in runs}) > 1)
    name = "shippies" if first.tool == "ours" else first.tool
    return f"{name}{hinted}{model}\n{first.build.rpartition('==')[2]}"


def _counts(side: Sequence[Record]) -> str:
    solved, false = sum(run.solved for run in side), sum(run.false_success for run in side)
    return f"{solved} of {len(side)} runs, {len(rates(side))} scenarios\n{false} false SUCCESS"


def differences(title: str, deltas: Sequence[Delta]) -> Figure:
    deltas = [delta for delta in deltas if delta.verdict != "same"] or deltas[:1]
    figure = Figure(figsize=(8, 0.9 + 0.85 * len(deltas)), dpi=130, layout="constrained")
    for [axes], delta in zip(figure.subplots(len(deltas), squeeze=False), deltas, strict=True):
        values, form = list(delta.differences.values()), delta.measure.form
        colour, reach = VERDICTS.get(delta.verdict, INK), max(map(abs, values)) * 1.1 or 1
        axes.axvspan(-delta.noise, delta.noise, color=GREY, alpha=0.35, linewidth=0)
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.scatter(values, range(len(values)), s=9, color=INK, alpha=0.45, linewidths=0)
        axes.axvline(delta.mean, color=colour, linewidth=2.5)
        axes.set(xlim=(-reach, reach), yticks=[])
        axes.margins(y=0.15)
        axes.xaxis.set_major_formatter(StrMethodFormatter(f"{{x:+{form}}}"))
        axes.locator_params(axis="x", nbins=5)
        label = f"{delta.measure.name}\n{delta.mean:+{form}}: {delta.verdict}"
        axes.set_ylabel(label, rotation=0, ha="right", va="center", color=colour)
        axes.spines[["top", "right", "left"]].set_visible(False)
    figure.suptitle(title)
    figure.supxlabel("A dot is a scenario, the line their mean, and the band noise.", fontsize=9)
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.evals.plot", description=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a .png or .svg file")
    options = parser.parse_args()
    decided = [r for file in options.results for r in records.read(file) if r.solved is not None]
    if not decided:
        sys.exit("These files hold no run that tests decide.")
    solve_rates(decided).savefig(options.output)
