"""The gate: run the whole suite once on a tree, and ask the base only about what did not pass."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import anyio

from shippies import dependencies
from shippies.errors import Unavailable
from shippies.gate.candidate import Candidate
from shippies.gate.compare import (
    Meaning,
    crashed,
    is_among,
    is_real,
    look_up,
    meaning,
    not_passing,
    passed,
)
from shippies.gate.luck import TRIES, flaky_finding
from shippies.gate.news import Tested
from shippies.gate.runs import Runs
from shippies.guards.awaited import stopped_in_code
from shippies.guards.untested import untested
from shippies.plan.types import Tests
from shippies.results import Outcome, Results, file_of
from shippies.suite import Suite
from shippies.suite.run import Elsewhere
from shippies.tree import Finding
from shippies.workspace import Workspaces

GONE = Outcome("failed", "passed on the base, and was not run")
UNTESTABLE = (
    "The base cannot be tested: {}\nIf the environment lacks something, install it and resume. "
    "If the command is wrong, run again with another as `tests` in the plan (in a mode, --tests)."
)
MESSAGES = {
    "old-failure": "{test} fails, as it did on the base. "
    "To accept that, list it in tests.known_failures (in a mode, --known-failure).",
    "failure-now-skipped": "{test} failed on the base, and is now skipped.",
    "test-gone": "{test} is gone, and no step of the plan removed it.",
    "needs-network": "{test} passes only with the network, which code from a model or an agent "
    "does not have. Name the services that it needs in tests.network.",
}


@dataclass(frozen=True)
class Judgement:
    results: Results
    red: Mapping[str, Outcome]
    """The tests that the change broke. With any, the tree cannot be delivered."""
    findings: tuple[Finding, ...] = ()


class Gate:
    def __init__(
        self,
        base: str,
        tests: Tests,
        workspaces: Workspaces,
        announce: Callable[[Tested], None],
        elsewhere: Elsewhere | None = None,
        *,
        mending: bool = False,
    ) -> None:
        """With `mending`, a fault in the base's code may keep its runner from starting."""
        self._mending = mending
        self.base, self.tests, self.store = Candidate(base), tests, workspaces.store
        self.suite = Suite(tests, workspaces, elsewhere)
        self.runs = Runs(self.suite, announce)
        self._listing: Results | None = None
        self._listing_lock = anyio.Lock()

    async def listing(self) -> Results:
        """The base's tests. Raises `Unavailable` if it has none, or its runner does not start."""
        async with self._listing_lock:
            if self._listing is None or (self.suite.selects and not self._listing.outcomes):
                if self.tests.junit:  # A report cannot be had without running the tests.
                    self._listing = await self._on_base(None, untrusted=False)
                else:
                    self._listing = await self._collect(self.base.commit, untrusted=False)
        if self._listing.unusable and not self._is_to_mend(self._listing):
            raise Unavailable(UNTESTABLE.format(self._listing.unusable))
        return self._listing

    async def judge(self, tree: Candidate) -> Judgement:
        now = await self.runs.results(tree, None, "gate", untrusted=tree.untrusted)
        if now.loaded_elsewhere:
            file, copy = min(now.loaded_elsewhere.items())
            raise Unavailable(
                f"The tests load an installed copy of {file}, from {copy}, so they cannot judge "
                "the change. Install the project as editable (pip install -e .), or, if that copy "
                "is compiled, build it in place in the test command."
            )
        known = await self._known(now)
        if known.unusable and now.unusable:
            raise Unavailable(UNTESTABLE.format(now.unusable))
        # A file that skips itself, or does not load, reports under its path alone.
        origins = {tree.follow(t): t for t in (*known.outcomes, *set(map(file_of, known.outcomes)))}
        flaky = self.runs.flaky(tree.commit)
        suspects = {test: o for test, o in not_passing(now).items() if test not in flaky}
        meanings = await self._meanings(suspects, origins, known, tree.untrusted)
        if red := {test: suspects[test] for test, m in meanings.items() if m == "regression"}:
            return Judgement(now, red)

        # New tests, and those known to have been skipped, say nothing for the base.
        old = {
            tree.follow(t) for t, outcome in known.outcomes.items() if outcome.status != "skipped"
        }
        if now.having("passed").isdisjoint(old if known.outcomes else now.outcomes):
            await self.whole_base()
        gone = await self._gone(tree, now, known)
        if red := dict.fromkeys(await self._lost(tree, now, gone), GONE):
            return Judgement(now, red)

        offline = await self._need_network(suspects, origins) if tree.untrusted else set()
        accepted = {*self.tests.known_failures, *map(tree.follow, self.tests.known_failures)}
        kinds: dict[str, str] = {
            test: kind
            for test, kind in meanings.items()
            if kind != "fine" and not (kind == "old-failure" and is_among(test, accepted))
        }
        kinds |= dict.fromkeys(offline, "needs-network") | dict.fromkeys(gone, "test-gone")
        findings = [
            Finding(kind, MESSAGES[kind].format(test=t)) for t, kind in sorted(kinds.items())
        ]
        findings += map(flaky_finding, sorted(self.runs.flaky()))
        return Judgement(now, {}, (*findings, *await self._unproved(tree, now)))

    async def _collect(self, commit: str, *, untrusted: bool) -> Results:
        return await self.suite.run(commit, untrusted=untrusted, collect=True)

    async def _on_base(
        self, only: Collection[str] | None, *, untrusted: bool, tries: int = 1
    ) -> Results:
        return await self.runs.results(self.base, only, "base", untrusted=untrusted, tries=tries)

    async def _known(self, now: Results) -> Results:
        """The base's tests: from a run of them, where they cannot be listed."""
        known = await self.listing()
        return known if known.outcomes or not now.per_test else await self.whole_base()

    async def whole_base(self) -> Results:
        whole = await self._on_base(None, untrusted=False)
        if whole.unusable and self._is_to_mend(whole):
            return whole
        if whole.unusable or not (whole.having("passed") or whole.having("failed")):
            cause = whole.unusable or "no tests pass or fail; all are skipped."
            raise Unavailable(UNTESTABLE.format(cause))
        return whole

    def _is_to_mend(self, base: Results) -> bool:
        return self._mending and stopped_in_code(base, self.store.tree(self.base.commit))

    async def _meanings(
        self,
        suspects: Mapping[str, Outcome],
        origins: Mapping[str, str],
        known: Results,
        untrusted: bool,
    ) -> dict[str, Meaning]:
        """Stops at the first regressions, since the tree will change and be judged again."""
        ids = {test: origins.get(test, test) for test in suspects}
        new = {t for t in ids if known.outcomes and is_real(t) and not look_up(known, ids[t])}
        declared = {t for t in ids if ids[t] in self.tests.known_failures}
        found: dict[str, Meaning] = {}

        def settle(base: Results, tests: Collection[str]) -> None:
            for test in tests:
                before = look_up(base, ids[test])
                certain = base.whole or test in new or (test in declared and before is not None)
                if sense := meaning(suspects[test], before, certain=certain):
                    found[test] = sense

        settle(known, new)
        for status in ("failed", "skipped"):
            alone = [t for t in ids.keys() - new if is_real(t) and suspects[t].status == status]
            if alone and "regression" not in found.values():
                # A flaky test's bad luck on the base must not pass a regression off as old.
                tries = TRIES if self.suite.selects and set(alone) - declared else 1
                only = [ids[test] for test in alone]
                settle(await self._on_base(only, untrusted=untrusted, tries=tries), alone)
        if (left := ids.keys() - found.keys()) and "regression" not in found.values():
            settle(await self._on_base(None, untrusted=untrusted), left)
        return found

    async def _gone(self, tree: Candidate, now: Results, known: Results) -> set[str]:
        """The base's tests that have no outcome now, unless the plan removed them."""
        gone = {t for t in known.outcomes if is_real(t) and not _answered(now, tree, t)}
        if gone:
            gone -= tree.removed_by_plan(gone, self.store.tree(self.base.commit))
        if gone and crashed(now):
            # Where the base crashes too, the tests that it never reaches are no loss.
            base = await self._on_base(None, untrusted=tree.untrusted)
            gone = {test for test in gone if look_up(base, test)}
        elif gone and self.suite.selects and not self.tests.junit:
            # An id that holds a time, an address or a random value differs in every run.
            gone &= (await self._collect(self.base.commit, untrusted=False)).outcomes.keys()
        return gone

    async def _lost(self, tree: Candidate, now: Results, gone: set[str]) -> set[str]:
        """The gone tests that make the tree red: those lost to a crash, or to a model's change."""
        if gone and crashed(now):
            base = await self._on_base(None, untrusted=tree.untrusted)
            return {test for test in gone if passed(base, test)}
        if gone and tree.untrusted:
            without = Candidate(self.store.commit(self.base.commit, tree.planned))
            listed = await self._collect(without.commit, untrusted=True)
            if not listed.outcomes:
                listed = await self.runs.results(without, None, "blame", untrusted=True)
            return {test for test in gone if _answered(listed, tree, test)}
        return set()

    async def _need_network(
        self, suspects: Collection[str], origins: Mapping[str, str]
    ) -> set[str]:
        if not suspects or isinstance(self.tests.network, bool):
            return set()
        ids = {test: origins.get(test, test) for test in suspects}
        only = list(ids.values()) if all(map(is_real, ids)) else None
        online = await self.runs.results(self.base, only, "base", untrusted=False)
        return {test for test in ids if passed(online, ids[test])}

    async def _unproved(self, tree: Candidate, now: Results) -> list[Finding]:
        """What a green suite does not vouch for."""
        findings = []
        if not self.tests.setup:
            edits = self.store.edits(self.base.commit, tree.commit)
            findings += [
                Finding(
                    "dependencies",
                    "the declared dependencies changed, but the tests ran with the old ones. "
                    "Give the command that installs them as tests.setup.",
                    file,
                )
                for file in dependencies.changed(self.store.tree(self.base.commit), edits)
            ]
        if tree.written:
            findings += await untested(tree.written, tree.commit, now, self.suite, self.store)
        return findings


def _answered(results: Results, tree: Candidate, test: str) -> bool:
    return bool(look_up(results, test) or look_up(results, tree.follow(test)))
