"""Our descendants, found by a marker that they inherit even with no environment or session.

It is a random value of a limit that binds only real-time processes.
"""

import os
import resource
import secrets
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

MARKER = 2**60 + secrets.randbits(56)


def mark() -> None:
    resource.setrlimit(resource.RLIMIT_RTTIME, (MARKER, resource.RLIM_INFINITY))


def ours() -> dict[int, str]:
    """The command line of each that is alive."""
    found = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(OSError):
            if pid != os.getpid() and resource.prlimit(pid, resource.RLIMIT_RTTIME)[0] == MARKER:
                state = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0]
                if state != b"Z":
                    found[pid] = Path(f"/proc/{pid}/cmdline").read_text().replace("\0", " ")
    return found


def kill(*pids: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def kill_all() -> None:
    """As when a container is stopped."""
    while found := ours():
        kill(*found)
        time.sleep(0.01)


def comes_true(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
