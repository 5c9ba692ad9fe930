"""A run as the description of a pull request."""

import re
from collections import Counter
from collections.abc import Iterator

from coordinator.journal import Run
from coordinator.journal.state import State
from coordinator.report.speedups import HEAD, cells, speedups
from coordinator.review.reading import Reading, reading
from coordinator.verdict import Verdict
from coordinator.words import harmless, tested, told
from shippies.errors import Refused
from shippies.plan.describe import describe
from shippies.plural import count
from shippies.store import Store

MOST_ITEMS = 30
"""GitHub takes 65,536 characters."""


def description(store: Store, run: Run) -> str:
    state, verdict = run.state, run.state.verdict
    if verdict is None or verdict.error:
        raise Refused(f"Run {run.id} has no verdict, so there is no change to describe.")
    files = {path for step in verdict.steps for path in step.files}
    title = re.sub(r"([^\w\s.,-]|_)", r"\\\1", " ".join(state.plan.name.split()))
    left = [step for step in verdict.steps if step.status != "done"]
    lines = [
        f"## {title or f'Run {run.id}'}",
        "",
        f"**{verdict.status}**: {count(len(files), 'file')} changed. {tested(verdict)}.",
        "",
        *_table(state, verdict, reading(store, state)),
        *_measurements(state),
        *_section("Tests that now pass", [_code(test) for test in _cured(state, verdict)]),
        *_section("Findings", [_code(text) for text in told(verdict.findings)]),
        *_section("Not delivered", [f"{_code(step.id)}: {_code(step.reason)}" for step in left]),
    ]
    return harmless("\n".join(lines))


def _table(state: State, verdict: Verdict, read: Reading) -> Iterator[str]:
    sites: Counter[str] = Counter()
    shapes: Counter[str] = Counter()
    for fold in read.folds:
        file = read.files[fold.places[0].file]
        if file.status == "done":
            sites[file.step] += len(fold.places)
            shapes[file.step] += 1
    written = {part.step for part in verdict.parts if part.written}
    yield "| Step | Change | Written by | Status | Files | Sites | Shapes |"
    yield "|---|---|---|---|--:|--:|--:|"
    for step, result in zip(state.plan.steps, verdict.steps, strict=True):
        texts = map(_cell, (step.id, describe(step)))
        author = "a model or an agent" if step.id in written else "the plan"
        figures = map("{:,}".format, (len(result.files), sites[step.id], shapes[step.id]))
        yield f"| {' | '.join([*texts, author, result.status, *figures])} |"


def _measurements(state: State) -> Iterator[str]:
    found = speedups(state)
    if rows := cells(found, found.dropped[:MOST_ITEMS]):
        yield from ("", "### Measurements", "", f"| {' | '.join(HEAD)} |", "|---" * len(HEAD) + "|")
    for name, *figures, why in rows:
        yield f"| {' | '.join([_cell(name), *figures, _cell(why)])} |"


def _cured(state: State, verdict: Verdict) -> list[str]:
    done = {part.id for part in verdict.parts if part.status == "done" and part.finished}
    groups = (group for groups in state.groups.values() for group in groups)
    return [test for group in groups if group.id in done for test in group.tests]


def _cell(text: str) -> str:
    return _code(text).replace("|", r"\|")


def _section(title: str, items: list[str]) -> list[str]:
    more = [f"and {len(items) - MOST_ITEMS} more"] * (len(items) > MOST_ITEMS)
    listed = [f"- {item}" for item in [*items[:MOST_ITEMS], *more]]
    return ["", f"### {title}", "", *listed] if items else []


def _code(text: str) -> str:
    """A code span, in which no markup, link or mention comes alive."""
    line = " ".join(harmless(text).split())
    line = line if len(line) <= 600 else f"{line[:600]} …"
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"
