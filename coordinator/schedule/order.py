"""Which earlier steps a step waits for: those that it needs, and those whose files can overlap."""

from collections.abc import Iterable, Sequence

from shippies.plan.types import Create, Delete, Edit, Rewrite, Step, Task
from shippies.scope import directory, lineage, root_of, spellings
from shippies.tree import LINK, Tree


class _Claims:
    """The steps that may write under each path."""

    def __init__(self) -> None:
        self._steps: dict[str, set[str]] = {}
        self._below: dict[str, set[str]] = {}

    def add(self, step: str, roots: Iterable[str], *, after_all: bool = False) -> None:
        """With `after_all` the step comes after those with the same claim, and stands for them."""
        for root in roots:
            self._steps[root] = {step} if after_all else self._steps.get(root, set()) | {step}
            for folder in lineage(root):
                self._below.setdefault(folder, set()).add(root)

    def on(self, roots: Iterable[str]) -> set[str]:
        near = {path for root in roots for path in (*lineage(root), *self._below.get(root, ()))}
        return {step for path in near for step in self._steps.get(path, ())}


def roots(step: Step, base: Tree) -> list[str]:
    """Paths under which lies everything that the step reads or changes."""
    if isinstance(step, Edit | Create | Delete):
        return ["." if LINK in map(base.mode, lineage(p)) else p for p in spellings(step.file)]
    if isinstance(step, Rewrite | Task):
        return [root_of(path) for typed in step.paths for path in spellings(typed)]
    return ["."]


def waits(steps: Sequence[Step], base: Tree) -> dict[str, tuple[str, ...]]:
    changes, new_code, new_tests = _Claims(), _Claims(), _Claims()
    homes = _test_homes(steps, base)
    at_once: list[str] = []  # The mechanical steps that wait for no task.
    found: dict[str, tuple[str, ...]] = {}
    place = {step.id: n for n, step in enumerate(steps)}
    slow: set[str] = set()
    for step in steps:
        own = roots(step, base)
        unborn = [root for root in own if root not in base]
        earlier = {*step.needs, *changes.on(own), *new_code.on(unborn)}
        if not isinstance(step, Task) or step.may_edit_tests:
            earlier |= new_tests.on(unborn)
        if isinstance(step, Task):
            # They take no time, and an editor should see the code as the plan has left it.
            earlier.update(at_once)
            new_code.add(step.id, [directory(root) for root in own if root in base])
            new_tests.add(step.id, homes)
        if isinstance(step, Task) or earlier & slow:
            slow.add(step.id)
        else:
            at_once.append(step.id)
        changes.add(step.id, own, after_all=not isinstance(step, Task))
        found[step.id] = tuple(sorted(earlier, key=place.__getitem__))
    return found


def _test_homes(steps: Sequence[Step], base: Tree) -> list[str]:
    if not any(isinstance(step, Task) for step in steps):
        return []

    from shippies.guards.protected import test_homes

    return test_homes(base)


def follows_by_directory(step: Step, earlier: Step) -> bool:
    """Whether each group of `step` need wait only for the same directory of `earlier`."""
    return (
        isinstance(step, Task)
        and isinstance(earlier, Task)
        and step.split == earlier.split == "directory"
        and earlier.id not in step.needs
        and not step.may_edit_tests
    )
