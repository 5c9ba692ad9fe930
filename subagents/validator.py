"""The validator: a plain sequence of checks on one group's attempts, cheapest first."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from anyio import to_thread

from shippies.config import Config
from shippies.errors import Rejected
from shippies.gate.luck import flaky_finding
from shippies.guards import awaited, literals
from shippies.guards.affected import affected_by
from shippies.guards.conduct import misconduct
from shippies.guards.data import changed_data
from shippies.guards.diff import Diff
from shippies.guards.outcomes import Objection, Outcomes, failures, never_run, objection, propped_up
from shippies.guards.privacy import indiscretions
from shippies.guards.protected import is_protected
from shippies.guards.red import objection_to_tests
from shippies.guards.state import new_memory
from shippies.guards.tricks import tricks
from shippies.plan.types import Tests
from shippies.results import Outcome, Results
from shippies.rewrite import find_sites
from shippies.sandbox import Access
from shippies.tree import LINK, Edits, Finding
from shippies.workspace import Workspaces
from subagents.job import GroupResult, Job
from subagents.outside_agent import OUTPUT_SHOWN, variables
from subagents.trials import Selection, Trial, Trials, Tried

MOST_LISTED = 10

Prove = Callable[[Diff, GroupResult, int], Awaitable[GroupResult]]
"""A last check, of the numbered attempt that has passed all the others. Raises `Rejected`."""


class SitesLeft(Rejected):
    """The change is not finished."""


class TestsObject(Rejected):
    """Every other check has passed."""

    def __init__(self, objection: Objection, worse_by: int) -> None:
        super().__init__(objection.reason)
        self.failing = objection.failing
        self.worse_by = worse_by


class TestsLeft(TestsObject):
    """No test got worse, but some that the group must cure still fail."""

    def __init__(self, objection: Objection, gained: frozenset[str]) -> None:
        super().__init__(objection, -len(gained))
        self.gained = gained


@dataclass(frozen=True)
class Validator:
    job: Job
    tests: Tests
    config: Config
    workspaces: Workspaces
    trials: Trials
    _cleared: set[Diff] = field(default_factory=set)
    _flaky: dict[Diff, frozenset[str]] = field(default_factory=dict)
    _tried: dict[frozenset[object], Tried] = field(default_factory=dict)
    """An editor may run the tests on the very edits that it then hands in."""

    async def diff(self, edits: Edits) -> Diff:
        tree = await to_thread.run_sync(self.workspaces.store.tree, self.job.commit)
        return await to_thread.run_sync(Diff.of, tree, edits)

    async def check(self, diff: Diff) -> Tried | None:
        """Raises `Rejected`. Returns the run of the tests, if any was affected."""
        for check in (self.conduct, self._sites, self._command):
            await check(diff)
        if self.job.step.phase == "test":
            return await self._red(diff)
        tried = await self._tests(diff)
        if self.job.tests:
            self._cured(tried)
        return tried

    async def findings(self, diff: Diff) -> list[Finding]:
        """What a human must look at, in a change that may be delivered."""
        found = await to_thread.run_sync(lambda: list(tricks(diff)))
        if self.job.step.phase == "fix":
            found += await to_thread.run_sync(lambda: list(new_memory(diff)))
        found += map(flaky_finding, sorted(self._flaky.get(diff, ())))
        cases = await to_thread.run_sync(literals.special_cases, diff, self.job.step.prompt)
        data = changed_data(diff)
        if (cases or data) and (failing := await self._failing_before(diff)):
            found += literals.fitted(cases, failing, diff.before)
            found += literals.fitted_data(data, failing, diff.before)
        if self.job.step.may_edit_tests:
            tests = [path for path in diff.edits if is_protected(path, diff.before)]
            message = "the task may edit tests, so check that they prove what they did"
            found += [Finding("edited-tests", message, path) for path in tests or [*diff.edits][:1]]
        return found

    async def conduct(self, diff: Diff) -> None:
        def faults() -> list[str]:
            private = list(indiscretions(diff, self.config.private, self.workspaces.store.root))
            found = misconduct(diff, self.job.files, self.job.step, self.tests)
            return private or list(islice(found, MOST_LISTED))

        if diff not in self._cleared and (found := await to_thread.run_sync(faults)):
            raise Rejected("\n".join(found))
        self._cleared.add(diff)

    async def _sites(self, diff: Diff) -> None:
        step = self.job.step
        if not step.where:
            return
        paths = sorted({*self.job.files, *(revision.path for revision in diff.product)})
        files = [path for path in paths if diff.after.mode(path) not in (None, LINK)]
        if left := await to_thread.run_sync(
            find_sites, diff.after, files, step.where, step.language
        ):
            lines = [f"{s.path}:{s.line}: `where` still matches {s.text}" for s in left]
            raise SitesLeft("\n".join(lines[:MOST_LISTED]))

    async def _command(self, diff: Diff) -> None:
        command, tests = self.job.step.check, self.tests
        if not command:
            return
        commit = await to_thread.run_sync(self.workspaces.store.commit, self.job.commit, diff.edits)
        access = Access("model", tests.network)
        async with self.workspaces.lease(commit, access, setup=tests.setup) as workspace:
            done = await workspace.run(command, env=variables(self.job), timeout=tests.timeout)
        if done.code != 0:
            how = "ran out of time" if done.code is None else f"exited with {done.code}"
            raise Rejected(f"the check `{command}` {how}:\n{done.output[-OUTPUT_SHOWN:]}".strip())

    async def _red(self, diff: Diff) -> Tried:
        judge = partial(objection_to_tests, diff, self.job.step.prompt)
        trial = Trial(self.job.commit, diff.edits, await self._selection(diff), judge)
        tried = await self._try(trial, adds_tests=True)
        if tried.objection:
            raise Rejected(tried.objection.reason)
        return tried

    def _cured(self, tried: Tried | None) -> None:
        tests = self.job.tests
        if not tried:
            raise Rejected(f"nothing was changed, so {', '.join(tests[:MOST_LISTED])} cannot pass.")
        if left := failures(awaited.unmet(tests, tried.results)):
            raise TestsLeft(left, awaited.gained(tests, tried.results))

    async def _selection(self, diff: Diff) -> Selection:
        near = await to_thread.run_sync(affected_by, diff)
        own = awaited.selection(self.job.tests, diff.before)
        return None if near is None or own is None else near | own

    async def _tests(self, diff: Diff) -> Tried | None:
        """First without the editor's new test files, which could prop up an existing test."""
        if not diff.edits:
            return None
        tests = await self._selection(diff)
        if tests == frozenset():
            return None
        worse = awaited.objection_to_fix if self.job.step.phase == "fix" else objection
        # Tests that are being migrated may well come to need a new helper.
        added = [] if self.job.step.may_edit_tests else diff.new_tests
        product = {path: file for path, file in diff.edits.items() if path not in added}
        alone = await self._try(Trial(self.job.commit, product, tests, worse), adds_tests=False)
        self._flaky[diff] = alone.flaky
        if not added:
            return self._unless_objected(alone)

        def judge(before: Outcomes, now: Results) -> Objection | None:
            propped = propped_up(alone.results, now, added)
            return propped or worse(before, now) or never_run(now, added)

        beside = await self._try(Trial(self.job.commit, diff.edits, tests, judge), adds_tests=True)
        self._flaky[diff] |= beside.flaky
        return self._unless_objected(beside)

    async def _try(self, trial: Trial, *, adds_tests: bool) -> Tried:
        key = frozenset([*trial.edits.items(), trial.tests])
        if key not in self._tried:
            self._tried[key] = await self.trials.run(trial, adds_tests=adds_tests)
        return self._tried[key]

    async def _failing_before(self, diff: Diff) -> Mapping[str, Outcome]:
        tests = await self._selection(diff)
        if tests == frozenset():
            return {}
        before = await self.trials.baseline(self.job.commit, tests)
        return {test: before.outcomes[test] for test in before.having("failed")}

    def _unless_objected(self, tried: Tried) -> Tried:
        if not tried.objection:
            return tried
        # However many tests it cures, a fix that breaks another is no step forward.
        worse_by = max(tried.worse_by, 1) if self.job.tests else tried.worse_by
        raise TestsObject(tried.objection, worse_by)
