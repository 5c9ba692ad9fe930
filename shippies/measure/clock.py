"""How long a command would have taken with the machine to itself, as seen from outside it.

The wall clock counts the time that other programs held the processors. CPU time leaves out sleep,
input and output, and is blind to work done in parallel. So this takes the wall clock, less the
time that Linux says the command's threads stood ready and waited. Whatever is not seen, such as
a short-lived child or a system with no /proc, stays counted.
"""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import anyio

SHORTEST_PAUSE, LONGEST_PAUSE = 0.003, 0.05


class Thread(NamedTuple):
    running: float
    waiting: float
    is_ready: bool


@dataclass
class Clock:
    threads: dict[str, Thread] = field(default_factory=dict)
    asleep: float = 0
    """For how long no thread wanted a processor."""

    async def watch(self, pid: int) -> None:
        """Until cancelled. A thread's figures go with it, so they are read as it runs."""
        started = last = time.monotonic()
        was_ready = True
        while True:
            await anyio.sleep(min(max((last - started) / 100, SHORTEST_PAUSE), LONGEST_PAUSE))
            seen, now = dict(_threads(str(pid))), time.monotonic()
            is_ready = any(thread.is_ready for thread in seen.values())
            self.asleep += 0 if is_ready or was_ready else now - last
            self.threads |= seen
            last, was_ready = now, is_ready

    def own_time(self, wall: float) -> float:
        waiting = sum(thread.waiting for thread in self.threads.values())
        # Threads that wait for each other's turn must not earn the command a discount.
        least = self.asleep + sum(thread.running for thread in self.threads.values())
        return min(wall, max(wall - waiting, least)) or wall


def _threads(pid: str) -> Iterator[tuple[str, Thread]]:
    """Those of a process and of its descendants."""
    try:
        for tid in os.listdir(f"/proc/{pid}/task"):
            folder = f"/proc/{pid}/task/{tid}"
            running, waiting, _ = _read(f"{folder}/schedstat").split()
            state = _read(f"{folder}/stat").rpartition(b")")[2].split()[0]
            yield tid, Thread(int(running) / 1e9, int(waiting) / 1e9, state == b"R")
            for child in _read(f"{folder}/children").split():
                yield from _threads(child.decode())
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read(1 << 16)
