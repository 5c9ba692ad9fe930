"""Imported as each Python process of an observed benchmark starts."""

from __future__ import annotations

import atexit
import os
import sys
import time
from functools import lru_cache
from typing import Any

from .channel import settings, tell

ROOT = os.path.realpath(os.environ.get("SHIPPIES_ROOT", "."))
IMPORTING = ("<frozen ", "/linecache.py", "/tokenize.py", "/runpy.py", "/pkgutil.py", "/_pytest/")
"""Code that opens source files in order to run or quote them."""


@lru_cache(maxsize=None)  # noqa: UP033
def place(file: str) -> str:
    return os.path.relpath(os.path.realpath(file), ROOT)


def profile(files: set[str]) -> None:
    import cProfile

    profiler, opened, started = cProfile.Profile(), set(), time.perf_counter()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
            opener = sys._getframe().f_back
            if opener and not any(part in opener.f_code.co_filename for part in IMPORTING):
                opened.add(os.path.abspath(arguments[0]))

    def is_ours(code: Any) -> bool:
        return not isinstance(code, str) and place(code.co_filename) in files

    def is_library(code: Any) -> bool:
        """Importing is left out, since it runs other modules of the project."""
        return not is_ours(code) and "<frozen importlib" not in getattr(code, "co_filename", "")

    def report() -> None:
        profiler.disable()
        seconds, spots = time.perf_counter() - started, []
        for entry in (entry for entry in profiler.getstats() if is_ours(entry.code)):
            # Time in a library or a builtin belongs to the function that called it.
            lent = sum(call.totaltime for call in entry.calls or () if is_library(call.code))
            code: Any = entry.code
            own = min(entry.inlinetime + lent, entry.totaltime)
            where = place(code.co_filename), code.co_firstlineno, code.co_name
            spots.append([*where, entry.callcount, own])
        tell({"seconds": seconds, "spots": spots, "read": sorted(map(place, list(opened)))})

    sys.addaudithook(note)
    atexit.register(report)
    profiler.enable()


def start() -> None:
    asked = settings()
    if asked["record"]:
        from .recorder import Recorder

        recorder = Recorder(set(asked["files"]), place)
        atexit.register(recorder.report)
        recorder.start()
    else:
        profile(set(asked["files"]))


if __name__.startswith("_shippies_probe."):
    start()
