"""Every run of the tests that the gate makes: each is made once, announced, and remembered."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import anyio

from shippies.gate.candidate import Candidate
from shippies.gate.compare import cleared, crashed
from shippies.gate.news import Tested
from shippies.results import Results
from shippies.suite import Progress, Suite

PATIENCE, SLOWDOWN = 60.0, 10

Selection = frozenset[str] | None
"""Test ids or files. `None` is the whole suite."""


@dataclass
class _History:
    results: list[Results] = field(default_factory=list)
    first_run: anyio.Lock = field(default_factory=anyio.Lock)


class Runs:
    def __init__(self, suite: Suite, announce: Callable[[Tested], None]) -> None:
        self.suite, self._announce = suite, announce
        self._numbers = itertools.count(1)
        self._history: dict[tuple[str, bool, Selection], _History] = defaultdict(_History)

    async def results(
        self, tree: Candidate, only: Collection[str] | None, purpose: str, *, untrusted: bool
    ) -> Results:
        """The latest results for this tree and selection, from a run now if there are none."""
        history = self._history[tree.commit, untrusted, self._selection(only)]
        async with history.first_run:
            if not history.results:
                await self.repeat(tree, only, purpose, untrusted=untrusted)
        return history.results[-1]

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
        self._history[tree.commit, untrusted, selection].results.append(results)
        return results

    def flaky(self, commit: str) -> set[str]:
        """Tests that both passed and failed on this tree, with all else the same."""
        found: set[str] = set()
        for (tested, _, _), history in self._history.items():
            if tested == commit and len(history.results) > 1:
                failed = {test for run in history.results for test in run.having("failed")}
                found |= {test for test in failed for run in history.results if cleared(run, test)}
        return found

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
