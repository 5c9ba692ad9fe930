"""Where a benchmark spends its time, what it reads, and which calls it makes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
from anyio import to_thread
from msgspec import Struct
from msgspec.structs import replace

from shippies.errors import Rejected
from shippies.guards.code import functions, parse, span_of
from shippies.measure.proof import Benchmark
from shippies.measure.timing import Timer
from shippies.suite.injection import probe_files, with_probe
from shippies.tree import Tree

Record = TypeVar("Record")
PROBE = Path(__file__).with_name("probe")
CALLED_BACK = ("<lambda>", "<genexpr>")
"""Their time is already in that of the builtin that their function gave them to."""


class Call(Struct, frozen=True):
    path: str
    line: int
    module: str
    arguments: str
    """A pickle, in base 64. It is only ever loaded in a sandbox."""
    weight: int
    """For how many calls it stands. A call from within its own file is part of another, so 0."""
    name: str = ""


class Recording(Struct, frozen=True):
    calls: tuple[Call, ...] = ()
    roots: tuple[str, ...] = ()
    """The folders of the workspace from which the benchmark imports."""


class _Process(Struct):
    seconds: float
    spots: list[tuple[str, int, str, int, float]]
    read: list[str]


@dataclass(frozen=True)
class Spot:
    path: str
    name: str
    """A function, or nothing for the code that runs on import."""
    line: int
    calls: int
    share: float
    """Of the benchmark's time, with that of the libraries that it calls."""


@dataclass(frozen=True)
class Profile:
    spots: Sequence[Spot]
    """The hottest first."""
    read: frozenset[str]
    """The files that were opened as data."""

    def within(self, files: Collection[str]) -> list[Spot]:
        return [spot for spot in self.spots if spot.path in files]


async def profile(timer: Timer, benchmark: Benchmark, commit: str, files: Sequence[str]) -> Profile:
    """Raises `Rejected` if the benchmark fails. It is empty for a program not in Python."""
    try:
        ran = await timer.once(_observed(benchmark, files, record=False), commit)
    except Rejected:
        ran = await timer.once(benchmark, commit)
    tree = timer.workspaces.store.tree(commit)
    return await to_thread.run_sync(_profile, list(records(ran.told, _Process)), tree)


async def record(
    timer: Timer, benchmark: Benchmark, commit: str, files: Sequence[str]
) -> Recording:
    try:
        ran = await timer.once(_observed(benchmark, files, record=True), commit)
    except Rejected:
        return Recording()
    parts, tree = list(records(ran.told, Recording)), timer.workspaces.store.tree(commit)
    found = [call for part in parts for call in part.calls if call.path in tree]
    names = await to_thread.run_sync(_Names, tree, {call.path for call in found})
    calls = (replace(call, name=names.at(call.path, call.line)[0]) for call in found)
    roots = dict.fromkeys(root for part in parts for root in part.roots)
    return Recording(tuple(call for call in calls if call.name), tuple(roots))


def probe_asked(settings: Mapping[str, object], *, at_start: bool) -> dict[str, bytes]:
    return {**probe_files(PROBE, at_start=at_start), "settings": msgspec.json.encode(settings)}


def records(told: bytes, kind: type[Record]) -> Iterator[Record]:
    """A process that was killed may have left half a line."""
    for line in told.splitlines():
        with suppress(msgspec.DecodeError):
            yield msgspec.json.decode(line, type=kind)


def _observed(benchmark: Benchmark, files: Sequence[str], *, record: bool) -> Benchmark:
    given = probe_asked({"files": files, "record": record}, at_start=True)
    command = 'export SHIPPIES_ROOT="$PWD"\n' + with_probe(benchmark.command)
    return replace(benchmark, command=command, given=benchmark.given | given)


class _Names:
    """The function or method that holds each line."""

    def __init__(self, tree: Tree, paths: Collection[str]) -> None:
        self._functions = {
            path: list(functions(parse(path, data))) for path, data in tree.read_many(paths).items()
        }

    def at(self, path: str, line: int) -> tuple[str, int]:
        for name, node in self._functions[path]:
            if line in span_of(node):
                return name, node.lineno
        return "", 1


def _profile(processes: Sequence[_Process], tree: Tree) -> Profile:
    whole = sum(process.seconds for process in processes)
    entries = [entry for process in processes for entry in process.spots if entry[0] in tree]
    names = _Names(tree, {entry[0] for entry in entries})
    seconds, counts = defaultdict[tuple[str, str, int], float](float), defaultdict[object, int](int)
    for path, line, code, calls, own in entries:
        if code in CALLED_BACK:
            continue
        name, line = ("", 1) if code == "<module>" else names.at(path, line)
        seconds[path, name, line] += own
        counts[path, name, line] += calls if code == name.rpartition(".")[2] else 0
    spots = [Spot(*key, counts[key], own / whole) for key, own in seconds.items()]
    read = frozenset(path for process in processes for path in process.read if path in tree)
    return Profile(sorted(spots, key=lambda spot: -spot.share), read)
