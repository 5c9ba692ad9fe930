"""What one command uses: wall time, CPU time and peak memory. It reads Linux's /proc."""

import ctypes
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu: float
    """With all that it started."""
    own_cpu: float
    megabytes: float
    """The peak of the command's own process."""
    code: int
    output: str


def used(command: list, cwd: Path, *, codes: Container[int] = (0,), **options) -> Usage:
    # A sandbox's first process is left an orphan, and would take the tests' CPU time with it.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    before, start = _children_cpu(), time.perf_counter()
    with tempfile.TemporaryFile("w+", errors="replace") as file:
        child = subprocess.Popen(command, cwd=cwd, stdout=file, stderr=file, **options)
        megabytes = _peak_until_exit(child.pid)
        wall, own_cpu = time.perf_counter() - start, _own_cpu(child.pid)
        child.wait()
        file.seek(0)
        output = file.read()
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    if child.returncode not in codes:
        sys.exit(f"{command} exited with {child.returncode}:\n{output[-3000:]}")
    return Usage(wall, _children_cpu() - before, own_cpu, megabytes, child.returncode, output)


def _peak_until_exit(pid: int) -> float:
    peak = 0
    while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            peak = int(found[1])
        time.sleep(0.01)
    return peak * 1024 / 1e6


def _own_cpu(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
