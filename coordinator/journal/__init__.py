"""The journal: one append-only SQLite table of the events of every run of a checkout."""

import fcntl
import json
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import msgspec

from coordinator.encoding import to_json
from coordinator.journal.database import Database
from coordinator.journal.events import Created, Event, Judged, Worked
from coordinator.journal.state import State
from coordinator.parts import Part
from shippies.errors import Refused, did_you_mean
from shippies.plan.types import Plan
from shippies.store import Store

Row = tuple[int, float, Event]
"""An event, after its place in the journal and its time."""


def _decode(data: str) -> Event:
    event: Event = msgspec.convert(json.loads(data), Event, str_keys=True)
    return event


class Journal:
    def __init__(self, store: Store) -> None:
        self.store, self._sql = store, Database(store)

    def create(self, plan: Plan, base: str) -> "Run":
        name = secrets.token_hex(3)
        if name in self.runs():
            return self.create(plan, base)
        self.append(name, Created(plan, base))
        return self.open(name)

    def runs(self, since: float = 0) -> list[str]:
        """Their ids, oldest first."""
        query = "SELECT run FROM events WHERE type = 'Created' AND time >= ? ORDER BY seq"
        return [run for (run,) in self._sql(query, since)]

    def applied(self) -> list[str]:
        """The ids of the runs that were ever applied, by when they last were."""
        query = "SELECT run FROM events WHERE type = 'Applied' GROUP BY run ORDER BY max(seq)"
        return [run for (run,) in self._sql(query)]

    def open(self, name: str | None = None) -> "Run":
        """The run whose id starts so, or the latest."""
        runs = self.runs()
        if not runs:
            raise Refused("This checkout has no runs yet. Start one: shippies-coord run plan.yaml")
        found = [run for run in runs if run.startswith(name)] if name else runs[-1:]
        if len(found) == 1 and (rows := self.read(found[0])):
            return Run(self, found[0], rows)
        hint = did_you_mean(name or "", runs) or " List them: shippies-coord runs"
        raise Refused(f"{'Several runs match' if found[1:] else 'There is no run'} {name!r}.{hint}")

    def open_all(self) -> Iterator["Run"]:
        """Oldest first, less those that another process drops meanwhile."""
        return (Run(self, name, rows) for name in self.runs() if (rows := self.read(name)))

    def append(self, run: str, event: Event) -> None:
        statement = "INSERT INTO events (run, time, type, data) VALUES (?, ?, ?, ?)"
        self._sql(statement, run, time.time(), type(event).__name__, to_json(event))

    def read(self, run: str, after: int = 0) -> list[Row]:
        query = "SELECT seq, time, data FROM events WHERE run = ? AND seq > ? ORDER BY seq"
        return [(seq, at, _decode(data)) for seq, at, data in self._sql(query, run, after)]

    def event(self, run: str, seq: int) -> Event | None:
        query = "SELECT data FROM events WHERE run = ? AND seq = ?"
        return next((_decode(data) for (data,) in self._sql(query, run, seq)), None)

    def parts(self) -> Iterator[tuple[str, Part]]:
        """Each run's parts, after its id: as worked and then as judged, oldest first."""
        query = "SELECT run, data FROM events WHERE type IN ('Worked', 'Judged') ORDER BY seq"
        for run, data in self._sql(query):
            event = _decode(data)
            assert isinstance(event, Worked | Judged)
            for part in event.parts if isinstance(event, Worked) else event.verdict.parts:
                yield run, part

    def forget(self, runs: Sequence["Run"]) -> None:
        for run in runs:
            shutil.rmtree(run.folder)
            self._sql("DELETE FROM events WHERE run = ?", run.id)
        if runs:
            self._sql.shrink()


class Run:
    """One run's events and the state that they add up to. Other processes may append too."""

    def __init__(self, journal: Journal, name: str, rows: list[Row]) -> None:
        self.journal, self.id = journal, name
        self.folder = journal.store.folder / "runs" / name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.listeners: list[Callable[[Event], None]] = []
        (self.seq, created, first), *rest = rows
        assert isinstance(first, Created)
        self.state = State(first.plan, first.base, created)
        self._take(rest)

    def emit(self, event: Event) -> None:
        self.journal.append(self.id, event)
        self.refresh()

    def refresh(self) -> None:
        self._take(self.journal.read(self.id, self.seq))

    def _take(self, rows: list[Row]) -> None:
        for self.seq, at, event in rows:
            self.state.add(event, at)
            for listener in self.listeners:
                listener(event)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Be the one process that works on this run, or applies it."""
        with self.journal.store.in_use():
            if self.id not in self.journal.runs():
                raise Refused(f"Run {self.id} has just been dropped by `clean`.")
            with (self.folder / "lock").open("a") as lock:
                if not _taken(lock.fileno()):
                    raise Refused(f"Run {self.id} is under way in another process.")
                lock.truncate(0)
                print(os.getpid(), file=lock, flush=True)
                self.refresh()
                yield

    @property
    def events(self) -> list[Event]:
        return [event for _, _, event in self.journal.read(self.id)]

    @property
    def live(self) -> bool:
        with suppress(FileNotFoundError), (self.folder / "lock").open() as lock:
            return not _locked(lock.fileno(), fcntl.LOCK_SH)
        return False

    @property
    def process(self) -> int | None:
        """The id of the process that has claimed the run."""
        text = (self.folder / "lock").read_text() if self.live else ""
        return int(text) if text else None

    @property
    def status(self) -> str:
        if self.state.verdict:
            return self.state.verdict.status
        return "RUNNING" if self.live else "INTERRUPTED"


def _taken(descriptor: int) -> bool:
    """Someone who only asks whether a run is live holds its lock for an instant."""
    for _ in range(20):
        if _locked(descriptor, fcntl.LOCK_EX):
            return True
        time.sleep(0.01)
    return False


def _locked(descriptor: int, how: int) -> bool:
    try:
        fcntl.flock(descriptor, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
