"""How long a command would have taken with the machine to itself, as seen from outside it.

The wall clock counts the time that other programs held the processors. CPU time leaves out sleep,
input and output, and is blind to work done in parallel. So this takes the wall clock, less the
time that Linux says the command's threads stood ready and waited. Whatever is not seen, such as
the waiting of a short-lived child or on a system with no /proc, stays counted.
"""

import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import anyio

from shippies.process import Finished

SHORTEST_PAUSE, LONGEST_PAUSE = 0.004, 0.05
TIMES = re.compile(r"\nshippies-times\n((?:\d+m[\d.,]+s\s){4})\Z")


@dataclass(frozen=True)
class Ran:
    seconds: float
    """Less the time that it waited for a processor."""
    wall: float
    output: str
    told: bytes = b""
    """What a probe of ours wrote."""


class Thread(NamedTuple):
    running: float
    waiting: float
    is_ready: bool


def clocked(command: str) -> str:
    """The shell tells the CPU time, since the sandbox keeps it from reaching us."""
    return f"( {command}\n)\ncode=$?; printf '\\nshippies-times\\n'; times; exit $code"


@dataclass
class Clock:
    threads: dict[str, Thread] = field(default_factory=dict)
    asleep: float = 0
    """For how long no thread wanted a processor."""
    watched: float = 0
    """For how long the threads' figures are complete. A wait is only added as it ends."""

    async def watch(self, pid: int) -> None:
        """Until cancelled. A thread's figures go with it, so they are read as it runs."""
        started = last = time.monotonic()
        was_ready = True
        while True:
            await anyio.sleep(min(max((last - started) / 100, SHORTEST_PAUSE), LONGEST_PAUSE))
            seen, now = dict(_threads(str(pid))), time.monotonic()
            ready = {tid: thread for tid, thread in seen.items() if thread.is_ready}
            self.asleep += 0 if ready or was_ready else now - last
            if seen and not ready.items() & self.threads.items():
                self.watched = now - started
            self.threads |= seen
            last, was_ready = now, bool(ready)

    def read(self, done: Finished) -> Ran:
        """Of a `clocked` command. Beyond what was watched, it is charged its CPU time."""
        found, wall, threads = TIMES.search(done.output), done.seconds, self.threads.values()
        spans = re.findall(r"(\d+)m([\d.]+)s", found[1].replace(",", ".")) if found else []
        told = sum(60 * int(minutes) + float(seconds) for minutes, seconds in spans)
        # Threads that wait for each other's turn must not earn the command a discount.
        least = self.asleep + max(told, sum(thread.running for thread in threads))
        span = self.watched if found and threads else wall
        own = min(wall, max(span - sum(thread.waiting for thread in threads), least)) or wall
        return Ran(own, wall, done.output[: found.start()] if found else done.output)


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
