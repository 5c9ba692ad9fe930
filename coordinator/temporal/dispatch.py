"""The coordinator's side: the scheduler's worker and the gate's test runs, sent to workers."""

import secrets
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import get_args

import anyio
from anyio import to_thread
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from coordinator.journal import Run
from coordinator.journal.events import Isolated
from coordinator.temporal.following import Followed
from coordinator.temporal.log import Done, Edit, Learn, Order, Terms, Test, encode
from coordinator.temporal.presence import watch_workers
from coordinator.temporal.purse import Purse
from coordinator.temporal.remote import BASE, Remote, remote_id, require_public, require_unfiltered
from coordinator.temporal.service import LONGEST_JOB, JobWorkflow, Ticket, connect, queues
from coordinator.words import say
from shippies.config import Config
from shippies.errors import Unavailable, first
from shippies.sandbox import Isolation
from shippies.store import Store
from shippies.suite import Progress
from shippies.suite.part import Part
from shippies.suite.run import Share
from subagents.job import CrewEvent, GroupResult, Job, Usage
from subagents.model.budget import Budget

STRONGEST_FIRST = get_args(Isolation)


@asynccontextmanager
async def open_workers(store: Store, config: Config, run: Run) -> AsyncIterator["Workers"]:
    options = run.state.options
    if not options.push_all:
        require_public(store, run.state.base)
    client = await connect(options.temporal)
    workers = Workers(client, store, config, run)
    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch_workers, client, options)
            found = await workers.take_over()
            yield workers
            workers.jobs += found
            tasks.cancel_scope.cancel()
    except* RPCError as errors:
        raise Unavailable(f"Temporal at {options.temporal} failed: {first(errors)}") from None
    finally:
        with anyio.CancelScope(shield=True):
            await to_thread.run_sync(workers.remove_refs)


class Workers:
    def __init__(self, client: Client, store: Store, config: Config, run: Run) -> None:
        state, options = run.state, run.state.options
        self._client, self._store, self._run, self._limits = client, store, run, config.limits
        self._id = remote_id(run)
        self._remote = Remote(store, options.remote, self._id)
        self._groups, self._suites = queues(options.remote)
        self._terms = Terms(
            state.plan.tests,
            state.plan.format,
            config.private,
            config.review,
            config.limits.turns,
            options.sandbox,
        )
        self._purse = Purse(config.limits, lambda: state.total_usage, options.jobs)
        self._finished: dict[bytes, Done] = {}
        """By their work: what workers finished for a coordinator that was killed."""
        self._rules: dict[str, Done] = {}
        self._learning: dict[str, anyio.Lock] = defaultdict(anyio.Lock)
        self._checked = {state.base}
        self.jobs: list[Followed] = []

    async def run_group(self, job: Job) -> GroupResult:
        learnt = await self._learn(job) if job.examples and not job.comment else Done()
        if learnt.result.status == "stopped":
            return learnt.result
        return (await self._pay_for(Edit(job, learnt.rule))).result

    async def run_tests(self, share: Share, progress: Callable[[Progress], None]) -> Sequence[Part]:
        # Listing runs no test, so it need not wait for a worker's suite run to end.
        queue = self._groups if share.request.collect else self._suites
        return (await self._send(Order(self._terms, Test(share)), queue, progress)).parts

    async def _learn(self, job: Job) -> Done:
        step = job.step.id
        async with self._learning[step]:
            if step not in self._rules:
                self._rules[step] = await self._pay_for(Learn(job))
        return self._rules[step]

    async def _pay_for(self, work: Edit | Learn) -> Done:
        if done := self._finished.pop(encode(work), None):
            return done
        state, order, shares = self._run.state, Order(self._terms, work), 1
        while shares:
            replies = tuple(reply for reply in state.replies if reply.group == order.name)
            paid = sum((reply.usage for reply in replies), Usage())
            async with self._purse.slice(shares, paid) as allowance:
                done = await self._send(Order(self._terms, work, replies, allowance), self._groups)
            if done.result.status != "stopped" or not self._purse.capped:
                return done
            shares = self._purse.more(shares)
        reason = str(Budget(self._limits, state.total_usage).exhausted())
        return Done(GroupResult("stopped", reason=reason))

    async def _send(
        self, order: Order, queue: str, progress: Callable[[Progress], None] = lambda _: None
    ) -> Done:
        name = secrets.token_hex(6)
        job = Followed(self._client, self._remote, self._id, name, self._run.emit, progress)
        self.jobs.append(job)
        try:
            commit = await to_thread.run_sync(self._post, name, order)
            await self._client.start_workflow(
                JobWorkflow.run,
                Ticket(self._id, name, commit, queue),
                id=job.handle.id,
                task_queue=self._groups,
                execution_timeout=LONGEST_JOB,
            )
            await job.to_end()
        finally:
            if not job.settled:
                await job.call_off()
        done, job.entries = job.done, []
        assert done
        self._note(done.isolation)
        return done

    def _post(self, name: str, order: Order) -> str:
        state = self._run.state
        for commit in () if state.options.push_all else set(order.commits) - self._checked:
            added = ("diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", state.base, commit)
            require_unfiltered(self._store, self._store.git.fields(*added))
            self._checked.add(commit)
        self._remote.keep(order.commits)
        return self._remote.write(name, "", [encode(order)], order.commits)

    def _note(self, isolation: str) -> None:
        """The report names the weakest isolation in which any of the run's work was done."""
        if STRONGEST_FIRST.index(isolation) > STRONGEST_FIRST.index(self._run.state.isolation):
            self._run.emit(Isolated(isolation))

    async def take_over(self) -> list[Followed]:
        """Let the jobs of a killed coordinator end, since they hold slices of the budget."""
        base, run = self._run.state.base, self._run
        tips = await to_thread.run_sync(self._remote.tips)
        if tips.pop(BASE, None) is None:
            await to_thread.run_sync(self._remote.push, BASE, base)
        await to_thread.run_sync(self._remote.keep, [base])
        if not tips:
            return []
        say("Collecting what the workers have done meanwhile…")
        await to_thread.run_sync(self._remote.fetch, *tips)
        known = Counter(encode(event) for event in run.events)

        def emit_new(event: CrewEvent) -> None:
            known[line := encode(event)] -= 1
            if known[line] < 0:
                run.emit(event)

        found = [Followed(self._client, self._remote, self._id, name, emit_new) for name in tips]
        async with anyio.create_task_group() as tasks:
            for job in found:
                tasks.start_soon(self._collect, job, tips[job.name])
        return found

    async def _collect(self, job: Followed, tip: str) -> None:
        await job.catch_up(tip, fetched=True)
        order = job.entries[0]
        assert isinstance(order, Order)
        job.settled = job.done is not None
        try:
            # The gate has forgotten why it asked for a test run.
            if not job.settled and not isinstance(order.work, Test):
                await job.to_end()
        except* Unavailable:
            pass  # The scheduler sends it again.
        except* RPCError as errors:
            error = first(errors)
            if not isinstance(error, RPCError) or error.status != RPCStatusCode.NOT_FOUND:
                raise
        finally:
            if not job.settled:
                await job.call_off()
        if job.done and job.done.result.status != "stopped":
            self._finished[encode(order.work)] = job.done
            self._note(job.done.isolation)

    def remove_refs(self) -> None:
        """A log that could not be taken in stays for `resume`, as it may hold paid replies."""
        try:
            self._remote.delete({BASE, *(job.name for job in self.jobs if job.settled)})
        except Unavailable as error:
            say(f"refs/shippies/{self._id}/ may be left behind. {error}")
