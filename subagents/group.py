"""One group's work: read, then edit and validate until an attempt is accepted."""

import posixpath
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial, reduce

from anyio import to_thread
from msgspec.structs import replace

from shippies.errors import Rejected
from shippies.guards import awaited
from shippies.guards.diff import Diff
from shippies.guards.outcomes import Outcomes, still_failing
from shippies.guards.red import red_tests
from shippies.plan.types import Optimize
from shippies.plural import count
from shippies.rewrite import rewrite
from shippies.sandbox import Access
from shippies.source import text_of
from shippies.steps.command import formatted
from shippies.tree import Edits, Finding
from subagents.agent.desk import GaveUp, Objection
from subagents.crew import Crew, open_crew
from subagents.editor import Bench, edit
from subagents.evidence import followed
from subagents.job import GroupResult, Job, Subagent
from subagents.memory import remember
from subagents.model import Call, OverBudget
from subagents.outside_agent import run_agent
from subagents.reader import Brief, read
from subagents.review import review
from subagents.validator import MOST_LISTED, Prove, SitesLeft, TestsLeft, TestsObject, Validator

__all__ = ["Crew", "open_crew", "run_group"]

UNCHANGED = "\nThe attempt after that changed nothing."


async def run_group(job: Job, crew: Crew) -> GroupResult:
    async def work(job: Job, prove: Prove | None = None) -> GroupResult:
        group = Group(job, crew, prove)
        return await group.by_rule() or await group.by_editor()

    try:
        if not isinstance(job.step, Optimize):
            return await work(job)

        from subagents.optimize.group import optimize

        return await optimize(job, crew, work)
    except OverBudget as error:
        return GroupResult("stopped", reason=str(error))


@dataclass
class Group:
    job: Job
    crew: Crew
    prove: Prove | None = None
    attempt: int = 0
    """The rule's is 0."""
    head_start: Edits = field(default_factory=dict)
    """What the rule, or an earlier attempt at a fix, did of the work."""
    rejections: list[str] = field(default_factory=list)
    failures: list[GroupResult] = field(default_factory=list)
    """The attempts that are worth reading, should none be accepted."""
    gained: frozenset[str] = frozenset()
    """What the best attempt at a fix has cured. Later attempts build on it."""
    kept: Edits = field(default_factory=dict)
    doubts: list[Finding] = field(default_factory=list)
    """The editor's own, about this attempt and what it builds on."""
    best: GroupResult | None = None

    def __post_init__(self) -> None:
        crew, self._phase = self.crew, self.job.step.phase
        self.store, self.secrets = crew.workspaces.store, crew.workspaces.secrets
        self.validator = Validator(
            self.job, crew.plan.tests, crew.config, crew.workspaces, crew.trials
        )

    async def by_editor(self) -> GroupResult:
        step = self.job.step
        for self.attempt in range(1, step.attempts + 1):
            tier = "reasoning" if self.rejections else step.tier
            try:
                job = await self._with_head_start()
                brief = await self._read(job)
                edits = await self._edit(job, brief, Call(job.group, self.attempt, tier))
                if result := await self._validate({**self.head_start, **edits}):
                    return result
            except GaveUp as rejection:
                if result := await self._keep({**self.head_start, **rejection.edits}):
                    return result
                self._roll_back(rejection)
                if tier == "reasoning":
                    break
            except Rejected as rejection:
                self._roll_back(rejection)
        return self.best or await self._failure()

    async def by_rule(self) -> GroupResult | None:
        """Nothing where there is no rule, or where it leaves work for an editor."""
        # A rule cannot read a reviewer's comment.
        ruled = self.job.examples and not self.job.comment
        rule = await self.crew.rule(self.job) if ruled else None
        if not rule:
            return None
        tree, edits = await to_thread.run_sync(self.store.tree, self.job.commit), {}
        try:
            edits = dict((await to_thread.run_sync(rewrite, rule, tree, self.job.files)).edits)
            return await self._validate(edits) if edits else None
        except Rejected as rejection:
            self._say("validator", f"the rule is not enough: {rejection}", str(rejection))
            self.head_start = edits if isinstance(rejection, SitesLeft) else {}
            return None

    async def _with_head_start(self) -> Job:
        job, commit = self.job, await self._commit(self.head_start)
        if not self.kept:
            return replace(job, commit=commit)
        tree = await to_thread.run_sync(self.store.tree, job.commit)
        focus = followed(job.focus, tree, tree.after(self.head_start))
        return replace(
            job, commit=commit, files=tuple(sorted({*job.files, *self.kept})), focus=focus
        )

    async def _read(self, job: Job) -> Brief:
        brief = await read(job, self.store, self.crew.config, self.secrets, await self._red(job))
        brief = reduce(Brief.after, self.rejections, brief)
        self._say("reader", f"read {count(len(job.files), 'file')}", brief.request())
        return brief

    async def _red(self, job: Job) -> Outcomes:
        if not job.tests:
            return {}
        tests = awaited.selection(job.tests, await to_thread.run_sync(self.store.tree, job.commit))
        return awaited.unmet(job.tests, await self.crew.trials.baseline(job.commit, tests))

    async def _edit(self, job: Job, brief: Brief, call: Call) -> Edits:
        crew = self.crew
        if not job.step.agent:
            self.doubts = [doubt for doubt in self.doubts if doubt.file in self.kept]
            say = partial(self._say, "editor")
            bench = Bench(self.store, crew.config, self._objection, say, self.doubts)
            return await edit(job, brief, call, crew.models, bench)
        edits, output = await run_agent(job, brief.text(), crew.workspaces, crew.plan.tests.setup)
        self._say("editor", "the agent ended", output)
        return edits

    async def _validate(self, edits: Edits) -> GroupResult | None:
        """Nothing for an attempt that is kept, but leaves work for the next."""
        diff = await self._formatted(edits)
        if not diff.edits:
            return await self._idle(diff)
        commit = await self._commit(diff.edits)
        patch = text_of(await to_thread.run_sync(self.store.diff, self.job.commit, commit))
        who = "changed" if self.attempt else "the rule changed"
        self._say("editor", f"{who} {count(len(diff.edits), 'file')}", patch)
        self.failures.append(GroupResult("failed", commit))
        try:
            tried = await self.validator.check(diff)
        except TestsObject as rejection:
            findings = await self._findings(diff)
            self.failures[-1] = GroupResult("failed", commit, "", findings, rejection.failing)
            fixing = self._phase == "fix"
            if fixing and isinstance(rejection, TestsLeft) and rejection.gained > self.gained:
                await self._build_on(diff, patch, rejection)
                return None
            raise
        if tried:
            passed = count(len(tried.results.having("passed")), "test")
            self._say("validator", f"accepted: {passed} passed", tried.results.output)
        else:
            self._say("validator", "accepted: no test is near, so the gate will tell")
        red = red_tests(tried.before, tried.results) if tried and self._phase == "test" else ()
        findings = await self._findings(diff, patch)
        result = GroupResult("done", commit, findings=findings, red=tuple(red))
        return await self.prove(diff, result, self.attempt) if self.prove else result

    async def _build_on(self, diff: Diff, patch: str, rejection: TestsLeft) -> None:
        left = self.secrets.mask(f"still failing: {', '.join(rejection.failing[:MOST_LISTED])}")
        self._say("validator", f"kept, with some {left}", str(rejection))
        self.gained, self.rejections = rejection.gained, []
        self.head_start = self.kept = diff.edits
        commit = await self._commit(diff.edits)
        self.best = GroupResult("done", commit, left, await self._findings(diff, patch))

    async def _idle(self, diff: Diff) -> GroupResult:
        await self.validator.check(diff)
        if self.rejections:
            # An editor that saw work to do does not get it done by leaving it.
            raise Rejected(self.rejections[-1].removesuffix(UNCHANGED) + UNCHANGED)
        self._say("validator", "nothing needs changing")
        return GroupResult("idle", self.job.commit)

    async def _formatted(self, edits: Edits) -> Diff:
        """The guards come first too, so that a forbidden file reaches no workspace or commit."""
        diff, crew = await self.validator.diff(edits), self.crew
        await self.validator.conduct(diff)
        if not crew.plan.format:
            return diff
        access = Access("model")
        tidy = await formatted(crew.plan.format, self.job.commit, edits, crew.workspaces, access)
        return await self.validator.diff(tidy)

    async def _findings(self, diff: Diff, patch: str = "") -> tuple[Finding, ...]:
        findings = [*await self.validator.findings(diff), *self.doubts]
        if patch and self.crew.config.review:
            call = Call(self.job.group, self.attempt, "fast")
            findings += await review(self.job, patch, call, self.crew.models)
        return tuple(replace(f, message=self.secrets.mask(f.message)) for f in findings)

    async def _objection(self, edits: Edits) -> Objection | None:
        """The validator's view of work in progress, for the editor's tool that runs the tests."""
        try:
            tried = await self.validator.check(
                await self.validator.diff({**self.head_start, **edits})
            )
        except Rejected as rejection:
            worse_by = rejection.worse_by if isinstance(rejection, TestsObject) else None
            return Objection(self.secrets.mask(str(rejection)), worse_by)
        if tried and not self.job.tests and (failures := still_failing(tried.results)):
            return Objection(self.secrets.mask(failures), tried.worse_by)
        return None

    def _roll_back(self, rejection: Rejected) -> None:
        reason = self.secrets.mask(str(rejection))
        self._say("validator", f"rejected: {reason}", reason)
        self.rejections.append(reason)
        self.head_start = self.kept

    async def _keep(self, edits: Edits) -> GroupResult | None:
        """Unfinished work, for people to read, unless it is forbidden. What a fix cured counts."""
        diff = await self.validator.diff(edits)
        with suppress(Rejected):
            if self._phase == "fix":
                return await self._validate(edits)
            await self.validator.conduct(diff)
            self.failures += [GroupResult("failed", await self._commit(edits))] if edits else []
        return None

    async def _failure(self) -> GroupResult:
        """The latest of the attempts that came nearest, with why the last one failed."""
        reason = self.rejections[-1]
        note = f"{self.job.step.id} was rejected: {reason.splitlines()[0]}"
        about = posixpath.commonpath(self.job.files or [""])
        await to_thread.run_sync(remember, self.store, note, about)
        nearest = min(
            reversed(self.failures),
            key=lambda failure: (not failure.failing, len(failure.failing)),
            default=GroupResult("failed"),
        )
        return replace(nearest, reason=reason)

    async def _commit(self, edits: Edits) -> str:
        return await to_thread.run_sync(self.store.commit, self.job.commit, edits)

    def _say(self, role: Subagent, summary: str, detail: str = "") -> None:
        self.crew.say(self.job.group, self.attempt, role, summary, detail)
