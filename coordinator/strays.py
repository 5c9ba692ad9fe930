"""Entries of `paths` that name nothing, as a misspelt one does."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from coordinator.parts import StepStatus
from shippies.errors import did_you_mean
from shippies.plan.types import Step
from shippies.scope import GLOB, folders_of
from shippies.tree import Finding, Tree


def stray_paths(
    steps: Sequence[Step], statuses: Mapping[str, StepStatus], base: Tree, made: Iterable[str]
) -> Iterator[Finding]:
    """Those that are near a real path, or whose step failed. `made` is what the plan wrote."""
    named = [
        (step.id, path)
        for step in steps
        for path in getattr(step, "paths", ())
        if path != "." and not step.optional and not GLOB.search(path)
    ]
    files = {*base.paths, *made} if named else set()
    known = files | folders_of(files)
    for step, path in named:
        if path not in known and (
            (hint := did_you_mean(path, known)) or statuses[step] == "failed"
        ):
            yield Finding("stray-path", f"{step}: {path!r} in its `paths` holds no file.{hint}")
