"""What Shippies asked of this run, and the file in which every process records its facts."""

from __future__ import annotations

import builtins
import os
import posix  # Tests patch `os` and `open`, but not what lies beneath them.
from itertools import count
from time import monotonic

from .wire import DETAILED_FAILURES, FIELD_LIMIT, PLUGIN, pack, unpack

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
INSIDE = "SHIPPIES_INSIDE_TESTS"
MARKS = "__shippies_ran__"
"""The built-in name under which the lines that have run are kept."""

with open(FOLDER + "/settings", "rb") as _file:
    SETTINGS = {name: values for name, *values in map(unpack, _file.read().splitlines())}

ROOT = os.path.realpath(SETTINGS["root"][0]) + "/"
_failures = count()


def record(kind: str, *fields: object) -> None:
    # Opened each time, since tests close descriptors, fork and exit without flushing.
    try:
        descriptor = posix.open(FOLDER + "/records", posix.O_WRONLY | posix.O_APPEND)
    except OSError:
        return  # A child that gave up its rights must still run. A missing result is noticed.
    try:
        posix.write(descriptor, pack(kind, posix.getpid(), *fields))
    finally:
        posix.close(descriptor)


def record_end(status: int, began: float) -> None:
    record("end", status, monotonic() - began)


def record_begin() -> float:
    record("begin")
    return monotonic()


def record_test(test: str) -> None:
    """A test begins."""
    record("running", test)
    if "each_test" in SETTINGS:
        record("afresh")
        getattr(builtins, MARKS, {}).clear()


def record_result(test: str, status: str, message: str = "", detail: str = "") -> None:
    if detail and next(_failures) >= DETAILED_FAILURES:
        detail = ""
    if len(detail) > FIELD_LIMIT:
        detail = detail[: FIELD_LIMIT // 2] + detail[-FIELD_LIMIT // 2 :]
    record("result", test, status, message[:FIELD_LIMIT], detail)


def record_frames(test: str, error: BaseException | None) -> None:
    """The files that an error and its causes passed through, innermost last."""
    files, seen = [], set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        entry = error.__traceback__
        while entry:
            files.append(entry.tb_frame.f_code.co_filename)
            entry = entry.tb_next
        if isinstance(error, SyntaxError) and error.filename:
            files.append(error.filename)
        error = error.__cause__
    record("frames", test, *map(relative, reversed(dict.fromkeys(reversed(files)))))


def relative(path: object) -> str:
    """From the repository's root. A path outside it is absolute."""
    text = str(path)
    if not text.startswith(ROOT) or "/." in text[len(ROOT) - 1 :]:
        text = os.path.realpath(text)
    return (text[len(ROOT) :] or ".") if (text + "/").startswith(ROOT) else text


class Inside:
    """While this is open, a runner that starts was started by a test, and is left alone."""

    depth = 0
    """The variable tells children. This tells this process, even if a test clears the variables."""

    @classmethod
    def now(cls) -> bool:
        return cls.depth > 0 or INSIDE in os.environ

    def __init__(self) -> None:
        Inside.depth += 1
        self.plugins = os.environ.pop("PYTEST_PLUGINS", "")
        others = ",".join(name for name in self.plugins.split(",") if name != PLUGIN)
        os.environ.update({INSIDE: "1", "PYTEST_PLUGINS": others} if others else {INSIDE: "1"})

    def close(self) -> None:
        Inside.depth -= 1
        os.environ.pop(INSIDE, None)
        os.environ["PYTEST_PLUGINS"] = self.plugins
