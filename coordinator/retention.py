"""Prune stored runs. Work that is neither applied nor dismissed is never dropped."""

import fcntl
from collections.abc import Iterator, Sequence

from coordinator.journal import Run
from coordinator.journal.events import Applied, Judged, Worked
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
    taken = {state.base, state.applied, *([verdict.commit] if state.branches else [])}
    return verdict.with_held in taken


def _commits(run: Run) -> Iterator[str]:
    yield run.state.base
    for _, _, event in run.journal.read(run.id):
        if isinstance(event, Judged):
            verdict = event.verdict
            yield from (verdict.commit, verdict.with_held, *(step.commit for step in verdict.steps))
            yield from (commit for part in verdict.parts for commit in (part.parent, part.commit))
        elif isinstance(event, Worked):
            yield from (commit for part in event.parts for commit in (part.parent, part.commit))
        elif isinstance(event, Applied):
            yield event.commit
