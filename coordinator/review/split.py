"""Deliver a run as one gated branch for each owner in CODEOWNERS."""

import re
from collections.abc import Callable, Sequence

from coordinator.deliver import Approval, Delivery, HeadGate, approved, step_commits, total
from coordinator.journal import Run
from coordinator.journal.events import Applied
from coordinator.project import Project
from coordinator.review.stacking import Layer, Owners, stack
from shippies.delivery.branch import Commit, Head
from shippies.errors import Refused
from shippies.owners import owner_finder


async def apply_by_owner(project: Project, run: Run, approval: Approval, prefix: str) -> Delivery:
    if approval.include_held:
        raise Refused("Every branch of a split is gated, so it cannot hold the held-back work.")
    with run.claimed():
        commit = approved(run, approval)
        if commit == run.state.base:
            return Delivery(run.id)
        prefix = prefix or f"shippies/{run.id}"
        head = Head(project.store, run.state.base)
        head.check_name(prefix)
        owner_of = owner_finder(head.base)
        gate = HeadGate(project, run, head)
        commits = await gate.admit(step_commits(project, run))
        if not commits:
            raise Refused("The change touches only files that git does not track.")
        files = sorted(total(commits))
        known = {frozenset(map(owner_of, files)): True}

        async def green(owners: Owners) -> bool:
            if owners not in known:
                known[owners] = not await gate.objection(_share(commits, owners, owner_of))
            return known[owners]

        layers = await stack(sorted(set(map(owner_of, files))), green)
        names = _names(prefix, layers)
        for name in names:
            head.check_name(name)
        made: dict[Owners, str] = {}
        tips: dict[str, str] = {}
        stacked: dict[str, str] = {}
        for name, layer in zip(names, layers, strict=True):
            below = made.get(layer.below, "")
            tips[name] = head.commit(_share(commits, layer.owners, owner_of), tips.get(below, ""))
            made[layer.below | layer.owners] = name
            stacked |= {name: below} if below else {}
        head.publish(tips)
        for name in names:
            run.emit(Applied(commit, name))
    return Delivery(run.id, tuple(files), tuple(names), stacked)


def _share(
    commits: Sequence[Commit], owners: Owners, owner_of: Callable[[str], str]
) -> list[Commit]:
    shares = (
        Commit(
            c.message, {path: file for path, file in c.edits.items() if owner_of(path) in owners}
        )
        for c in commits
    )
    return [share for share in shares if share.edits]


def _names(prefix: str, layers: Sequence[Layer]) -> list[str]:
    names: list[str] = []
    for layer in layers:
        words = ("-".join(re.findall(r"\w+", owner.lower())) for owner in sorted(layer.owners))
        name = f"{prefix}/{'+'.join(words)[:80]}"
        names.append(f"{name}.{len(names)}" if name in names else name)
    return names
