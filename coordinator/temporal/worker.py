"""The worker's side: take a job's order from the remote, and write its log back."""

import logging
import traceback
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

import anyio
from anyio import to_thread
from temporalio import activity
from temporalio.client import Client
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker

from coordinator.project import Project
from coordinator.retention import prune
from coordinator.temporal.log import Done, Entry, Order, decode, encode
from coordinator.temporal.remote import BASE, Remote
from coordinator.temporal.service import ACTIVITY, BEAT, Beat, JobWorkflow, Ticket, connect, queues
from coordinator.temporal.workshop import Workshop
from coordinator.words import say
from shippies.config import load_config
from shippies.errors import Refused, Unavailable, first
from shippies.secrets import Secrets
from shippies.store import Store
from shippies.suite import Progress
from subagents.job import Replied

RUNS_KEPT = 8
SECONDS_BETWEEN_PUSHES = SECONDS_BETWEEN_LOOKS = 2
LONGEST_ERROR = 2000


async def serve(root: Path, address: str, url: str, jobs: int, *, sandbox: bool) -> None:
    store, client = Store(root), await connect(address)
    Remote(store, url, BASE).tips()  # A remote that cannot be reached is told now.
    clone = Clone(store, url, client.identity, sandbox=sandbox)
    # It would print a traceback for each failure that we have already told in a line.
    logging.getLogger("temporalio.activity").setLevel(logging.ERROR)
    groups, suites = queues(url)
    listeners = [
        _listener(client, groups, jobs, clone.work, [JobWorkflow]),
        # One at a time, so that a gate's shards spread over the workers.
        _listener(client, suites, 1, clone.work, []),
    ]
    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(clone.stay_small)
            async with listeners[0], listeners[1]:
                say(f"Listening at {address} for runs that use {url}. Stop with Ctrl-C.")
                await anyio.sleep_forever()
    except* RuntimeError as errors:
        raise Unavailable(f"Temporal at {address} failed: {first(errors)}") from None


def _listener(
    client: Client,
    queue: str,
    at_once: int,
    work: Callable[[Ticket], Awaitable[str]],
    workflows: Sequence[type],
) -> Worker:
    return Worker(
        client,
        task_queue=queue,
        workflows=workflows,
        activities=[work],
        max_concurrent_activities=at_once,
        max_heartbeat_throttle_interval=BEAT,
        # Or a job would stick to the worker that began it, however busy or dead.
        max_cached_workflows=0,
        disable_eager_activity_execution=True,
    )


class Log:
    """A job's log, and how much of it the remote has."""

    def __init__(self, remote: Remote, name: str) -> None:
        self._remote, self._name = remote, name
        self._lines: list[bytes] = []
        self._pushed, self._tip = 0, ""
        self._progress: Progress | None = None
        self._urgent = anyio.Event()

    def take(self, ticket: Ticket, attempt: int) -> list[Entry]:
        self._tip = self._remote.tips(self._name).get(self._name, "") if attempt > 1 else ""
        self._remote.fetch(self._name)
        self._tip = self._tip or ticket.commit
        self._lines = self._remote.read(self._tip)
        self._pushed = len(self._lines)
        return list(map(decode, self._lines))

    @property
    def beat(self) -> Beat:
        return Beat(self._tip if self._pushed > 1 else "", self._progress)

    def add(self, entry: Entry) -> None:
        self._lines.append(encode(entry))
        if isinstance(entry, Replied):
            self._urgent.set()

    def advance(self, progress: Progress) -> None:
        self._progress = progress

    async def keep_pushing(self) -> None:
        while True:
            with anyio.move_on_after(SECONDS_BETWEEN_PUSHES):
                await self._urgent.wait()
            self._urgent = anyio.Event()
            await to_thread.run_sync(self.push)

    def push(self, commits: Sequence[str] = ()) -> None:
        if len(lines := list(self._lines)) > self._pushed:
            self._tip = self._remote.write(self._name, self._tip, lines, commits)
            self._pushed = len(lines)


class Clone:
    def __init__(self, store: Store, url: str, identity: str, *, sandbox: bool) -> None:
        self._store, self._identity, self._busy = store, identity, 0
        config = load_config(store.root)
        slots = anyio.Semaphore(config.limits.model_calls)
        self._workshop = lru_cache(RUNS_KEPT)(
            lambda _, terms: Workshop(store.root, terms, slots, sandbox=sandbox)
        )
        self._remote = lru_cache(RUNS_KEPT)(partial(Remote, store, url))
        self._based: set[str] = set()
        self._basing = anyio.Lock()
        keys = (model.api_key_env for model in config.models.values())
        self._secrets = Secrets.of(store.root, keys)

    async def stay_small(self) -> None:
        """Prune the store at the start, and at the first lull after every few runs."""
        while True:
            async with self._basing:
                self._workshop.cache_clear()
                self._remote.cache_clear()
                self._based.clear()
                await to_thread.run_sync(prune, Project(self._store.root))
            with self._store.in_use():
                while self._busy or len(self._based) < RUNS_KEPT:
                    await anyio.sleep(SECONDS_BETWEEN_LOOKS)

    @activity.defn(name=ACTIVITY)
    async def work(self, ticket: Ticket) -> str:
        log = Log(self._remote(ticket.run), ticket.name)

        async def work_and_end() -> None:
            await self._work(ticket, log)
            tasks.cancel_scope.cancel()

        self._busy += 1
        try:
            # Temporal cancels this task in asyncio's way, past any shield, so it only beats.
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(work_and_end)
                while True:
                    activity.heartbeat(log.beat)
                    await anyio.sleep(BEAT.total_seconds() / 2)
        except ExceptionGroup as errors:
            raise self._failure(first(errors)) from None
        finally:
            self._busy -= 1
        return log.beat.commit

    async def _work(self, ticket: Ticket, log: Log) -> None:
        await self._get_base(ticket.run)
        order, *earlier = await to_thread.run_sync(log.take, ticket, activity.info().attempt)
        assert isinstance(order, Order)
        if any(isinstance(entry, Done) for entry in earlier):
            return
        await to_thread.run_sync(self._remote(ticket.run).keep, order.commits)
        say(f"{ticket.run}: {order.name}")
        workshop = self._workshop(ticket.run, order.terms)
        replies = [entry for entry in earlier if isinstance(entry, Replied)]
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(log.keep_pushing)
                done = await workshop.carry_out(order, replies, log.add, log.advance)
                tasks.cancel_scope.cancel()
        except BaseException:
            with anyio.CancelScope(shield=True), suppress(Unavailable):
                await to_thread.run_sync(log.push)
            raise
        log.add(done)
        await to_thread.run_sync(log.push, done.commits)

    async def _get_base(self, run: str) -> None:
        """Once, or each of the first jobs would fetch the whole tree."""
        async with self._basing:
            if run not in self._based:
                remote = self._remote(run)
                tips = await to_thread.run_sync(remote.tips, BASE)
                await to_thread.run_sync(remote.fetch, BASE)
                await to_thread.run_sync(remote.keep, tips.values())
                self._based.add(run)

    def _failure(self, error: BaseException) -> ApplicationError:
        foreseen = isinstance(error, Refused | Unavailable | OSError)
        cause = str(error) if foreseen else f"a fault in shippies-coord: {error!r}"
        say(self._secrets.mask(cause if foreseen else "".join(traceback.format_exception(error))))
        message = self._secrets.mask(f"On the worker {self._identity}: {cause}")[:LONGEST_ERROR]
        return ApplicationError(message, non_retryable=isinstance(error, Refused))
