"""What a step was meant to reach and did not: a misspelt path, or an oversized file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from coordinator.parts import StepStatus
from shippies.errors import did_you_mean
from shippies.languages import is_code, known_language, suffixes
from shippies.plan.types import Move, Rename, Rewrite, Signature, Step, Task
from shippies.scope import GLOB, covers, folders_of, spellings
from shippies.tree import TOO_LARGE, Finding, Tree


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
        if known.isdisjoint(spellings(path)) and (
            (hint := did_you_mean(path, known)) or statuses[step] == "failed"
        ):
            yield Finding("stray-path", f"{step}: {path!r} in its `paths` holds no file.{hint}")


def oversized_files(steps: Sequence[Step], base: Tree) -> Iterator[Finding]:
    for path in filter(base.is_oversized, base.paths):
        if step := next((step for step in steps if _would_search(step, path)), None):
            way_out = "Change it by hand, or `exclude` it where the step allows"
            yield Finding("oversized-file", f"{step.id}: this file {TOO_LARGE}. {way_out}.", path)


def _would_search(step: Step, path: str) -> bool:
    if isinstance(step, Rewrite | Task):
        is_source = path.endswith(suffixes(known_language(step.language)))
        return is_source and covers(step.paths, step.exclude)(path)
    return isinstance(step, Rename | Move | Signature) and is_code(path)
