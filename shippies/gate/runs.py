"""Every run of the tests that the gate makes: each is announced and remembered."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import anyio

from shippies.gate.candidate import Candidate
from shippies.gate.compare import crashed, timed_out
from shippies.gate.luck import TRIES, TRIES_IF_FLAKY, best_of, flaky_in
from shippies.gate.news import Tested
from shippies.results import Results
from shippies.suite import Progress, Suite

PATIENCE, SLOWDOWN = 60.0, 10

Selection = frozenset[str] | None
"""Test ids or files. `None` is the whole suite."""


@dataclass
class _History:
    results: list[Results] = field(default_factory=list)
    flaky: set[str] = field(default_factory=set)
    turn: anyio.Lock = field(default_factory=anyio.Lock)


class Runs:
    def __init__(self, suite: Suite, announce: Callable[[Tested], None]) -> None:
        self.suite, self._announce = suite, announce
        self._numbers = itertools.count(1)
        self._history: dict[tuple[str, bool, Selection], _History] = defaultdict(_History)

    async def results(
        self,
        tree: Candidate,
        only: Collection[str] | None,
        purpose: str,
        *,
        untrusted: bool,
        tries: int = 1,
    ) -> Results:
        """From the runs made so far, and more while a test has failed in fewer than `tries`."""
        selection = self._selection(only)
        history = self._history[tree.commit, untrusted, selection]
        async with history.turn:
            while not history.results or self._in_doubt(history, selection, tries):
                await self.repeat(tree, only, purpose, untrusted=untrusted)
        return best_of(history.results)

    async def repeat(
        self, tree: Candidate, only: Collection[str] | None, purpose: str, *, untrusted: bool
    ) -> Results:
        selection, number = self._selection(only), next(self._numbers)
        whole = selection is None

        def progress(so_far: Progress) -> None:
            self._announce(Tested(number, purpose, whole, so_far.done, so_far.total, so_far.failed))

        self._announce(Tested(number, purpose, whole))
        results = await self.suite.run(
            tree.commit,
            untrusted=untrusted,
            only=selection,
            watch={*tree.planned, *tree.written_files} if whole else (),
            cover=tree.written_files if whole else (),
            progress=progress if whole else None,
            timeout=self._patience(selection),
        )
        count, failed = len(results.outcomes), len(results.having("failed"))
        self._announce(Tested(number, purpose, results.whole, count, count, failed, finished=True))
        history = self._history[tree.commit, untrusted, selection]
        history.results.append(results)
        history.flaky = flaky_in(history.results)
        return results

    def flaky(self, commit: str = "") -> set[str]:
        """Tests that both passed and failed, with all else the same: on this tree, or on any."""
        histories = (h for (tested, _, _), h in self._history.items() if commit in ("", tested))
        return {test for history in histories for test in history.flaky}

    def _in_doubt(self, history: _History, selection: Selection, tries: int) -> bool:
        latest = history.results[-1]
        failing = latest.having("failed") - history.flaky
        if not failing or timed_out(latest.outcomes.values()):
            return False
        # The whole suite is repeated for a flaky test only where that cannot be run alone.
        if failing & self.flaky() and (selection or not self.suite.selects):
            tries = TRIES_IF_FLAKY if selection else TRIES
        return len(history.results) < tries

    def _patience(self, selection: Selection) -> float | None:
        """Once these tests are known to end, a hang need not take the whole suite's time limit."""
        ended = [
            run.seconds
            for (_, _, tested), history in self._history.items()
            for run in history.results
            if tested == selection and not crashed(run) and not run.having("failed")
        ]
        return max(PATIENCE, SLOWDOWN * max(ended)) if ended and selection else None

    def _selection(self, only: Collection[str] | None) -> Selection:
        return frozenset(only) if only is not None and self.suite.selects else None
