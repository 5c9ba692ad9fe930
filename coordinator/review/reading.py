"""All that there is to read of a run: each group's files, folded by shape, and the findings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from msgspec import Struct

from coordinator.journal.state import State
from coordinator.parts import Part, PartStatus
from coordinator.review.folding import Shape, Site, Span, joined, sites
from coordinator.review.patch import FilePatch, Hunk, patches
from shippies.store import Store
from shippies.tree import File, Finding

CONTEXT = 3


class MarkedHunk(Hunk, frozen=True):
    marks: dict[int, list[Span]] = {}


class FileChange(Struct, frozen=True):
    """What one group did to one file."""

    path: str
    old_path: str
    notes: tuple[str, ...]
    step: str
    group: str
    status: PartStatus
    written: bool
    """By a model or an agent."""
    hunks: tuple[MarkedHunk, ...]


class Place(Struct, frozen=True, array_like=True):
    file: int
    hunk: int
    lines: tuple[int, ...]


class Fold(Struct, frozen=True):
    """The sites of one step that are the same change. With no shape, a file's notes."""

    shape: Shape | None
    places: list[Place]


class Located(Struct, frozen=True):
    finding: Finding
    group: str
    excerpt: MarkedHunk | None


class Reading(Struct, frozen=True):
    files: list[FileChange]
    folds: list[Fold]
    """A model's work first; then in the order of the steps, the rarest shape first."""
    findings: list[Located]


Diffs = dict[tuple[str, str], dict[str, FilePatch]]


def reading(store: Store, state: State) -> Reading:
    parts = state.current_parts
    pairs = list({(part.parent, part.commit) for part in parts if part.files})
    listed = ({patch.path: patch for patch in own} for own in patches(store, pairs))
    diffs: Diffs = dict(zip(pairs, listed, strict=True))
    files: list[FileChange] = []
    places: dict[tuple[object, ...], Fold] = {}
    for part, patch, status in _patches(state, parts, diffs):
        found = [list(sites(hunk.lines)) for hunk in patch.hunks]
        # A held-back site, or one in another language, is not the same change.
        kind = part.step, status, PurePosixPath(patch.path).suffix
        if patch.notes and (not patch.hunks or patch.notes not in (("new",), ("deleted",))):
            fold = places.setdefault((*kind, patch.notes), Fold(None, []))
            fold.places.append(Place(len(files), -1, ()))
        for number, own in enumerate(found):
            # A model's hunk is one thought, and is read whole.
            for site in [joined(own)] if part.written else own:
                fold = places.setdefault((*kind, site.shape), Fold(site.shape, []))
                fold.places.append(Place(len(files), number, site.lines))
        hunks = tuple(map(_marked, patch.hunks, found))
        names = patch.path, patch.old_path
        files.append(
            FileChange(*names, patch.notes, part.step, part.id, status, part.written, hunks)
        )
    order = {step.id: number for number, step in enumerate(state.plan.steps)}

    def rank(fold: Fold) -> tuple[bool, int, int]:
        file = files[fold.places[0].file]
        return not file.written, order[file.step], len(fold.places)

    return Reading(files, sorted(places.values(), key=rank), _findings(store, state, files))


def _patches(
    state: State, parts: Sequence[Part], diffs: Diffs
) -> Iterator[tuple[Part, FilePatch, PartStatus]]:
    """A file that the reviewer left out stays in sight, so that it can be taken back in."""
    for part in parts:
        worked = state.parts.get(part.id, part)
        left_out = state.skipped.files.intersection(worked.files)
        by_path = diffs.get((part.parent, part.commit), {})
        for path in sorted({*part.files, *left_out} & by_path.keys()):
            yield part, by_path[path], "skipped" if path in left_out else part.status


def _marked(hunk: Hunk, found: Sequence[Site]) -> MarkedHunk:
    return MarkedHunk(hunk.old, hunk.new, hunk.heading, hunk.lines, joined(found).marks)


def _findings(store: Store, state: State, files: Sequence[FileChange]) -> list[Located]:
    """A group's findings speak of its own tree, and the gate's of the delivered one."""
    sources = {finding: part for part in state.current_parts for finding in part.findings}
    trees = {finding: part.commit for finding, part in sources.items()}
    if state.verdict:
        trees = {f: trees.get(f, state.verdict.commit) for f in state.verdict.findings}
    texts = {
        commit: store.tree(commit).files(f.file for f in trees if f.file and trees[f] == commit)
        for commit in set(trees.values()) - {""}
    }
    by_path = defaultdict(list)
    for file in sorted(files, key=lambda file: not file.written):
        by_path[file.path].append(file)
    located = []
    for finding, commit in trees.items():
        path, part = finding.file or "", sources.get(finding)
        own = [f for f in by_path[path] if (f.group == part.id if part else f.status == "done")]
        group = part.id if part else own[0].group if own else ""
        located.append(_located(finding, group, own, texts.get(commit, {}).get(path)))
    return located


def _located(finding: Finding, group: str, changes: list[FileChange], file: File | None) -> Located:
    """In the hunk that holds its line, or else among the unchanged lines around it."""
    lines = file.data.decode(errors="replace").removesuffix("\n").split("\n") if file else []
    if not finding.line or finding.line > len(lines):
        return Located(finding, group, None)
    for change in changes:
        for hunk in change.hunks:
            after = dict(enumerate((text[1:] for text in hunk.lines if text[0] in " +"), hunk.new))
            # A later step may have moved the line, so the number alone is not enough.
            if after.get(finding.line) == lines[finding.line - 1]:
                return Located(finding, change.group, hunk)
    start = max(1, finding.line - CONTEXT)
    around = tuple(f" {line}" for line in lines[start - 1 : finding.line + CONTEXT])
    return Located(finding, group, MarkedHunk(start, start, "", around))
