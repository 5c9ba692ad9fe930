"""The journal: one append-only SQLite table of the events of every run of a checkout."""

import fcntl
import json
import os
import secrets
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from coordinator.encoding import to_json
from coordinator.journal.events import Created, Event, Judged, Worked
from coordinator.journal.state import State
from coordinator.parts import Part
from shippies.errors import Refused, did_you_mean
from shippies.plan.types import Plan

FORMAT = 1
SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, run TEXT, time REAL, type TEXT, data TEXT
);
CREATE INDEX IF NOT EXISTS by_run ON events (run, seq);
CREATE INDEX IF NOT EXISTS by_type ON events (type, seq);
PRAGMA user_version = {FORMAT};
"""

Row = tuple[int, float, Event]
"""An event, after its place in the journal and its time."""


def _decode(data: str) -> Event:
    event: Event = msgspec.convert(json.loads(data), Event, str_keys=True)
    return event


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._db = sqlite3.connect(
            folder / "journal.sqlite", timeout=60, isolation_level=None, check_same_thread=False
        )
        self._db.execute("PRAGMA synchronous = NORMAL")
        [(found,)] = self._db.execute("PRAGMA user_version")
        if found > FORMAT:
            raise Refused(f"The runs in {folder} are from a newer release. Upgrade shippies-coord.")
        if not found:
            self._db.executescript(SCHEMA)

    def create(self, plan: Plan, base: str) -> "Run":
        name = secrets.token_hex(3)
        if name in self.runs():
            return self.create(plan, base)
        self.append(name, Created(plan, base))
        return Run(self, name)

    def runs(self) -> list[str]:
        """Oldest first."""
        query = "SELECT run FROM events WHERE type = 'Created' ORDER BY seq"
        return [run for (run,) in self._db.execute(query)]

    def open(self, name: str | None = None) -> "Run":
        """The run whose id starts so, or the latest."""
        runs = self.runs()
        if not runs:
            raise Refused("This checkout has no runs yet. Start one: shippies-coord run plan.yaml")
        found = [run for run in runs if run.startswith(name)] if name else runs[-1:]
        if len(found) != 1:
            hint = did_you_mean(name or "", runs) or " List them: shippies-coord runs"
            raise Refused(f"{'Several runs match' if found else 'There is no run'} {name!r}.{hint}")
        return Run(self, found[0])

    def append(self, run: str, event: Event) -> None:
        row = (run, time.time(), type(event).__name__, to_json(event))
        self._db.execute("INSERT INTO events (run, time, type, data) VALUES (?, ?, ?, ?)", row)

    def read(self, run: str, after: int = 0) -> list[Row]:
        query = "SELECT seq, time, data FROM events WHERE run = ? AND seq > ? ORDER BY seq"
        return [(seq, at, _decode(data)) for seq, at, data in self._db.execute(query, (run, after))]

    def event(self, run: str, seq: int) -> Event | None:
        query = "SELECT data FROM events WHERE run = ? AND seq = ?"
        return next((_decode(data) for (data,) in self._db.execute(query, (run, seq))), None)

    def parts(self) -> Iterator[tuple[str, Part]]:
        """Each run's parts, after its id: as worked and then as judged, oldest first."""
        query = "SELECT run, data FROM events WHERE type IN ('Worked', 'Judged') ORDER BY seq"
        for run, data in self._db.execute(query).fetchall():
            event = _decode(data)
            assert isinstance(event, Worked | Judged)
            for part in event.parts if isinstance(event, Worked) else event.verdict.parts:
                yield run, part

    def forget(self, run: "Run") -> None:
        self._db.execute("DELETE FROM events WHERE run = ?", (run.id,))
        shutil.rmtree(run.folder)


class Run:
    """One run's events and the state that they add up to. Other processes may append too."""

    def __init__(self, journal: Journal, name: str) -> None:
        self.journal, self.id = journal, name
        self.folder = journal.folder / "runs" / name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.listeners: list[Callable[[Event], None]] = []
        (self.seq, created, first), *rest = journal.read(name)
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
        with (self.folder / "lock").open("a") as lock:
            # Someone who only asks whether the run is live holds the lock for an instant.
            for _ in range(20):
                if _locked(lock.fileno(), fcntl.LOCK_EX):
                    break
                time.sleep(0.01)
            else:
                raise Refused(f"Run {self.id} is under way in another process.")
            lock.truncate(0)
            print(os.getpid(), file=lock, flush=True)
            self.refresh()
            yield

    @property
    def live(self) -> bool:
        with (self.folder / "lock").open("a") as lock:
            return not _locked(lock.fileno(), fcntl.LOCK_SH)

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


def _locked(descriptor: int, how: int) -> bool:
    try:
        fcntl.flock(descriptor, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
