"""The proof of an attempt that has passed the tests: the same answers, in less time."""

import ast
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from anyio import to_thread
from msgspec.structs import replace

from shippies.errors import Rejected
from shippies.guards.code import Function
from shippies.guards.diff import Diff
from shippies.guards.protected import is_test_file
from shippies.guards.removals import Removable, only_prunes, removed, without
from shippies.guards.state import new_state
from shippies.guards.workload import lightened
from shippies.measure.pairs import GAIN, is_faster, is_no_slower
from shippies.measure.proof import Benchmark, Ground, Measurement, Proof, Subject
from shippies.measure.replay import Comparison, Replay
from shippies.measure.timing import Question
from shippies.results import file_of
from shippies.source import text_of
from shippies.tree import Finding
from subagents.crew import Crew
from subagents.job import GroupResult, Job, Measured
from subagents.optimize.dead_code import may_be_public, references
from subagents.optimize.study import Study, Surveyor
from subagents.optimize.workload import SCRIPT

SMALL_SHARE, MOST_OF_IT = 0.25, 0.8
"""Of the benchmark's time. With a small share, a real gain would be lost in the rest."""
NOT_FASTER = "it is not at least 5% faster, beyond the noise"


@dataclass
class Prover:
    job: Job
    crew: Crew
    surveyor: Surveyor
    study: Study
    attempt: int = 0
    measurement: Measurement | None = None
    """The one that decided the latest attempt."""

    async def prove(self, diff: Diff, result: GroupResult, attempt: int) -> GroupResult:
        """Raises `Rejected`. Its text holds no timings, so a resumed run asks the same again."""
        self.attempt, self.measurement = attempt, None
        caches = tuple(new_state(diff))
        try:
            return await self._prove(diff, replace(result, findings=(*result.findings, *caches)))
        except Rejected as rejection:
            raise Rejected("\n".join(map(str, (rejection, *caches)))) from None

    async def _prove(self, diff: Diff, result: GroupResult) -> GroupResult:
        benchmark, commits = self.study.benchmark, (self.job.commit, result.commit)
        script = text_of(benchmark.given.get(SCRIPT, b""))
        for fault in lightened(diff, benchmark.command, script, self.study.profile.read):
            raise Rejected(fault)
        self._say("comparing the answers of the old and the new code")
        recording = await self.surveyor.recording(self.job, benchmark)
        replay = Replay.of(self.surveyor.timer, commits, recording, diff)
        fixes_bug = await self._fixes_bug(diff)
        comparison = await replay.compare(vary=not fixes_bug)
        findings = list(result.findings)
        if comparison.difference:
            if not fixes_bug:
                raise Rejected(comparison.difference)
            message = self.crew.workspaces.secrets.mask(comparison.difference)
            findings.append(Finding("changed-answer", f"the fix reaches the benchmark: {message}"))
        pruned, is_only_pruned = await self._pruned(diff)
        ground: Ground = "bug fix" if fixes_bug else "dead code" if is_only_pruned else "faster"
        await self._time(ground, replay, comparison)
        growth = await replay.growth(comparison) if ground == "faster" else None
        proof = Proof(benchmark, ground, self.measurement, growth, comparison.agreed, pruned)
        return replace(result, findings=tuple(findings), proof=proof)

    async def _time(self, ground: Ground, replay: Replay, comparison: Comparison) -> None:
        benchmark, commits = self.study.benchmark, replay.commits
        if ground == "bug fix":
            # Being right may cost time, but the benchmark must still print the same.
            await self._ask(benchmark, commits, lambda *_: True)
        elif ground == "dead code":
            await self._require_no_loss(commits)
        else:
            await self._require_gain(replay, comparison)

    async def _require_gain(self, replay: Replay, comparison: Comparison) -> None:
        benchmark, commits, share = self.study.benchmark, replay.commits, self.study.share
        ways: list[Callable[[], Awaitable[bool | None]]] = [
            partial(self._ask, benchmark, commits, is_faster)
        ]
        if share < MOST_OF_IT:
            # A profile is rough, so it decides only which of the two is tried first.
            on_calls = partial(self._is_faster_on_calls, replay, comparison)
            ways.insert(0 if share < SMALL_SHARE else 1, on_calls)
        for way in ways:
            if await way():
                return
            if self.measurement and share < 1 - 1 / GAIN:
                break
        raise Rejected(NOT_FASTER)

    async def _is_faster_on_calls(self, replay: Replay, comparison: Comparison) -> bool:
        calls = await replay.benchmark(comparison)
        if not calls or not await self._ask(calls, replay.commits, is_faster, "calls"):
            return False
        gain = self.measurement
        await self._require_no_loss(replay.commits)
        self.measurement = gain
        return True

    async def _require_no_loss(self, commits: tuple[str, str]) -> None:
        answer = await self._ask(self.study.benchmark, commits, is_no_slower)
        assert self.measurement
        if answer is False or self.measurement.ratio < 1 / GAIN:
            raise Rejected("the benchmark as a whole is slower")

    async def _ask(
        self,
        benchmark: Benchmark,
        commits: tuple[str, str],
        question: Question,
        subject: Subject = "benchmark",
    ) -> bool | None:
        timer = self.surveyor.timer
        self._say(f"timing the {subject}, once nothing else is running")
        answer, self.measurement = await timer.compare([benchmark], commits, question, subject)
        self.crew.emit(Measured(self.job.group, self.attempt, self.measurement))
        return answer

    def _say(self, summary: str) -> None:
        self.crew.say(self.job.group, self.attempt, "validator", summary)

    async def _fixes_bug(self, diff: Diff) -> bool:
        """A new test fails on the old code, and not just for want of a name that is new."""
        tests = frozenset(path for path in diff.new_tests if is_test_file(path, diff.before))
        if not tests or not diff.product:
            return False
        added = {path: diff.edits[path] for path in diff.new_tests}
        commit = await to_thread.run_sync(self.crew.workspaces.store.commit, self.job.commit, added)
        before, names = await self.crew.trials.baseline(commit, tests), _new_names(diff)
        if not before.per_test:
            old = await self.crew.trials.baseline(self.job.commit, None)
            return bool(before.having("failed") - old.having("failed"))
        return any(
            "::" in test and not names & set(re.findall(r"\w+", before.outcomes[test].message))
            for test in before.having("failed")
            if file_of(test) in tests
        )

    async def _pruned(self, diff: Diff) -> tuple[str, bool]:
        """The parent less the dead code that went, and whether that is the whole change."""
        gone = [one for revision in diff.product for one in removed(revision)]
        uses = await references(diff.before, gone, self.crew.workspaces)
        dead = [one for one in gone if one not in uses]
        if uses and _is_only(diff, gone):
            one, place = next(iter(uses.items()))
            raise Rejected(f"{one.path}: {one.name} is not dead code: see {place}")
        # The gate reports the removal of code that no test ran, unless it is vouched for here.
        vouched = [one for one in dead if not may_be_public(one, diff.before)]
        edits = {
            r.path: diff.before.revised(r.path, without(r.old, _in(r.path, vouched)))
            for r in diff.product
            if _in(r.path, vouched)
        }
        pruned = await to_thread.run_sync(self.crew.workspaces.store.commit, self.job.commit, edits)
        return pruned, _is_only(diff, dead)


def _in(path: str, dead: Sequence[Removable]) -> list[Removable]:
    return [one for one in dead if one.path == path]


def _is_only(diff: Diff, dead: Sequence[Removable]) -> bool:
    pruned = (only_prunes(r, without(r.old, _in(r.path, dead))) for r in diff.product)
    return bool(diff.product) and all(pruned)


def _new_names(diff: Diff) -> set[str]:
    def defined(code: ast.Module) -> set[str]:
        nodes = [*ast.walk(code)]
        values = (t for node in code.body if isinstance(node, ast.Assign) for t in node.targets)
        named = {node.name for node in nodes if isinstance(node, Function | ast.ClassDef)}
        return named | {target.id for target in values if isinstance(target, ast.Name)}

    modules = (r.path.rpartition("/")[2].partition(".")[0] for r in diff.product if not r.old)
    return set(modules).union(*(defined(r.new_code) - defined(r.old_code) for r in diff.product))
