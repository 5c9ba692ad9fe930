"""A project's suite, which learns about its commands from one run to the next."""

from collections import Counter
from collections.abc import Callable, Collection
from math import inf

from anyio import to_thread
from msgspec.structs import replace

from shippies.errors import Unavailable, first
from shippies.plan.types import Tests
from shippies.results import Results
from shippies.suite import shards
from shippies.suite.commands import can_list, commands_of, needed
from shippies.suite.copies import other_copies
from shippies.suite.part import Part
from shippies.suite.run import Elsewhere, Progress, Request, Run, Share
from shippies.suite.scrubber import Scrubber
from shippies.suite.slots import Slots
from shippies.suite.summary import summarise
from shippies.workspace import Workspaces


class Suite:
    def __init__(
        self, tests: Tests, workspaces: Workspaces, elsewhere: Elsewhere | None = None
    ) -> None:
        self._tests, self._workspaces, self._elsewhere = tests, workspaces, elsewhere
        self._commands = commands_of(tests.command)
        self._slots = Slots(tests.concurrency)
        self._true_ids: dict[str, str] = {}
        """For the tests whose ids held a secret or the workspace's path."""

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
        each_test: bool = False,
        progress: Callable[[Progress], None] | None = None,
        timeout: float | None = None,
    ) -> Results:
        """Run the tests on `commit`. A red, crashed or timed-out run is a result like any other.

        `only` holds ids of tests, files or folders; a command's own id asks for all of it.
        `collect` lists the tests, and gives no outcome at all where they cannot be listed.
        `each_test` also keeps apart the lines of `cover` that each test ran, which is slower.
        `timeout` can only shorten `tests.timeout`.
        """
        commands = self._commands if only is None else needed(self._commands, only)
        if collect:
            commands = [command for command in commands if command.selects and self.selects]
        wanted = None if only is None else [self._true_ids.get(test, test) for test in only]
        request = Request(commit, untrusted, wanted, collect, list(watch), list(cover), each_test)
        tests = replace(self._tests, timeout=min(timeout or inf, self._tests.timeout))
        run = Run(request, commands, tests, self._workspaces, self._slots, self._elsewhere)
        try:
            await run.carry_out(progress or (lambda _: None))
        except ExceptionGroup as errors:
            if isinstance(error := first(errors), OSError):
                raise Unavailable(f"The tests could not be run: {error}") from None
            raise error from None
        results = await to_thread.run_sync(self._results, run)
        for part in run.parts:
            part.teach_command()
        return results

    async def run_share(
        self, share: Share, progress: Callable[[Progress], None]
    ) -> tuple[Part, ...]:
        """Work for another machine's run. What comes of it holds none of this one's secrets."""
        run = Run(share.request, (), share.tests, self._workspaces, self._slots)
        await run.carry_out(progress, share.work)
        return await to_thread.run_sync(lambda: tuple(map(self._scrubber(run).part, run.parts)))

    def _scrubber(self, run: Run) -> Scrubber:
        places = {place for part in run.parts for place in part.places}
        tree = self._workspaces.store.tree(run.request.commit)
        return Scrubber(self._workspaces.secrets.mask, places, tree)

    def _results(self, run: Run) -> Results:
        store, parts, scrubber = self._workspaces.store, run.parts, self._scrubber(run)
        outcomes, unusable = summarise(parts, run.tests, scrubber)
        self._true_ids |= scrubber.true_ids
        narrowed = run.request.collect or any(part.narrowed for part in parts)
        whole = not narrowed and len(run.commands) == len(self._commands)
        if whole and self._tests.shards > 1:
            shards.record_seconds(store, sum((part.told.seconds for part in parts), Counter()))
        return Results(
            outcomes,
            whole=whole,
            seconds=sum(part.finished.seconds for part in parts),
            output=scrubber.ending("\n".join(part.finished.output for part in parts)),
            unusable=unusable,
            loaded_elsewhere={path: scrubber.line(to) for path, to in _elsewhere(run).items()},
            runner_patched=any(part.told.patched for part in parts),
            coverage=_coverage(run),
            each_test=tuple(lines for part in parts for lines in part.told.each_test),
        )


def _elsewhere(run: Run) -> dict[str, str]:
    namesakes = {namesake for part in run.parts for namesake in part.told.namesakes}
    if not namesakes:
        return {}
    store, commit = run.workspaces.store, run.request.commit
    base = store.git.line("rev-list", "--max-parents=0", commit)
    return other_copies(namesakes, store.tree(commit), store.tree(base))


def _coverage(run: Run) -> dict[str, frozenset[int]] | None:
    told = [part.told for part in run.parts]
    if not run.request.cover or not any(t.probed or t.lines for t in told):
        return None
    python = [path for path in run.request.cover if path.endswith(".py")]
    return {path: frozenset(n for t in told for n in t.lines.get(path, ())) for path in python}
