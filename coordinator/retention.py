"""Prune stored runs. Work that is neither applied nor dismissed is never dropped."""

import fcntl
from collections.abc import Iterator, Sequence

from coordinator.journal import Run
from coordinator.journal.events import Applied, Judged, Worked
from coordinator.parts import Part
from coordinator.project import Project
from shippies.errors import Refused
from shippies.workspace.slot import remove


def clean(project: Project, dismissed: Sequence[str]) -> list[str]:
    """Drop the named runs, or else those that are spent. Returns their ids."""
    journal, store = project.journal, project.store
    try:
        with store.lock("pruning", fcntl.LOCK_EX | fcntl.LOCK_NB):
            if dismissed:
                dropped = [journal.open(name) for name in dict.fromkeys(dismissed)]
            else:
                dropped = list(filter(_spent, map(journal.open, journal.runs()[:-1])))
            for run in dropped:
                journal.forget(run)
            remove(store.folder / "workspaces")
            store.keep_only(c for name in journal.runs() for c in _commits(journal.open(name)) if c)
    except BlockingIOError:
        raise Refused("A run is under way in this checkout. Clean when it has ended.") from None
    return [run.id for run in dropped]


def _spent(run: Run) -> bool:
    """All that it changed has been applied, or it changed nothing."""
    state, verdict = run.state, run.state.verdict
    if verdict is None or state.unfinished:
        return not state.replies and not any(part.files for part in state.parts.values())
    # A branch holds the tree of its time, and a reviewer may have chosen another since.
    events = (event for _, _, event in run.journal.read(run.id))
    branched = (event.commit for event in events if isinstance(event, Applied) and event.branch)
    return verdict.with_held in {state.base, state.applied, *branched}


def _commits(run: Run) -> Iterator[str]:
    yield run.state.base
    for _, _, event in run.journal.read(run.id):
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
