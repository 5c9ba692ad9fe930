"""Following one job from the coordinator, until it ends or is called off."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import anyio
from anyio import to_thread
from temporalio.client import Client, WorkflowFailureError, WorkflowHandle
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError

from coordinator.temporal.log import Done, Entry, Order, decode
from coordinator.temporal.remote import Remote
from coordinator.temporal.service import ATTEMPTS, BEAT, Beat
from shippies.errors import Unavailable, first
from shippies.suite import Progress
from subagents.job import Emit

GRACE = 5
"""Seconds for a worker to hand in what it has paid for, once its job is called off."""


@dataclass
class Followed:
    client: Client
    remote: Remote
    run: str
    name: str
    emit: Emit
    progress: Callable[[Progress], None] = lambda _: None
    entries: list[Entry] = field(default_factory=list)
    settled: bool = False
    """The job is over and its whole log has been taken in, so its ref can go."""
    _tip: str = ""

    @property
    def handle(self) -> WorkflowHandle[Any, str]:
        return self.client.get_workflow_handle(f"shippies-{self.run}-{self.name}")

    @property
    def done(self) -> Done | None:
        return next((entry for entry in self.entries if isinstance(entry, Done)), None)

    async def to_end(self) -> None:
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._keep_up)
                tip = await self.handle.result()
                tasks.cancel_scope.cancel()
        except* WorkflowFailureError as errors:
            raise Unavailable(_cause(first(errors))) from None
        await self.catch_up(tip)
        self.settled = True

    async def call_off(self) -> None:
        with anyio.CancelScope(shield=True), suppress(Unavailable):
            with anyio.move_on_after(GRACE) as waiting, suppress(RPCError, WorkflowFailureError):
                await self.handle.cancel()
                await self.handle.result()
            if waiting.cancelled_caught:
                with anyio.move_on_after(GRACE), suppress(RPCError):
                    await self.handle.terminate()
            tips = await to_thread.run_sync(self.remote.tips, self.name)
            await self.catch_up(tips.get(self.name, ""))
            self.settled = True

    async def catch_up(self, tip: str, *, fetched: bool = False) -> None:
        if tip in ("", self._tip):
            return
        if not fetched:
            await to_thread.run_sync(self.remote.fetch, self.name)
        lines = await to_thread.run_sync(self.remote.read, tip)
        for entry in map(decode, lines[len(self.entries) :]):
            self.entries.append(entry)
            if not isinstance(entry, Order | Done):
                self.emit(entry)
        self._tip = tip

    async def _keep_up(self) -> None:
        while True:
            await anyio.sleep(BEAT.total_seconds())
            for pending in (await self.handle.describe()).raw_description.pending_activities:
                payloads = list(pending.heartbeat_details.payloads)
                for beat in await self.client.data_converter.decode(
                    payloads, [Beat] * len(payloads)
                ):
                    await self.catch_up(beat.commit)
                    if beat.progress:
                        self.progress(beat.progress)


def _cause(error: BaseException) -> str:
    while error.__cause__ and not isinstance(error, ApplicationError):
        error = error.__cause__
    if isinstance(error, ApplicationError):
        return error.message
    return f"No worker finished a job, in at most {ATTEMPTS} attempts: {error}."
