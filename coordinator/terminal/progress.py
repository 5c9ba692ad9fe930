"""A run as it goes, on stderr: a live view on a terminal, and plain lines anywhere else."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from coordinator.journal import Run
from coordinator.journal.events import Event, Worked
from coordinator.words import PURPOSES, say
from shippies.gate.news import Tested
from shippies.plural import count
from subagents.job import Acted

SECONDS_BETWEEN_LINES = 10


@contextmanager
def watching(run: Run) -> Iterator[None]:
    if sys.stderr.isatty():
        from coordinator.terminal.live import live_view

        with live_view(run):
            yield
        return
    say(f"Run {run.id}: {count(len(run.state.plan.steps), 'step')}")
    run.listeners.append(lines := _Lines())
    try:
        yield
    finally:
        run.listeners.remove(lines)


class _Lines:
    def __init__(self) -> None:
        self.last, self.said = "", 0.0

    def __call__(self, event: Event) -> None:
        line = self._line(event)
        if line and line != self.last:
            self.last, self.said = line, time.monotonic()
            say(line)

    def _line(self, event: Event) -> str:
        if isinstance(event, Worked):
            first, files = event.parts[0], sum(len(part.files) for part in event.parts)
            if len(event.parts) > 1:
                return f"{first.step}: changed {count(files, 'file')} in {len(event.parts)} groups"
            words = {"done": f"changed {count(files, 'file')}", "idle": "left as it was"}
            return f"{first.id}: {words.get(first.status, first.status)}"
        due = time.monotonic() - self.said > SECONDS_BETWEEN_LINES
        if isinstance(event, Acted):
            return f"{event.group}: {event.role}: {event.summary}" * due
        if not isinstance(event, Tested):
            return ""
        purpose = PURPOSES[event.purpose]
        if event.finished:
            return f"{purpose}: {count(event.done, 'test')}, {event.failed} failed" * event.whole
        if not event.total:
            return "" if self.last.startswith(purpose) else f"{purpose}…"
        return f"{purpose}: {event.done:,} of {event.total:,}, {event.failed} failed" * due
