"""The groups of a `fix` phase: one for each cause of the tests that fail on the base."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import anyio
from anyio import to_thread

from coordinator.parts import Group
from coordinator.schedule.grouping import handed_out
from coordinator.schedule.ranking import Lines, Spectrum, ranked
from coordinator.schedule.suspects import Trace, by_cause, trace_of
from shippies.gate.judge import Gate
from shippies.guards.affected import affected
from shippies.guards.awaited import selection, unmet
from shippies.plan.types import Task
from shippies.results import WHOLE, Results, file_of
from shippies.tree import Tree

FAILING_RUNS = 12
"""Each costs a start of the test runner. Past these, neighbouring tests share one."""
MOST_PASSING, MOST_SUSPECTS = 500, 30

Batch = tuple[str, ...]


async def causes(step: Task, gate: Gate, private: Sequence[str]) -> list[Group]:
    whole = await gate.whole_base()
    failing = whole.having("failed").difference(gate.tests.known_failures)
    if not failing:
        return []
    tree = gate.store.tree(gate.base.commit)
    editable = await to_thread.run_sync(handed_out, step, tree, tree.paths, private)
    return await _Search(step, gate, tree, frozenset(editable), whole).groups(sorted(failing))


def batches(tests: Sequence[str], most: int) -> list[Batch]:
    """Each test alone if there are few, or else whole files of them."""
    if len(tests) <= most:
        return [(test,) for test in tests]
    files = {path: n for n, path in enumerate(dict.fromkeys(map(file_of, tests)))}
    found = defaultdict(list)
    for test in tests:
        found[files[file_of(test)] * most // len(files)].append(test)
    return list(map(tuple, found.values()))


@dataclass(frozen=True)
class _Search:
    step: Task
    gate: Gate
    tree: Tree
    editable: frozenset[str]
    whole: Results

    async def groups(self, failing: list[str]) -> list[Group]:
        if not self.gate.suite.selects or selection(failing, self.tree) is None:
            return [self._everything(failing, [await self._trace(failing, {})], Spectrum())]
        runs = await self._covered(batches(failing, FAILING_RUNS), self.editable)
        traces = [await self._trace(tests, run.coverage or {}) for tests, run in runs.items()]
        if any(not unmet([test], run) for tests, run in runs.items() for test in tests):
            return await self._not_alone(failing, traces)
        red = [lines for run in runs.values() for lines in run.each_test]
        seen = Spectrum(red, await self._run_by_passing(traces))
        if any(run.coverage is None for run in runs.values()) or not all(t.close for t in traces):
            return [self._everything(failing, traces, seen)]
        return [
            self._group([test for t in cluster for test in t.tests], files, cluster, seen)
            for cluster, files in by_cause(traces)
        ]

    async def _not_alone(self, failing: list[str], traces: Sequence[Trace]) -> list[Group]:
        """Some pass alone. They are flaky, or else only the whole suite can show them cured."""
        base = self.gate.base
        await self.gate.runs.repeat(base, None, "base", untrusted=False)
        steady = sorted(set(failing) - self.gate.runs.flaky(base.commit))
        if steady != failing:
            return await self.groups(steady) if steady else []
        return [self._everything([*failing, WHOLE], traces, Spectrum())]

    async def _run_by_passing(self, traces: Sequence[Trace]) -> Sequence[Lines]:
        """What each of the nearest passing tests runs of the suspects."""
        files = {suspect.path for trace in traces for suspect in trace.suspects}
        near = await to_thread.run_sync(affected, self.tree, files)
        red = {file_of(test) for trace in traces for test in trace.tests}
        tests = [t for t in self.whole.having("passed") if near is None or file_of(t) in near | red]
        tests = sorted(tests, key=lambda test: (file_of(test) not in red, test))[:MOST_PASSING]
        runs = await self._covered([tuple(tests)] if tests and files else [], files)
        return [lines for run in runs.values() for lines in run.each_test]

    async def _covered(self, some: list[Batch], files: Collection[str]) -> dict[Batch, Results]:
        python, runs = sorted(path for path in files if path.endswith(".py")), {}

        async def run(tests: Batch) -> None:
            runs[tests] = await self.gate.suite.run(
                self.gate.base.commit, untrusted=True, only=tests, cover=python, each_test=True
            )

        async with anyio.create_task_group() as tasks:
            for tests in some:
                tasks.start_soon(run, tests)
        return dict(sorted(runs.items()))

    async def _trace(self, tests: Sequence[str], ran: Lines) -> Trace:
        failures = {test: self.whole.outcomes[test] for test in tests}
        return await to_thread.run_sync(trace_of, failures, ran, self.tree, self.editable)

    def _everything(self, tests: list[str], traces: Sequence[Trace], seen: Spectrum) -> Group:
        """Where it cannot be seen what a failing test ran, any file may hold the cause."""
        return self._group(tests, sorted(self.editable), traces, seen)

    def _group(
        self, tests: list[str], files: list[str], traces: Sequence[Trace], seen: Spectrum
    ) -> Group:
        focus = tuple(ranked([trace.suspects for trace in traces], seen)[:MOST_SUSPECTS])
        name = focus[0][0] if focus else min((p for t in traces for p in t.close), default="")
        return Group(self.step.id, name, tuple(files), tests=tuple(tests), focus=focus)
