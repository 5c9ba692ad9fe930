"""What the probe recorded while one command ran."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO

from msgspec.structs import replace

from shippies.results import Outcome
from shippies.suite.copies import Namesake
from shippies.suite.probe.wire import DETAILED_FAILURES, unpack

SIZE_LIMIT = 256_000_000
SEVERITY = ("collected", "passed", "skipped", "failed")
PASSED = Outcome("passed")


def add_outcome(outcomes: dict[str, Outcome], test: str, outcome: Outcome) -> None:
    """A test that reports more than once has its worst result, as first told."""
    known = outcomes.get(test)
    if known is None or SEVERITY.index(outcome.status) > SEVERITY.index(known.status):
        outcomes[test] = outcome


@dataclass
class Transcript:
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    failures: int = 0
    probed: bool = False
    """Some runner got as far as listing its tests."""
    listed: set[str] = field(default_factory=set)
    deferred: set[str] = field(default_factory=set)
    """Collected by a shard, for itself or for another."""
    open_runners: int = 0
    runner_seconds: float = 0
    statuses: list[int] = field(default_factory=list)
    """The exit status of each runner that ended. 0 where failed tests explain it."""
    excused: bool = False
    """A runner counted failures, and was made to exit with 0."""
    running: dict[str, str] = field(default_factory=dict)
    """The test that each process is in."""
    seconds: Counter[str] = field(default_factory=Counter)
    patched: bool = False
    lines: dict[str, set[int]] = field(default_factory=dict)
    each_test: list[dict[str, set[int]]] = field(default_factory=list)
    namesakes: set[Namesake] = field(default_factory=set)
    _unfinished_line: bytes = b""

    @property
    def started(self) -> bool:
        return bool(self.open_runners or self.statuses)

    @property
    def interrupted(self) -> list[str]:
        return sorted(test for test in self.running.values() if test)

    def read(self, file: BinaryIO) -> None:
        """Take in what has been written since the last call. Past the limit, the end is missed."""
        room = SIZE_LIMIT - file.tell()
        while piece := file.readline(room):
            room -= len(piece)
            self._unfinished_line += piece
            if not piece.endswith(b"\n"):
                return
            line, self._unfinished_line = self._unfinished_line[:-1], b""
            # Any test can write here. What a damaged line held counts as never reported.
            with suppress(ValueError):
                self._add(unpack(line))

    def _add(self, record: list[str]) -> None:
        match record:
            case ["running", process, test]:
                self.running[process] = test
            case ["result", _, test, "passed", _, _]:
                add_outcome(self.outcomes, test, PASSED)
            case ["result", _, test, "skipped", reason, _]:
                add_outcome(self.outcomes, test, Outcome("skipped", reason))
            case ["result", _, test, "failed", message, detail]:
                self._fail(test, message, detail)
            case ["frames", _, test, *files] if test in self.outcomes:
                outcome = self.outcomes[test]
                if outcome.status == "failed" and not outcome.files:
                    self.outcomes[test] = replace(outcome, files=tuple(files))
            case ["listed", _, *tests]:
                self.probed = True
                self.listed.update(tests)
            case ["deferred", _, *tests]:
                self.deferred.update(tests)
            case ["begin", _]:
                self.open_runners += 1
            case ["end", _, status, seconds]:
                self.statuses.append(int(status))
                self.open_runners -= 1
                self.runner_seconds += 0 if self.open_runners else float(seconds)
            case ["excused", _]:
                self.excused = True
            case ["seconds", _, *pairs]:
                self.seconds.update(dict(zip(pairs[::2], map(float, pairs[1::2]), strict=True)))
            case ["patched", _]:
                self.patched = True
            case ["ran", _, path, first, last] if int(last) - int(first) < 1_000_000:
                for lines in (self.lines, *self.each_test[-1:]):
                    lines.setdefault(path, set()).update(range(int(first), int(last) + 1))
            case ["afresh", _]:
                self.each_test.append({})
            case ["namesake", _, watched, name, place, text]:
                self.namesakes.add(Namesake(watched, name, place, text))

    def _fail(self, test: str, message: str, detail: str) -> None:
        if self.outcomes.get(test, PASSED).status != "failed":
            self.failures += 1
            kept = detail if self.failures <= DETAILED_FAILURES else ""
            self.outcomes[test] = Outcome("failed", message, kept)
