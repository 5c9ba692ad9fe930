"""Keeping the store small: `clean`, and the pruning that follows every so many runs.

Only a run that is named to `clean` is dropped with work that is neither applied nor dismissed.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from coordinator.journal import Journal, Run
from coordinator.journal.events import Applied, Judged, Started, Worked
from coordinator.parts import Part
from coordinator.project import Project
from coordinator.words import say
from shippies.errors import Refused, Unavailable
from shippies.store import state_home, unused
from shippies.workspace.expiry import POOL, is_idle, trim
from shippies.workspace.slot import remove

RUNS_KEPT, APPLIES_KEPT = 20, 5
RUNS_BETWEEN_PRUNINGS = 10


def clean(project: Project, dismissed: Sequence[str], *, everything: bool) -> list[str]:
    """Drop the workspaces, and the named runs or else the spent ones. Returns their ids."""
    store = project.store
    try:
        with unused(store.folder) as lock:
            remove(store.folder / POOL)  # First, since on a full disk the rest needs the room.
            store.forget_snapshot()
            journal = project.journal
            names = dict.fromkeys(journal.runs() if everything else dismissed)
            chosen = {run.id: run for run in map(journal.open, names)}
            dropped = list(chosen.values()) or _spent_runs(journal, latest=1)
            for run in dropped:
                _remove_from_remotes(run)
            _drop(project, dropped, lock)
    except BlockingIOError:
        raise Refused(
            "A run or a worker is under way in this checkout. Clean when it has ended."
        ) from None
    return [run.id for run in dropped]


def prune_if_due(project: Project) -> None:
    mark = project.store.folder / "pruned"
    since = mark.stat().st_mtime if mark.exists() else 0
    if len(project.journal.runs(since)) >= RUNS_BETWEEN_PRUNINGS:
        prune(project)


def prune(project: Project) -> None:
    """A store that is in use is left for the next time."""
    folder = project.store.folder
    try:
        with suppress(BlockingIOError), unused(folder) as lock:
            trim(folder / POOL, project.root)
            for errand in filter(is_idle, list(folder.glob("page/*/"))):
                remove(errand)
            _drop(project, _spent_runs(project.journal, RUNS_KEPT), lock)
            _remove_idle_pools()
    except (Unavailable, OSError) as error:
        say(f"The stored runs could not be pruned: {error}")


def _drop(project: Project, runs: Sequence[Run], lock: int) -> None:
    project.journal.forget(runs)
    needed = (commit for run in project.journal.open_all() for commit in _commits(run))
    project.store.keep_only(filter(None, needed), lock)
    (project.store.folder / "pruned").touch()


def _remove_idle_pools() -> None:
    """Those of other checkouts, which may be long gone."""
    for lock in state_home().glob("*/pruning.lock"):
        if is_idle(lock) and (lock.parent / POOL).exists():
            with suppress(BlockingIOError), unused(lock.parent):
                remove(lock.parent / POOL)


def _remove_from_remotes(run: Run) -> None:
    from coordinator.temporal.remote import Remote, remote_id

    for url in _remotes(run):
        name = remote_id(run)
        remote = Remote(run.journal.store, url, name)
        try:
            remote.delete(remote.tips())
        except Unavailable as error:
            say(f"refs/shippies/{name}/ may be left behind. {error}")


def _remotes(run: Run) -> Collection[str]:
    return {event.options.remote for event in run.events if isinstance(event, Started)} - {""}


def _spent_runs(journal: Journal, latest: int) -> list[Run]:
    """Less the `latest` runs, and the latest applies, which may yet be undone."""
    applied = (name for name in reversed(journal.applied()) if journal.open(name).state.applied)
    kept = {*journal.runs()[-latest:], *islice(applied, APPLIES_KEPT)}
    return [run for run in journal.open_all() if run.id not in kept and _is_spent(run)]


def _is_spent(run: Run) -> bool:
    """All that it changed has been applied, or it changed nothing."""
    state, verdict = run.state, run.state.verdict
    if verdict is None or state.unfinished:
        # Workers may have finished groups that the journal has not heard of.
        begun = state.replies or _remotes(run)
        return not begun and not any(part.files for part in state.parts.values())
    if state.writing or any(p.written and p.files and p.status == "blocked" for p in verdict.parts):
        return False
    # A branch holds the tree of its time, and a reviewer may have chosen another since.
    branched = (event.commit for event in run.events if isinstance(event, Applied) and event.branch)
    return verdict.with_held in {state.base, state.applied, *branched}


def _commits(run: Run) -> Iterator[str]:
    yield run.state.base
    for event in run.events:
        if isinstance(event, Judged):
            verdict = event.verdict
            yield from (verdict.commit, verdict.with_held, *(step.commit for step in verdict.steps))
            yield from _needed(verdict.parts)
        elif isinstance(event, Worked):
            yield from _needed(event.parts)
        elif isinstance(event, Applied):
            yield event.commit


def _needed(parts: Sequence[Part]) -> Iterator[str]:
    """To gate them again."""
    for part in parts:
        yield from (part.parent, part.commit, part.proof.pruned if part.proof else "")
