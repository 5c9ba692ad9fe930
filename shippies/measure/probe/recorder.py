"""Keeping the arguments of a sample of the calls that a benchmark makes."""

from __future__ import annotations

import base64
import inspect
import pickle
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from .channel import tell

SAMPLE = 16
LARGEST_CALL, ALL_CALLS = 4 << 20, 64 << 20
ASYNC = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Sample:
    """Calls at even steps through a series whose length is not known."""

    def __init__(self) -> None:
        self.seen, self.step = 0, 1
        self.calls: list[dict[str, Any] | None] = []

    def is_due(self) -> bool:
        if len(self.calls) == SAMPLE:
            self.calls, self.step = self.calls[::2], self.step * 2
        self.seen += 1
        return (self.seen - 1) % self.step == 0


class Recorder:
    def __init__(self, files: set[str], place: Callable[[str], str]) -> None:
        self.files, self.place = files, place
        self.paths: dict[str, str] = {}
        self.starts: dict[tuple[str, int], int] = {}
        self.samples: dict[tuple[str, int, bool], Sample] = defaultdict(Sample)
        self.room = ALL_CALLS

    def start(self) -> None:
        threading.settrace(self.on_call)
        sys.settrace(self.on_call)

    def on_call(self, frame: FrameType, event: str, _: object) -> None:
        code, file = frame.f_code, frame.f_code.co_filename
        if file not in self.paths:
            self.paths[file] = self.place(file) if self.place(file) in self.files else ""
        if not self.paths[file] or not _is_plain_function(code):
            return
        key = file, code.co_firstlineno
        # A generator is entered again at each item.
        if self.starts.setdefault(key, frame.f_lasti) != frame.f_lasti:
            return
        enters = _enters_its_file(frame)
        # A private function may change along with the callers in its own file.
        if enters or not code.co_name.startswith("_"):
            sample = self.samples[(*key, enters)]
            if sample.is_due():
                sample.calls.append(self.recorded(frame))

    def recorded(self, frame: FrameType) -> dict[str, Any] | None:
        try:
            data = pickle.dumps(_arguments(frame)) if self.room > 0 else b""
        except Exception:
            return None
        if not 0 < len(data) <= LARGEST_CALL:
            return None
        self.room -= len(data)
        spec = frame.f_globals.get("__spec__")
        return {
            "path": self.paths[frame.f_code.co_filename],
            "line": frame.f_code.co_firstlineno,
            "module": spec.name if spec else "",
            "arguments": base64.b64encode(data).decode(),
        }

    def report(self) -> None:
        sys.settrace(None)
        calls = [
            {**call, "weight": sample.step if enters else 0}
            for (*_, enters), sample in self.samples.items()
            for call in filter(None, sample.calls)
        ]
        inside = [folder for folder in map(self.place, sys.path) if not folder.startswith("..")]
        tell({"calls": calls, "roots": inside})


def _is_plain_function(code: CodeType) -> bool:
    flags = code.co_flags
    return bool(flags & inspect.CO_OPTIMIZED) and not flags & (ASYNC | inspect.CO_NESTED)


def _enters_its_file(frame: FrameType) -> bool:
    caller = frame.f_back
    if caller is None or caller.f_code.co_filename != frame.f_code.co_filename:
        return True
    return caller.f_code.co_name == "<module>"


def _arguments(frame: FrameType) -> tuple[list[Any], dict[str, Any]]:
    code = frame.f_code
    values, names = frame.f_locals, iter(code.co_varnames)
    positional = [values[next(names)] for _ in range(code.co_argcount)]
    named = {name: values[name] for name in (next(names) for _ in range(code.co_kwonlyargcount))}
    if code.co_flags & inspect.CO_VARARGS:
        positional += values[next(names)]
    if code.co_flags & inspect.CO_VARKEYWORDS:
        named.update(values[next(names)])
    return positional, named
