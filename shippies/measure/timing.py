"""Running a benchmark, and timing two trees against each other."""

import math
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial

from anyio import to_thread

from shippies.errors import Rejected
from shippies.measure import output
from shippies.measure.clock import Clock, Ran, clocked
from shippies.measure.pairs import LOOKS, Ratio, ratio_of
from shippies.measure.proof import Benchmark, Measurement, Subject
from shippies.plan.types import Tests
from shippies.sandbox import Access
from shippies.suite.injection import installed, variables
from shippies.tree import Edits
from shippies.workspace import Workspaces

PATIENCE = 600
"""Seconds of timing after which an open question is not looked at again."""
SLOWDOWN, LEAST_LIMIT = 10, 20
"""The changed code hangs if it takes this many times as long, and this many seconds."""
OUTPUT_SHOWN = 2000
MOST_TOLD = 256 * 2**20

Question = Callable[[Ratio, Ratio], bool | None]
"""Of the ratios by own time and by the wall clock. `None` asks for more pairs."""
Side = Callable[[float], Awaitable[Ran]]
"""One run, under a time limit."""


async def alternate(
    old: Side, new: Side, question: Question
) -> tuple[bool | None, list[Ran], list[Ran]]:
    """Run pairs until the question is answered. Raises `Rejected` if the two print differently."""
    before: list[Ran] = []
    after: list[Ran] = []
    for pairs in LOOKS:
        while len(after) < pairs:
            # Old, new, new, old: neither a drift nor going second favours a side.
            if len(after) % 2 == 0:
                before.append(await old(math.inf))
            after.append(await new(max(LEAST_LIMIT, SLOWDOWN * before[-1].wall)))
            if len(before) < len(after):
                before.append(await old(math.inf))
        if found := output.difference([r.output for r in before], [r.output for r in after]):
            raise Rejected(f"the benchmark now prints {found}")
        own = ratio_of([r.seconds for r in before], [r.seconds for r in after])
        answer = question(own, ratio_of([r.wall for r in before], [r.wall for r in after]))
        if answer is not None or sum(r.wall for r in (*before, *after)) > PATIENCE:
            break
    return answer, before, after


@dataclass(frozen=True)
class Timer:
    workspaces: Workspaces
    tests: Tests

    async def run(
        self,
        benchmark: Benchmark,
        commit: str,
        limit: float = math.inf,
        rewritten: Edits | None = None,
    ) -> Ran:
        """In a fresh sandbox. Raises `Rejected` unless the command succeeds."""
        access = Access("model", False if benchmark.offline else self.tests.network)
        clock, limit = Clock(), min(limit, self.tests.timeout)
        async with self.workspaces.lease(commit, access, self.tests.setup) as workspace:
            await workspace.write(rewritten or {})
            with installed(workspace, benchmark.given) as (folder, records):
                done = await workspace.run(
                    clocked(benchmark.command),
                    env=variables(workspace, folder) | benchmark.env,
                    timeout=limit,
                    watch=clock.watch,
                )
                told = records.read(MOST_TOLD)
        ran = clock.read(done)
        if done.code != 0:
            how = "ran out of time" if done.code is None else f"exited with {done.code}"
            raise Rejected(f"the benchmark {how}:\n{ran.output[-OUTPUT_SHOWN:]}".strip())
        printed = ran.output.replace(str(folder), "").replace(str(workspace.root), "")
        return replace(ran, output=printed, told=told)

    async def once(self, benchmark: Benchmark, commit: str, limit: float = math.inf) -> Ran:
        """A run that is not timed. It is alone only if it could meet the tests in a service."""
        async with self.workspaces.floor.alone() if self.tests.network else nullcontext():
            return await self.run(benchmark, commit, limit)

    async def compare(
        self,
        benchmarks: Sequence[Benchmark],
        commits: tuple[str, str],
        question: Question,
        subject: Subject = "benchmark",
    ) -> tuple[bool | None, Measurement]:
        """Time the benchmarks, as one, on the old and the new commit, with nothing else running."""
        sides = await to_thread.run_sync(self._sides, benchmarks, *commits)
        async with self.workspaces.floor.alone():
            answer, *runs = await alternate(sides[0], sides[1], question)
        before, after = (tuple(round(ran.seconds, 6) for ran in side) for side in runs)
        ratio, low, high = (round(figure, 4) for figure in ratio_of(before, after))
        return answer, Measurement(subject, before, after, ratio, low, high)

    def _sides(self, benchmarks: Sequence[Benchmark], old: str, new: str) -> list[Side]:
        # Only the old side could have bytecode of the changed files, so both have them written.
        store = self.workspaces.store
        changed = store.edits(old, new)
        files = {commit: store.tree(commit).files(changed) for commit in (old, new)}
        return [partial(self._all, benchmarks, commit, files[commit]) for commit in (old, new)]

    async def _all(
        self, benchmarks: Sequence[Benchmark], commit: str, rewritten: Edits, limit: float
    ) -> Ran:
        runs = [await self.run(benchmark, commit, limit, rewritten) for benchmark in benchmarks]
        seconds, wall = sum(r.seconds for r in runs), sum(r.wall for r in runs)
        return Ran(seconds, wall, "".join(r.output for r in runs))
