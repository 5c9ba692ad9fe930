"""Work that must not stop halfway. No process can hold off SIGKILL, so another one does it."""

import os
import pickle
import signal
import warnings
from collections.abc import Callable
from typing import NoReturn

from shippies.errors import Unavailable

ENDINGS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}

# Forking beside threads is safe here: the child only handles files, and takes none of their locks.
warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning, __name__)


def carry_through(work: Callable[[], None]) -> None:
    """Call `work` in a child with a session of its own, which keeps our locks until it is done."""
    allowed = signal.pthread_sigmask(signal.SIG_BLOCK, ENDINGS)
    try:
        reading, writing = os.pipe()
        if (child := os.fork()) == 0:
            _serve(work, writing)
        os.close(writing)
        with open(reading, "rb") as pipe:
            error = pipe.read()
        _, status = os.waitpid(child, 0)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, allowed)
    if error:
        raise pickle.loads(error)
    if status:
        raise Unavailable("The writing was killed before it was done. Run this again.")


def _serve(work: Callable[[], None], pipe: int) -> NoReturn:
    try:
        os.setsid()
        work()
        os._exit(0)
    except Exception as error:
        os.write(pipe, pickle.dumps(error))
    finally:
        os._exit(1)
