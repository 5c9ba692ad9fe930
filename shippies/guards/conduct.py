"""Every guard that rejects a change without running anything."""

from collections.abc import Collection, Iterator

from shippies.guards.data import changed_test_data
from shippies.guards.diff import Diff
from shippies.guards.doctests import changed_doctests
from shippies.guards.hollow import hollow_tests
from shippies.guards.protected import is_test
from shippies.guards.red import more_than_tests
from shippies.guards.scope import trespasses
from shippies.guards.steering import scripts, steering
from shippies.plan.types import Task, Tests
from shippies.syntax import broken


def misconduct(diff: Diff, files: Collection[str], step: Task, tests: Tests) -> Iterator[str]:
    """What the group that holds `files` may not do, most telling first."""
    migrated = files if step.may_edit_tests else ()
    test_files = [path for path in migrated if is_test(path, diff.before)]
    yield from steering(diff.without(test_files), tests.command)
    yield from trespasses(diff, files)
    yield from changed_test_data(diff.without([*migrated, *step.paths]))
    # A check may well run the very script that its task was given by name.
    for path in sorted(scripts([step.check]) & set(diff.edits) - set(step.paths)):
        if path in diff.before and not (step.where and path in files):
            yield f"{path}: the task's check runs this, so it cannot be changed."
    yield from filter(None, [broken(diff.before, diff.edits)])
    yield from changed_doctests(diff.without(migrated), tests.command)
    yield from hollow_tests(diff, ahead=step.phase == "test")
    if step.phase == "test":
        yield from more_than_tests(diff)
