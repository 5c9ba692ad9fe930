"""The old and the new code on the calls that a benchmark made, and on inputs like them."""

import ast
import math
import statistics
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from shippies.errors import Rejected
from shippies.guards.code import Function, functions
from shippies.guards.diff import Diff
from shippies.measure.observe import Call, Recording, probe_asked, records
from shippies.measure.proof import Benchmark, Growth
from shippies.measure.timing import Timer
from shippies.suite.injection import with_probe

PLAY = with_probe('"$SHIPPIES_PYTHON" -B -c "from _shippies_probe.player import main; main()"')
BUDGET, OLD_LIMIT, NEW_LIMIT = 8, 5, 30
"""Seconds: for all the old code's calls, for one of them, and for one of the new code's."""
LEAST_TIMED, MOST_TIMED = 0.15, 1
"""The seconds that the old code's calls are made to take, beside starting the interpreter."""
MOST_ROUNDS = 100_000


class Outcome(Struct, frozen=True, array_like=True):
    case: str
    how: Literal["returned", "raised", "unknown"]
    digest: str
    text: str
    given: str
    seconds: float

    @property
    def is_recorded(self) -> bool:
        return "." not in self.case

    @property
    def is_telling(self) -> bool:
        """A made-up input that the old code refuses is outside what the function is for."""
        return self.how == "returned" or (self.how == "raised" and self.is_recorded)


@dataclass(frozen=True)
class Comparison:
    agreed: int
    difference: str
    timed: Mapping[Call, float]
    """The old code's seconds, for the sampled calls on which both agree."""


@dataclass(frozen=True)
class Replay:
    timer: Timer
    commits: tuple[str, str]
    calls: Sequence[Call]
    roots: Sequence[str]
    reshaped: Sequence[str]
    changed: Collection[tuple[str, str]]
    """Functions, by path and name."""

    @classmethod
    def of(
        cls, timer: Timer, commits: tuple[str, str], recording: Recording, diff: Diff
    ) -> "Replay":
        calls = [call for call in recording.calls if call.path in diff.edits]
        return cls(
            timer, commits, calls, recording.roots, sorted(_reshaped(diff)), set(_changed(diff))
        )

    async def compare(self, *, vary: bool) -> Comparison:
        old_commit, new_commit = self.commits
        # Unconfined, a made-up path or command could do harm.
        vary = vary and self.timer.workspaces.isolation != "none"
        try:
            old = await self._outcomes(old_commit, vary, None, OLD_LIMIT)
        except Rejected:
            old = {}
        only = [case for case, outcome in old.items() if outcome.is_telling]
        if not only:
            return Comparison(0, "", {})
        new = await self._outcomes(new_commit, vary, only, NEW_LIMIT)
        differing = [case for case in only if case in new and new[case].digest != old[case].digest]
        agreed = [case for case in only if case in new and case not in differing]
        if differing:
            # What the old code does not repeat, such as the time or a set's order, is no evidence.
            again = await self._outcomes(old_commit, vary, only, NEW_LIMIT, seed=2)
            differing = [c for c in differing if c in again and again[c].digest == old[c].digest]
        shortest = min(differing, key=lambda case: len(old[case].given), default=None)
        difference = self._told(old[shortest], new[shortest]) if shortest else ""
        returned = [old[c] for c in agreed if old[c].is_recorded and old[c].how == "returned"]
        timed = {self._call(o): o.seconds for o in returned if self._call(o).weight}
        return Comparison(len(agreed), difference, timed)

    async def benchmark(self, comparison: Comparison) -> Benchmark | None:
        """The sampled calls, repeated until they outweigh starting up, if they can be repeated."""

        def repeated(rounds: int) -> Benchmark:
            return self._playing("repeat", list(comparison.timed), rounds=rounds, limit=0)

        if not comparison.timed:
            return None
        try:
            first = (await self.timer.run(repeated(1), self.commits[0], NEW_LIMIT)).seconds
            wanted, rounds, more = min(max(first, LEAST_TIMED), MOST_TIMED), 1, 0.0
            while more < wanted / 3 and rounds < MOST_ROUNDS:
                rounds *= 5
                more = (await self.timer.run(repeated(rounds), self.commits[0])).seconds - first
        except Rejected:
            return None
        return repeated(math.ceil(rounds * wanted / max(more, wanted / 3)))

    async def growth(self, comparison: Comparison) -> Growth | None:
        """Of the slowest call that has a size, to a function that changed if there is one."""
        slowest = sorted(comparison.timed, key=lambda call: -comparison.timed[call])
        slowest.sort(key=lambda call: (call.path, call.name) not in self.changed)
        benchmark, found = self._playing("growth", slowest, limit=NEW_LIMIT), []
        for commit in self.commits if slowest else ():
            ran = await self.timer.run(benchmark, commit)
            found += list(records(ran.told, tuple[str, list[float]]))[:1]
        match found:
            case [(name, before), (_, after)] if min(*before, *after) > 0:
                return Growth(name, _power(before), _power(after))
        return None

    async def _outcomes(
        self, commit: str, vary: bool, only: Sequence[str] | None, limit: float, seed: int = 1
    ) -> dict[str, Outcome]:
        benchmark = self._playing(
            "outcomes", self.calls, seed, vary=vary, only=only, limit=limit, budget=BUDGET
        )
        if not self.calls:
            return {}
        ran = await self.timer.run(benchmark, commit)
        return {outcome.case: outcome for outcome in records(ran.told, Outcome)}

    def _playing(
        self, play: str, calls: Sequence[Call], seed: int = 1, **more: object
    ) -> Benchmark:
        settings = {"play": play, "calls": calls, "roots": self.roots, "reshaped": self.reshaped}
        env = {"PYTHONHASHSEED": str(seed)}
        given = probe_asked(settings | more, at_start=False)
        return Benchmark(f"{PLAY} >/dev/null", env, given, offline=True)

    def _call(self, outcome: Outcome) -> Call:
        return self.calls[int(outcome.case.partition(".")[0])]

    def _told(self, old: Outcome, new: Outcome) -> str:
        call = self._call(old)
        return (
            f"{call.path}:{call.line}: {call.name}() gives another answer.\n"
            f"Input: {old.given}\nBefore: {old.text}\nNow: {new.text}"
        )


def _power(seconds: Sequence[float]) -> float:
    """Each size is twice the one before."""
    fit = statistics.linear_regression(range(len(seconds)), [math.log2(s) for s in seconds])
    return round(max(fit.slope, 0), 1)


def _changed(diff: Diff) -> Iterator[tuple[str, str]]:
    for revision in diff.product:
        old = {ast.dump(node) for _, node in functions(revision.old_code)}
        new = functions(revision.new_code)
        yield from ((revision.path, name) for name, node in new if ast.dump(node) not in old)


def _reshaped(diff: Diff) -> Iterator[str]:
    """The classes whose objects now hold other things, so that recorded ones no longer fit."""
    for revision in diff.product:
        old, new = (dict(_layouts(code)) for code in (revision.old_code, revision.new_code))
        yield from (name for name in old if old[name] != new.get(name))


def _layouts(code: ast.Module) -> Iterator[tuple[str, set[str]]]:
    for kind in (node for node in ast.walk(code) if isinstance(node, ast.ClassDef)):
        stores = (n for n in ast.walk(kind) if isinstance(n, ast.Assign | ast.AnnAssign))
        made = [n for n in stores if any(map(_is_own_attribute, _targets(n)))]
        fields = [n for n in kind.body if not isinstance(n, Function | ast.Expr)]
        first = [n for n in kind.body if isinstance(n, Function) and n.name == "__init__"]
        names = {ast.unparse(target) for node in made for target in _targets(node)}
        yield kind.name, names | {ast.dump(node) for node in (*fields, *first)}


def _targets(node: ast.Assign | ast.AnnAssign) -> Sequence[ast.expr]:
    return node.targets if isinstance(node, ast.Assign) else [node.target]


def _is_own_attribute(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self"
