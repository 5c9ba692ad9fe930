"""What a group is asked to do, and whether that has been done before."""

import hashlib
from collections.abc import Sequence

from msgspec.structs import replace

from coordinator.encoding import to_json
from coordinator.journal import Journal
from coordinator.journal.state import State
from coordinator.parts import Group, Part
from coordinator.project import Project
from shippies.plan.types import Optimize, Task
from shippies.scope import directory, lineage
from shippies.store import Store
from subagents.job import Job


def upstream_of(group: Group, state: State) -> list[Part]:
    """What earlier tasks did in the group's directory."""
    return [part for part in _awaited(group, state) if part.step != group.step]


def job_of(group: Group, step: Task, commit: str, state: State, project: Project) -> Job:
    """`commit` holds the work of the group's ancestors."""
    files, tests = group.files, group.tests
    if upstream := upstream_of(group, state):
        from coordinator.schedule.grouping import handed_out

        paths = sorted({*files, *_touched(group, upstream, project.store, state.base)})
        files = tuple(handed_out(step, project.store.tree(commit), paths, project.config.private))
    if step.phase == "code":
        tests = tuple(t for need in step.needs for p in state.parts_of(need) for t in p.red)
    examples = tuple((p.parent, p.commit) for p in _awaited(group, state) if p.step == step.id)
    comment = state.comments.get(group.id, "")
    return Job(group.id, step, commit, files, examples, comment, tests, group.focus)


def key_of(job: Job, state: State, store: Store) -> str:
    paths = [*job.files, *(test.partition("::")[0] for test in job.tests)]
    files = store.tree(job.commit).files(paths)
    facts = (replace(job.step, id="", needs=()), state.plan.format, job.comment, files)
    # A proof rests on the benchmark and all that it runs, not on the group's files alone.
    measured = job.commit.encode() if isinstance(job.step, Optimize) else b""
    return hashlib.sha256(to_json(facts).encode() + measured).hexdigest()


def accepted(journal: Journal) -> dict[str, Part]:
    """By key, the changes that earlier runs accepted, unless they were later turned down."""
    latest: dict[str, Part] = {}
    keys: dict[tuple[str, str], str] = {}
    for run, part in journal.parts():
        if part.written and part.status != "blocked":
            # A group's key changes within a run when it is sent back, or kept only in part.
            if (earlier := keys.get((run, part.id), part.key)) != part.key:
                latest.pop(earlier, None)
            keys[run, part.id] = part.key
            if part.status != "stopped":
                latest[part.key] = part
    return {key: part for key, part in latest.items() if part.status == "done" and part.finished}


def _awaited(group: Group, state: State) -> list[Part]:
    return [state.parts[other] for other in group.after if state.parts[other].status == "done"]


def _touched(group: Group, upstream: Sequence[Part], store: Store, base: str) -> set[str]:
    before = store.tree(base)
    return {
        path
        for part in upstream
        for path in part.files
        if directory(path) == group.name or (group.name in lineage(path) and path not in before)
    }
