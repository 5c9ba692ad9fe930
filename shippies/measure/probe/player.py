"""Making recorded calls again: to tell what they give, to be timed, or at several sizes."""

from __future__ import annotations

import base64
import hashlib
import importlib
import inspect
import io
import os
import pickle
import random
import runpy
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import lru_cache
from typing import Any

from .channel import settings, tell
from .values import cut, described, size_of, variants

Arguments = Any
"""A list of the positional ones, and a dict of the named."""

VARIED_CALLS = 3
SHOWN = 300
LEAST_SIZE = 32
EFFECTS = ("subprocess.", "socket.", "shutil.", "sqlite3.", "os.system", "os.exec", "os.fork")
EFFECTS_ON_FILES = ("os.remove", "os.rmdir", "os.rename", "os.mkdir", "os.ch", "os.truncate")
WRITING = os.O_WRONLY | os.O_RDWR


class OutOfTime(BaseException):
    pass


class HasEffects(BaseException):
    """A call that acts on the world must not be made again, least of all on made-up input."""


class Player:
    def __init__(self, asked: dict[str, Any]) -> None:
        self.asked, self.reshaped = asked, asked["reshaped"]
        self.calling = False
        sys.addaudithook(self.forbid_effects)
        signal.signal(signal.SIGALRM, _run_out)

    def forbid_effects(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.calling and (
            event.startswith((*EFFECTS, *EFFECTS_ON_FILES, "os.kill", "os.posix_spawn"))
            or (event == "open" and arguments[2] & WRITING)
        ):
            raise HasEffects

    @contextmanager
    def guarded(self) -> Iterator[io.StringIO]:
        with redirect_stdout(io.StringIO()) as printed:
            self.calling = True
            signal.setitimer(signal.ITIMER_REAL, self.asked["limit"])
            try:
                yield printed
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
                self.calling = False

    def load(self, call: dict[str, Any]) -> Arguments:
        reshaped = self.reshaped

        class Unpickler(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                found = super().find_class(module, name)
                if any(kind.__name__ in reshaped for kind in getattr(found, "__mro__", ())):
                    raise pickle.UnpicklingError("the recorded object has the old layout")
                return found

        return Unpickler(io.BytesIO(base64.b64decode(call["arguments"]))).load()

    def playable(self) -> Iterator[tuple[int, dict[str, Any], Callable[..., Any]]]:
        for number, call in enumerate(self.asked["calls"]):
            try:
                function = _function(call)
                self.load(call)
            except (Exception, SystemExit):
                continue
            yield number, call, function

    def cases(self) -> Iterator[tuple[str, Callable[..., Any], Arguments]]:
        """`3` is the fourth recorded call, and `3.1.2` has a variant for its second argument."""
        varied: Counter[str] = Counter()
        for number, call, function in self.playable():
            yield str(number), function, self.load(call)
            varied[call["name"]] += 1
            if self.asked["vary"] and varied[call["name"]] <= VARIED_CALLS:
                for place, value in enumerate(self.load(call)[0]):
                    for choice in range(len(variants(value))):
                        positional, named = self.load(call)
                        positional[place] = variants(positional[place])[choice]
                        yield f"{number}.{place}.{choice}", function, (positional, named)

    def outcomes(self) -> None:
        only, spent = self.asked["only"] and set(self.asked["only"]), 0.0
        for case, function, arguments in self.cases():
            if case in only if only else spent < self.asked["budget"]:
                with suppress(RecursionError):
                    given = ", ".join(described(value, ()) for value in _shown(arguments))
                    started = time.perf_counter()
                    how, text = self.outcome(function, arguments)
                    seconds = time.perf_counter() - started
                    spent += seconds
                    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
                    tell([case, how, digest, _short(text), _short(given), seconds])

    def outcome(self, function: Callable[..., Any], arguments: Arguments) -> tuple[str, str]:
        positional, named = arguments
        chance, was = random.getstate(), described(_shown(arguments), self.reshaped)
        try:
            with self.guarded() as printed:
                text = described(function(*positional, **named), self.reshaped)
        except OutOfTime:
            return "unknown", "no answer in time"
        except HasEffects:
            return "unknown", "an effect outside the process"
        except (Exception, SystemExit) as error:
            return "raised", f"raises {type(error).__name__}"
        if (now := described(_shown(arguments), self.reshaped)) != was:
            text += f", leaving its arguments as {now}"
        text += f", printing {printed.getvalue()!r}" if printed.getvalue() else ""
        return "returned" if random.getstate() == chance else "unknown", text

    def repeat(self) -> None:
        """What is timed. Copying arguments would drown a quick call, so it is done on need."""
        for _, call, function in self.playable():
            arguments = self.load(call)
            was = pickle.dumps(arguments)
            with self.guarded():
                _call(function, arguments)
                is_spoilt = _differs(arguments, was)
                for _ in range(self.asked["rounds"] * call["weight"] - 1):
                    _call(function, self.load(call) if is_spoilt else arguments)

    def growth(self) -> None:
        """The seconds of the first call that has a size, at an eighth of that size and upwards."""
        for _, call, function in self.playable():
            sizes = [size_of(value) for value in self.load(call)[0]]
            if max(sizes, default=0) >= LEAST_SIZE:
                with suppress(Exception, OutOfTime, HasEffects), self.guarded():
                    times = [self.seconds(call, function, part) for part in (8, 4, 2, 1)]
                    self.calling = False
                    tell([call["name"], times])
                return

    def seconds(self, call: dict[str, Any], function: Callable[..., Any], part: int) -> float:
        taken: list[float] = []
        while not taken or (len(taken) < 7 and sum(taken) < 0.05):
            positional, named = self.load(call)
            largest = max(map(size_of, positional))
            scaled = [
                cut(value, size_of(value) // part) if size_of(value) * 2 > largest else value
                for value in positional
            ]
            started = time.process_time()
            _call(function, (scaled, named))
            taken.append(time.process_time() - started)
        return min(taken)


def _run_out(*_: object) -> None:
    raise OutOfTime


def _call(function: Callable[..., Any], arguments: Arguments) -> None:
    result = function(*arguments[0], **arguments[1])
    if hasattr(result, "__next__"):
        for _ in zip(range(100_000), result):  # noqa: B905
            pass


def _differs(arguments: Arguments, pickled: bytes) -> bool:
    try:
        return pickle.dumps(arguments) != pickled
    except Exception:
        return True


def _shown(arguments: Arguments) -> list[Any]:
    """Describing an iterator would use it up."""
    return [v for v in (*arguments[0], *arguments[1].values()) if not isinstance(v, Iterator)]


def _short(text: str) -> str:
    return text if len(text) <= SHOWN else f"{text[:SHOWN]}..."


@lru_cache(maxsize=None)  # noqa: UP033
def _names(module: str, path: str) -> dict[str, Any]:
    if module:
        with suppress(ImportError):
            return vars(importlib.import_module(module))
    return runpy.run_path(path)


def _function(call: dict[str, Any]) -> Any:
    first, *rest = call["name"].split(".")
    found = _names(call["module"], call["path"])[first]
    for name in rest:
        found = inspect.getattr_static(found, name)
    return found.fget if isinstance(found, property) else getattr(found, "__func__", found)


def main() -> None:
    asked = settings()
    sys.path[:1] = map(os.path.abspath, asked["roots"])
    getattr(Player(asked), asked["play"])()
