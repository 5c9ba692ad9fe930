"""One run of the suite: its commands, in one workspace or in one for each shard."""

import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from dataclasses import astuple, dataclass, field, replace

import anyio
from anyio import to_thread

from shippies.errors import Rejected
from shippies.plan.types import Tests
from shippies.process import Finished
from shippies.results import WHOLE
from shippies.sandbox import Access
from shippies.suite import junit, shards
from shippies.suite.commands import PYTEST, Command, only_starts
from shippies.suite.faults import LOST_PROBE
from shippies.suite.launch import POLL_SECONDS, launch
from shippies.suite.part import Fault, Part, Settings
from shippies.suite.slots import Slots
from shippies.workspace import Workspace, Workspaces

Work = Sequence[tuple[Command, Settings]]
"""What one workspace runs, in order."""


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    """It grows while tests are being collected, and stays 0 where they cannot be seen."""
    failed: int


@dataclass(frozen=True)
class Request:
    commit: str
    untrusted: bool
    only: Sequence[str] | None
    collect: bool
    watch: Sequence[str]
    cover: Sequence[str]
    each_test: bool = False

    def settings(self, command: Command) -> Settings:
        settings = {"watch": self.watch, "cover": self.cover}
        if self.untrusted:
            settings["untrusted"] = []
        if self.each_test:
            settings["each_test"] = []
        if self.collect:
            settings["collect"] = []
        if self.only is not None and command.id not in self.only and not command.opaque:
            settings["only"] = [test for test in self.only if not test.startswith(WHOLE)]
        return settings


@dataclass(frozen=True)
class Share:
    """One workspace's work, for another machine."""

    request: Request
    tests: Tests
    work: Work


Elsewhere = Callable[[Share, Callable[[Progress], None]], Awaitable[Sequence[Part]]]


@dataclass
class Run:
    request: Request
    commands: Sequence[Command]
    tests: Tests
    workspaces: Workspaces
    slots: Slots
    elsewhere: Elsewhere | None = None
    parts: list[Part] = field(default_factory=list)
    _away: dict[int, Progress] = field(default_factory=dict)

    async def carry_out(self, report: Callable[[Progress], None], share: Work = ()) -> None:
        async with anyio.create_task_group() as reporting:
            reporting.start_soon(self._keep_reporting, report)
            async with anyio.create_task_group() as tasks:
                for work in [share] if share else filter(None, self._divided()):
                    tasks.start_soon(self._send if self.elsewhere else self._in_workspace, work)
            reporting.cancel_scope.cancel()
        report(self._progress())

    def _divided(self) -> list[Work]:
        """A command that does more than start pytest is not split, but joins the first shard."""
        request, count = self.request, self.tests.shards
        if count == 1 or request.collect or request.only is not None:
            return [[(command, request.settings(command)) for command in self.commands]]
        balanced = shards.balance(shards.recorded_seconds(self.workspaces.store), count)
        places = {f"shard of {path}": [index] for path, index in balanced.items()}
        divided: list[list[tuple[Command, Settings]]] = [[] for _ in range(count)]
        for command in self.commands:
            settings = request.settings(command)
            if only_starts(command.text, PYTEST):
                for index, work in enumerate(divided):
                    work.append((command, {**settings, **places, "shard": [index, count]}))
            else:
                divided[0].append((command, settings))
        return list(divided)

    async def _send(self, work: Work) -> None:
        assert self.elsewhere
        share, commands = Share(self.request, self.tests, work), {c.id: c for c, _ in work}
        parts = await self.elsewhere(share, lambda so_far: self._away.update({id(work): so_far}))
        self._away.pop(id(work), None)
        for part in parts:
            command = commands[part.command.id]
            command.drops_path |= part.command.drops_path
            self.parts.append(replace(part, command=command))

    async def _in_workspace(self, work: Work) -> None:
        access = Access("model" if self.request.untrusted else "user", self.tests.network)
        # Only bubblewrap gives each run a loopback of its own.
        shared = access.online or bool(access.services) or self.workspaces.isolation != "bubblewrap"
        # Listing runs no test, so it can go on beside a run that has the services to itself.
        turn = nullcontext(0) if self.request.collect else self.slots.take(reaches_services=shared)
        lease = self.workspaces.lease(self.request.commit, access, self.tests.setup)
        try:
            async with turn as slot, lease as workspace:
                deadline = time.monotonic() + self.tests.timeout
                for command, settings in work:
                    await self._start(command, settings, workspace, slot, deadline)
        except Rejected as setup:
            failure = Finished(1, str(setup), 0)
            fault = Fault(str(setup), unusable=True)
            self.parts += [Part(command, finished=failure, fault=fault) for command, _ in work]

    async def _start(
        self, command: Command, settings: Settings, workspace: Workspace, slot: int, deadline: float
    ) -> None:
        places = (str(workspace.scratch), str(workspace.root))
        self.parts.append(part := Part(command, settings, places, insistent=command.drops_path))
        pattern = "" if self.request.collect else self.tests.junit
        junit.clear_reports(workspace, pattern)
        await launch(part, workspace, slot=slot, timeout=max(0, deadline - time.monotonic()))
        if LOST_PROBE.search(part.finished.output) and not part.insistent:
            command.drops_path = True
            self.parts.remove(part)
            await self._start(command, settings, workspace, slot, deadline)
            return
        try:
            part.reported = await to_thread.run_sync(
                junit.read_reports, workspace, pattern, part.told.probed
            )
        except ValueError as error:
            part.fault = Fault(f"the JUnit report {pattern} cannot be read: {error}", unusable=True)

    async def _keep_reporting(self, report: Callable[[Progress], None]) -> None:
        while True:
            await anyio.sleep(POLL_SECONDS)
            report(self._progress())

    def _progress(self) -> Progress:
        told = [part.told for part in self.parts]
        done, listed = sum(len(t.outcomes) for t in told), sum(len(t.listed) for t in told)
        every = [Progress(done, max(done, listed), sum(t.failures for t in told))]
        every += self._away.values()
        return Progress(*map(sum, zip(*map(astuple, every), strict=True)))
