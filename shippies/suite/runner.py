"""One run of the suite: which commands, in how many parts, and when."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

import anyio
from anyio import to_thread

from shippies.errors import Rejected, Unavailable
from shippies.plan.types import Tests
from shippies.process import Finished
from shippies.results import WHOLE, Results
from shippies.sandbox import Access
from shippies.suite import junit, shards
from shippies.suite.commands import PYTEST, Command, can_list, commands_of, needed, only_starts
from shippies.suite.copies import other_copies
from shippies.suite.faults import LOST_PROBE
from shippies.suite.launch import POLL_SECONDS, launch
from shippies.suite.part import Fault, Part, Settings
from shippies.suite.slots import Slots
from shippies.suite.summary import Wording, summarise
from shippies.workspace import Workspace, Workspaces


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    """It grows while tests are being collected, and stays 0 where they cannot be seen."""
    failed: int


@dataclass
class Run:
    commit: str
    access: Access
    settings: Settings
    only: Sequence[str] | None
    parts: list[Part] = field(default_factory=list)

    @property
    def collect(self) -> bool:
        return "collect" in self.settings

    def progress(self) -> Progress:
        told = [part.told for part in self.parts]
        done = sum(len(t.outcomes) for t in told)
        return Progress(
            done, max(done, sum(len(t.listed) for t in told)), sum(t.failures for t in told)
        )


class Suite:
    def __init__(self, tests: Tests, workspaces: Workspaces) -> None:
        self._tests, self._workspaces = tests, workspaces
        self._commands = commands_of(tests.command)
        self._slots = Slots(tests.concurrency)
        self._unmasked: dict[str, str] = {}
        """The true ids of the tests whose ids held a secret or the workspace's path."""

    @property
    def selects(self) -> bool:
        """Whether `only` and `collect` work. A first run may show that they do."""
        return can_list(self._commands)

    async def run(
        self,
        commit: str,
        *,
        untrusted: bool,
        only: Collection[str] | None = None,
        collect: bool = False,
        watch: Collection[str] = (),
        cover: Collection[str] = (),
        progress: Callable[[Progress], None] | None = None,
    ) -> Results:
        """Run the tests on `commit`. A red, crashed or timed-out run is a result like any other.

        `only` holds ids of tests, files or folders; a command's own id asks for all of it.
        `collect` lists the tests, and gives no outcome at all where they cannot be listed.
        """
        commands = self._commands if only is None else needed(self._commands, only)
        if collect:
            commands = [command for command in commands if command.selects and self.selects]
        flags = {"collect": collect, "untrusted": untrusted}
        run = Run(
            commit,
            Access("model" if untrusted else "user", self._tests.network),
            {"watch": list(watch), "cover": list(cover), **{f: [] for f in flags if flags[f]}},
            None if only is None else [self._unmasked.get(test, test) for test in only],
        )
        started = time.monotonic()
        await self._carry_out(run, commands, progress)
        seconds = time.monotonic() - started
        return await to_thread.run_sync(self._results, run, commands, seconds)

    async def _carry_out(
        self, run: Run, commands: Sequence[Command], progress: Callable[[Progress], None] | None
    ) -> None:
        count = self._tests.shards if run.only is None and not run.collect else 1
        split = [command for command in commands if count > 1 and only_starts(command.text, PYTEST)]
        seconds = shards.recorded_seconds(self._workspaces.store) if split else {}
        places = {f"shard of {path}": [n] for path, n in shards.balance(seconds, count).items()}
        try:
            async with anyio.create_task_group() as reporting:
                if progress:
                    reporting.start_soon(_report, run, progress)
                async with anyio.create_task_group() as tasks:
                    for n in range(count):
                        shard = {"shard": [n, count], **places}
                        mine = [
                            (c, shard if c in split else {}) for c in (split if n else commands)
                        ]
                        if mine:
                            tasks.start_soon(self._in_workspace, run, mine)
                reporting.cancel_scope.cancel()
        except* Unavailable as errors:
            raise _first(errors) from None
        if progress:
            progress(run.progress())

    async def _in_workspace(self, run: Run, work: Sequence[tuple[Command, Settings]]) -> None:
        offline = run.access.network is False or (
            run.access.network is None and "untrusted" in run.settings
        )
        exposed = not offline or self._workspaces.isolation != "bubblewrap"
        # Listing runs no test, so it can go on beside a run that has the services to itself.
        turn = nullcontext(0) if run.collect else self._slots.take(reaches_services=exposed)
        try:
            async with (
                turn as slot,
                self._workspaces.lease(run.commit, run.access, self._tests.setup) as workspace,
            ):
                deadline = time.monotonic() + self._tests.timeout
                for command, shard in work:
                    await self._run_command(run, command, shard, workspace, slot, deadline)
        except Rejected as error:
            failure = Finished(1, str(error), 0)
            fault = Fault(str(error).partition("\n")[0], unusable=True)
            run.parts += [Part(command, finished=failure, fault=fault) for command, _ in work]

    async def _run_command(
        self,
        run: Run,
        command: Command,
        shard: Settings,
        workspace: Workspace,
        slot: int,
        deadline: float,
    ) -> None:
        settings = {**run.settings, **shard}
        if run.only is not None and command.id not in run.only:
            settings["only"] = [test for test in run.only if not test.startswith(WHOLE)]
        if command.drops_path:
            settings["by_option"] = []
        part = Part(command, settings, places=(str(workspace.scratch), str(workspace.root)))
        run.parts.append(part)
        pattern = "" if run.collect else self._tests.junit
        junit.clear_reports(workspace, pattern)
        await launch(part, workspace, slot=slot, timeout=max(0, deadline - time.monotonic()))
        if LOST_PROBE.search(part.finished.output) and "by_option" not in settings:
            command.drops_path = True
            run.parts.remove(part)
            return await self._run_command(run, command, shard, workspace, slot, deadline)
        try:
            part.reported = await to_thread.run_sync(
                junit.read_reports, workspace, pattern, part.told.probed
            )
        except ValueError as error:
            part.fault = Fault(f"the JUnit report {pattern} cannot be read: {error}")

    def _results(self, run: Run, commands: Sequence[Command], seconds: float) -> Results:
        store, told = self._workspaces.store, [part.told for part in run.parts]
        tree = store.tree(run.commit)
        places = {place for part in run.parts for place in part.places}
        wording = Wording(self._workspaces.secrets.mask, places, tree)
        outcomes, unusable = summarise(run.parts, self._tests, wording)
        self._unmasked |= wording.true_ids
        whole = not run.collect and len(commands) == len(self._commands)
        whole = whole and not any(part.narrowed for part in run.parts)
        if whole and self._tests.shards > 1:
            shards.record_seconds(store, sum((t.seconds for t in told), Counter()))
        for part in run.parts:
            part.teach_command()
        elsewhere = {}
        if namesakes := {namesake for t in told for namesake in t.namesakes}:
            base = store.git.line("rev-list", "--max-parents=0", run.commit)
            elsewhere = other_copies(namesakes, tree, store.tree(base))
        return Results(
            outcomes,
            whole=whole,
            seconds=seconds,
            output=wording.ending("\n".join(part.finished.output for part in run.parts)),
            unusable=unusable,
            loaded_elsewhere={path: wording.mask(place) for path, place in elsewhere.items()},
            runner_patched=any(t.patched for t in told),
            coverage=_coverage(run),
        )


def _coverage(run: Run) -> dict[str, frozenset[int]] | None:
    told = [part.told for part in run.parts]
    files = list(map(str, run.settings["cover"]))
    if not files or not any(t.probed or t.lines for t in told):
        return None
    python = [path for path in files if path.endswith(".py")]
    return {path: frozenset(n for t in told for n in t.lines.get(path, ())) for path in python}


async def _report(run: Run, progress: Callable[[Progress], None]) -> None:
    while True:
        await anyio.sleep(POLL_SECONDS)
        progress(run.progress())


def _first(errors: BaseException) -> BaseException:
    return _first(errors.exceptions[0]) if isinstance(errors, BaseExceptionGroup) else errors
