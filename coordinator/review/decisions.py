"""A reviewer's decisions, checked and written to the journal. The next gate honours them."""

import os
import posixpath
import signal
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from coordinator.journal import Run
from coordinator.journal.events import Approved, Drafted, Options, SentBack, Skipped, StopAsked
from coordinator.journal.state import State
from coordinator.project import Project
from coordinator.verdict import Verdict
from shippies.errors import Refused, did_you_mean
from shippies.plan.describe import describe
from shippies.plan.types import Task
from shippies.scope import lineage
from subagents.memory import remember

STALE = "The change is no longer the one that was approved. Look at it again."
MOST_NOTES = 5
"""Of one decision's rejections. More would crowd the older notes out of every brief."""


def decide(
    project: Project, run: Run, skipped: Skipped, comments: Mapping[str, str], seen: str = ""
) -> None:
    """Record all of the decisions or none. `seen` is the tree that they were made on.

    `skipped` is all that is left out from now on. The groups of `comments` go back to an editor.
    """
    with run.claimed():
        state = run.state
        if seen:
            _require_tree(state, seen)
        _require_known(state, skipped.groups - state.skipped.groups)
        for group, comment in comments.items():
            _require_editor(state, group, comment)
        if skipped != state.skipped:
            _remember_rejections(project, state, skipped)
            run.emit(skipped)
        for group, comment in comments.items():
            masked = project.workspaces.secrets.mask(comment.strip())
            remember(project.store, f"A reviewer said: {masked}", _folder(state, group))
            # The editor starts afresh, so it needs the earlier comments too.
            run.emit(SentBack(group, f"{state.comments.get(group, '')}\n{masked}".strip()))


def draft(project: Project, run: Run, drafted: Drafted) -> None:
    masked = {g: project.workspaces.secrets.mask(text) for g, text in drafted.comments.items()}
    run.emit(replace(drafted, comments=masked))


def decide_as_drafted(project: Project, run: Run, only: Collection[str], seen: str) -> None:
    """If `only` names any, all else is left out too."""
    state, drafted = run.state, run.state.draft
    others = selection(state, only, ()) if only else Skipped()
    old, new, back = state.skipped, drafted.rejected, drafted.restored
    groups = (old.groups | new.groups) - back.groups | others.groups
    files = (old.files | new.files) - back.files | others.files
    decide(project, run, Skipped(groups, files), drafted.comments, seen)
    run.emit(Drafted())


def approve(run: Run, approved: Approved) -> None:
    with run.claimed():
        _require_tree(run.state, approved.commit)
        run.emit(approved)


def stop(run: Run, group: str = "") -> None:
    """One group, or else the whole run, as Ctrl-C would."""
    process = None if run.state.verdict else run.process
    if process is None or process == os.getpid():
        raise Refused(f"Run {run.id} is not under way.")
    if not group:
        os.kill(process, signal.SIGINT)
    elif group in _edited_groups(run.state) and group in run.state.active:
        run.emit(StopAsked(group))
    else:
        raise Refused(f"No editor is working on {group!r}.")


def options_to_gate_again(state: State, *, sandbox: bool) -> Options:
    return replace(state.options, sandbox=sandbox, leave_stopped=True)


def selection(state: State, only: Collection[str], skip: Collection[str]) -> Skipped:
    """`skip` adds to what is left out already; `only` starts afresh."""
    earlier = _all_but(state, _named(state, only)) if only else state.skipped
    more = _named(state, skip)
    return Skipped(earlier.groups | more.groups, earlier.files | more.files)


def only_by_choice(verdict: Verdict) -> bool:
    """Whether nothing is amiss but for what the reviewer left out."""
    statuses = {part.status for part in verdict.parts}
    chosen = {part.step for part in verdict.parts if part.status == "skipped"}
    return (
        not verdict.findings
        and statuses <= {"done", "idle", "skipped"}
        and all(step.status == "done" or step.id in chosen for step in verdict.steps)
    )


def _named(state: State, names: Iterable[str]) -> Skipped:
    """Each name is a step or a group, or else a changed file or a folder of them."""
    ids = _ids(state)
    changed = {
        path for part in (*state.parts.values(), *state.current_parts) for path in part.files
    }
    groups, files = set(), set()
    for name in names:
        if name in ids:
            groups.add(name)
        elif found := {path for path in changed if posixpath.normpath(name) in lineage(path)}:
            files |= found
        else:
            hint = did_you_mean(name, {*ids, *changed})
            raise Refused(f"The run has no step, group or changed file {name!r}.{hint}")
    moves = [{old, new} for part in state.parts.values() for old, new in part.moves.items()]
    files.update(*[pair for pair in moves if pair & files])
    return Skipped(frozenset(groups), frozenset(files))


def _all_but(state: State, kept: Skipped) -> Skipped:
    parts = [part for step in state.groups for part in state.parts_of(step) if part.files]
    whole = [part for part in parts if {part.id, part.step} & kept.groups]
    partly = [part for part in parts if kept.files.intersection(part.files)]
    files = {path for part in partly if part not in whole for path in part.files} - kept.files
    if shared := files.intersection(path for part in whole for path in part.files):
        raise Refused(
            f"{min(shared)} is changed both by a step that you keep and by one that you keep in "
            "part, and a file is kept for all steps or for none. Name that file too, or no files."
        )
    ids, steps = {part.id for part in whole + partly}, {part.step for part in whole + partly}
    # A step is named whole where it can be, since a replay may give it new groups.
    groups = {part.id if part.step in steps else part.step for part in parts if part.id not in ids}
    return Skipped(frozenset(groups), frozenset(files))


def _ids(state: State) -> set[str]:
    parts = (*state.parts.values(), *state.current_parts)
    return {step.id for step in state.plan.steps} | {part.id for part in parts}


def _edited_groups(state: State) -> set[str]:
    tasks = (step.id for step in state.plan.steps if isinstance(step, Task))
    return {group.id for step in tasks for group in state.groups.get(step, ())}


def _require_tree(state: State, commit: str) -> None:
    if state.verdict is None or state.verdict.commit != commit:
        raise Refused(STALE)


def _require_known(state: State, groups: Iterable[str]) -> None:
    ids = _ids(state)
    for group in groups:
        if group not in ids:
            raise Refused(f"The run has no step or group {group!r}.{did_you_mean(group, ids)}")


def _require_editor(state: State, group: str, comment: str) -> None:
    edited = _edited_groups(state) & state.parts.keys()
    if group not in edited:
        hint = did_you_mean(group, edited)
        raise Refused(f"{group!r} is no finished group of a task, so it has no editor.{hint}")
    if not comment.strip():
        raise Refused(f"Say what the editor of {group} should do differently.")


def _remember_rejections(project: Project, state: State, skipped: Skipped) -> None:
    groups, files = skipped.groups - state.skipped.groups, skipped.files - state.skipped.files
    steps = {step.id: step for step in state.plan.steps}
    notes = []
    for part in state.current_parts:
        if part.status == "done" and {part.id, part.step} & groups:
            notes.append((part.step, "" if part.step in groups else _folder(state, part.id)))
        notes += [(part.step, path) for path in part.files if path in files]
    for step, about in list(dict.fromkeys(notes))[:MOST_NOTES]:
        note = f"A reviewer rejected this change: {describe(steps[step])}"
        remember(project.store, project.workspaces.secrets.mask(note), about)


def _folder(state: State, group: str) -> str:
    files = next((g.files for gs in state.groups.values() for g in gs if g.id == group), ())
    return posixpath.commonpath(files or [""])
