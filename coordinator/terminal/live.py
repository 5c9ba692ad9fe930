"""The live view: each step, the groups under way, and the suite's progress."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from coordinator.journal import Run
from coordinator.journal.state import State
from coordinator.parts import step_status
from coordinator.terminal.text import LOOKS, duration
from coordinator.words import PURPOSES, harmless
from shippies.plan.types import Step
from shippies.plural import count

STEPS_SHOWN, GROUPS_SHOWN = 10, 8

Row = tuple[RenderableType, str, RenderableType, str]


@contextmanager
def live_view(run: Run) -> Iterator[None]:
    started, spinner = time.monotonic(), Spinner("dots", style="cyan")

    def view() -> Table:
        table = Table.grid(padding=(0, 1))
        for _ in range(4):
            table.add_column(no_wrap=True, overflow="ellipsis")
        elapsed = duration(time.monotonic() - started)
        table.add_row("", Text(f"Run {run.id}", "bold"), Text(elapsed, "dim"))
        for mark, name, middle, note in _rows(run.state, spinner):
            table.add_row(mark, Text(harmless(name)), middle, Text(harmless(note), "dim"))
        return table

    with Live(
        console=Console(stderr=True), get_renderable=view, transient=True, refresh_per_second=6
    ):
        yield


def _rows(state: State, spinner: Spinner) -> Iterator[Row]:
    # Another thread draws this while events arrive, so it works on copies.
    active, steps = dict(state.active), state.plan.steps
    under_way = next((n for n, step in enumerate(steps) if not _finished(state, step)), len(steps))
    first = max(0, min(under_way - 2, len(steps) - STEPS_SHOWN))
    room = GROUPS_SHOWN
    for step in steps[first : first + STEPS_SHOWN]:
        groups, parts = state.groups.get(step.id, ()), state.parts_of(step.id)
        if _finished(state, step):
            status = step_status(step, parts)
            files = sum(len(part.files) for part in parts if part.status == "done")
            yield Text(*LOOKS[status]), step.id, count(files, "file") if files else status, ""
        elif groups:
            bar = ProgressBar(len(groups), len(parts), width=24)
            yield spinner, step.id, bar, f"{len(parts)} of {count(len(groups), 'group')}"
        else:
            yield spinner if step.id in active else Text("·", "dim"), step.id, "", ""
        for group in [group for group in groups if group.id in active][:room]:
            room -= 1
            yield "", f"  {group.name[-40:]}", "", active[group.id].partition("\n")[0]
    for test in list(state.testing.values())[:1]:
        bar = ProgressBar(test.total or None, test.done, width=24)
        note = f"{test.done:,} of {test.total:,}, {test.failed} failed" if test.total else ""
        yield spinner, PURPOSES[test.purpose], bar, note
    if under_way == len(steps) and not state.testing:
        yield spinner, "Checking the merged change", "", ""


def _finished(state: State, step: Step) -> bool:
    groups = state.groups.get(step.id)
    return groups is not None and all(group.id in state.parts for group in groups)
