"""`fix`: a group for each cause of the tests that fail on the base."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import anyio
from anyio import to_thread

from coordinator.modes.suspects import Lines, Trace, by_cause, ranked, trace_of
from coordinator.parts import Group
from coordinator.schedule.grouping import handed_out
from shippies.gate.judge import Gate
from shippies.guards.affected import affected
from shippies.guards.awaited import selection, unmet
from shippies.guards.outcomes import Outcomes, file_of
from shippies.plan.types import Task
from shippies.results import WHOLE, Results
from shippies.tree import Tree

MOST_TRACES = 16
"""Each costs a start of the test runner. Past this, neighbouring test files share one."""
MOST_SUSPECTS = 8


def task() -> Task:
    return Task(
        id="fix",
        phase="fix",
        split="none",
        optional=True,
        prompt="Make the failing tests pass.",
    )


async def causes(step: Task, gate: Gate, private: Sequence[str]) -> list[Group]:
    whole = await gate.whole_base()
    failing = whole.having("failed").difference(gate.tests.known_failures)
    if not failing:
        return []
    tree = gate.store.tree(gate.base.commit)
    editable = await to_thread.run_sync(handed_out, step, tree, tree.paths, private)
    return await _Search(step, gate, tree, frozenset(editable), whole).groups(sorted(failing))


@dataclass(frozen=True)
class _Search:
    step: Task
    gate: Gate
    tree: Tree
    editable: frozenset[str]
    whole: Results

    async def groups(self, failing: list[str]) -> list[Group]:
        if not self.gate.suite.selects or selection(failing, self.tree) is None:
            return [self._everything(failing, [await self._trace(failing, {})], {})]
        runs = await self._each_alone(failing)
        if any(not unmet([test], runs[tests]) for tests in runs for test in tests):
            return await self._not_alone(failing, runs)
        traces = [await self._trace(tests, run.coverage or {}) for tests, run in runs.items()]
        passing, found = await self._run_by_passing(traces), by_cause(traces)
        if any(run.coverage is None for run in runs.values()) or not all(t.close for t in traces):
            return [self._everything(failing, traces, passing)]
        return [
            self._group([test for t in cluster for test in t.tests], files, cluster, passing)
            for cluster, files in found
        ]

    async def _not_alone(
        self, failing: list[str], runs: dict[tuple[str, ...], Results]
    ) -> list[Group]:
        """Some pass alone. They are flaky, or else only the whole suite can show them cured."""
        base = self.gate.base
        await self.gate.runs.repeat(base, None, "base", untrusted=False)
        steady = sorted(set(failing) - self.gate.runs.flaky(base.commit))
        if steady != failing:
            return await self.groups(steady) if steady else []
        traces = [await self._trace(tests, run.coverage or {}) for tests, run in runs.items()]
        return [self._everything([*failing, WHOLE], traces, {})]

    async def _each_alone(self, failing: Sequence[str]) -> dict[tuple[str, ...], Results]:
        files = list(dict.fromkeys(map(file_of, failing)))
        batches = defaultdict(list)
        for n, test in enumerate(failing):
            share = n / len(failing) if len(failing) <= MOST_TRACES else None
            share = files.index(file_of(test)) / len(files) if share is None else share
            batches[int(share * MOST_TRACES)].append(test)
        runs = {}

        async def run(tests: tuple[str, ...]) -> None:
            runs[tests] = await self._covering(tests, self.editable)

        async with anyio.create_task_group() as tasks:
            for tests in batches.values():
                tasks.start_soon(run, tuple(tests))
        return dict(sorted(runs.items()))

    async def _run_by_passing(self, traces: Sequence[Trace]) -> Lines:
        """What the passing tests nearby run of the suspects, where there is a choice to make."""
        places = {(suspect.path, suspect.line) for trace in traces for suspect in trace.suspects}
        files = {path for path, _ in places}
        near = await to_thread.run_sync(affected, self.tree, files)
        tests = [t for t in self.whole.having("passed") if near is None or file_of(t) in near]
        if not tests or len(places) <= len(traces):
            return {}
        return (await self._covering(tests, files)).coverage or {}

    async def _covering(self, tests: Collection[str], files: Collection[str]) -> Results:
        python = sorted(path for path in files if path.endswith(".py"))
        commit = self.gate.base.commit
        return await self.gate.suite.run(commit, untrusted=True, only=tests, cover=python)

    async def _trace(self, tests: Sequence[str], ran: Lines) -> Trace:
        failures: Outcomes = {test: self.whole.outcomes[test] for test in tests}
        return await to_thread.run_sync(trace_of, failures, ran, self.tree, self.editable)

    def _everything(self, tests: Sequence[str], traces: Sequence[Trace], passing: Lines) -> Group:
        """Where it cannot be seen what a failing test ran, any file may hold the cause."""
        return self._group(tests, sorted(self.editable), traces, passing)

    def _group(
        self, tests: Sequence[str], files: Sequence[str], traces: Sequence[Trace], passing: Lines
    ) -> Group:
        focus = tuple(ranked(traces, passing)[:MOST_SUSPECTS])
        name = min((path for trace in traces for path in trace.close), default="")
        return Group(self.step.id, name, tuple(files), tests=tuple(tests), focus=focus)
