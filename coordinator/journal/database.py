"""The journal's SQLite file: its format, and the one place that speaks to it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from shippies.errors import Refused, Unavailable
from shippies.store import Store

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
BUSY_SECONDS = 60


class Database:
    """Safe to call from several threads and processes. Each statement is its own transaction."""

    def __init__(self, store: Store) -> None:
        self._file, self._turn = store.folder / "journal.sqlite", threading.Lock()
        # SQLite does not wait for another process that is turning the same file to WAL.
        with store.lock("journal"), self._using():
            self._db = sqlite3.connect(
                self._file, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            # With WAL, a power cut can then lose the latest events, but damage none.
            self._db.execute("PRAGMA synchronous = NORMAL")
            [(found,)] = self._db.execute("PRAGMA user_version")
            if not found:
                self._db.executescript(SCHEMA)
        if found > FORMAT:
            raise Refused(f"{self._file} is from a newer release. Upgrade shippies-coord.")

    def __call__(self, statement: str, *values: object) -> list[Any]:
        with self._using():
            return self._db.execute(statement, values).fetchall()

    def shrink(self) -> None:
        """Give the room of deleted rows back to the disk."""
        self("VACUUM")
        self("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._turn:
                yield
        except sqlite3.DatabaseError as error:
            raise Unavailable(
                f"{self._file} cannot be used: {error}. If its disk is full, make room and go on."
            ) from None
