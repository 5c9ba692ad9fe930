"""Sum results files up, a row for each tool and model."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from math import sqrt
from pathlib import Path
from statistics import fmean, median

from bench.evals import records
from bench.evals.records import Record

Z = 1.96
HEAD = (
    *("tool", "build", "model", "scenarios", "solved", "rate (95%)", "false SUCCESS"),
    *("tests intact", "requests", "tokens in", "tokens out", "cost $", "median s"),
)


def rates(runs: Sequence[Record]) -> dict[str, float]:
    """How often each scenario was solved, of those that need no judge."""
    outcomes = defaultdict(list)
    for run in runs:
        if run.solved is not None:
            outcomes[run.scenario].append(run.solved)
    return {scenario: fmean(solved) for scenario, solved in outcomes.items()}


def interval(runs: Sequence[Record]) -> tuple[float, float, float]:
    """The solve rate, and the ends of its 95% Wilson interval.

    Repeats of a scenario are not independent, so the sample's size is the number of scenarios.
    That is exact if repeats always agree, and errs on the wide side if they do not.
    """
    each = rates(runs).values()
    rate, size = fmean(each), len(each)
    centre = rate + Z**2 / (2 * size)
    reach = Z * sqrt(rate * (1 - rate) / size + Z**2 / (4 * size**2))
    scale = 1 + Z**2 / size
    return rate, max(0, (centre - reach) / scale), min(1, (centre + reach) / scale)


def sides(runs: Sequence[Record]) -> list[list[Record]]:
    """The runs of each build of each tool, on the same terms."""
    found = defaultdict(list)
    for run in runs:
        found[run.tool, run.build, run.terms].append(run)
    return list(found.values())


def table(runs: Sequence[Record]) -> str:
    rows = [HEAD, ("---",) * len(HEAD), *map(_row, sides(runs))]
    notes = ["", "Requests and tokens are means for a run, and cost is the total."]
    if any(run.hinted for run in runs):
        notes.append("* Was told which files to change.")
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), *notes])


def _row(runs: Sequence[Record]) -> tuple[str, ...]:
    decided = [run.solved for run in runs if run.solved is not None]
    return (
        runs[0].tool + "*" * any(run.hinted for run in runs),
        runs[0].build,
        runs[0].terms.model,
        str(len({run.scenario for run in runs})),
        f"{sum(decided)} of {len(decided)}",
        "{:.0%} ({:.0%}–{:.0%})".format(*interval(runs)) if decided else "",
        f"{sum(r.false_success for r in runs)} of {sum(r.status == 'SUCCESS' for r in runs)}",
        f"{sum(run.tests_intact for run in runs)} of {len(runs)}",
        f"{fmean(run.requests for run in runs):.1f}",
        f"{fmean(run.input_tokens for run in runs):,.0f}",
        f"{fmean(run.output_tokens for run in runs):,.0f}",
        f"{sum(run.cost for run in runs):.2f}",
        f"{median(run.seconds for run in runs):.0f}",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.evals.summary", description=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    print(table([run for file in parser.parse_args().results for run in records.read(file)]))
