"""Parsing on every core. The parsers hold the GIL, so threads would not help."""

import gc
import os
import pickle
import signal
import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import BinaryIO, NoReturn, TypeVar

T = TypeVar("T")

BYTES_PER_WORKER = 150_000
"""Less than this is parsed in the time that it takes to start a process."""

# Forking beside threads is safe here: a worker only computes, and takes none of their locks.
warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning, __name__)


def spread(work: Callable[[str], T], files: Mapping[str, bytes]) -> dict[str, T]:
    """`work(path)` for each file. It must be pure: it may run in a fork, and it may run twice."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    count = max(1, min(cores, len(files), sum(map(len, files.values())) // BYTES_PER_WORKER))
    by_size = sorted(files, key=lambda path: len(files[path]))
    own, *shares = (by_size[start::count] for start in range(count))
    with ExitStack() as stack:
        pipes = [_start(work, share, stack) for share in shares]
        results = {path: work(path) for path in own}
        for pipe in pipes:
            try:
                results |= pickle.load(pipe)
            except (EOFError, pickle.UnpicklingError):
                continue
    # The share of a worker that died is done here, where its error can be seen.
    return {path: results[path] if path in results else work(path) for path in files}


def _start(work: Callable[[str], T], share: list[str], stack: ExitStack) -> BinaryIO:
    reading, writing = os.pipe()
    pid = os.fork()
    if pid == 0:
        _serve(work, share, writing)
    os.close(writing)
    stack.callback(os.waitpid, pid, 0)
    stack.callback(os.kill, pid, signal.SIGKILL)
    return stack.enter_context(open(reading, "rb"))


def _serve(work: Callable[[str], T], share: list[str], pipe: int) -> NoReturn:
    try:
        gc.freeze()  # The parent's garbage is the parent's to finalize.
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        # Holding the parent's pipes and locks open would stall its other threads.
        os.closerange(3, pipe)
        os.closerange(pipe + 1, os.sysconf("SC_OPEN_MAX"))
        with open(pipe, "wb") as file:
            pickle.dump({path: work(path) for path in share}, file)
    finally:
        os._exit(0)
