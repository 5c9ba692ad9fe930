"""The reader: plain code that gathers what an editor needs, so that one request can be enough."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import anyio

from shippies.config import Config
from shippies.errors import Rejected
from shippies.guards.outcomes import Outcomes
from shippies.rewrite import find_sites
from shippies.scope import matcher
from shippies.secrets import Secrets
from shippies.source import Source
from shippies.store import Store
from shippies.tree import LINK, Tree
from subagents.evidence import Focus, evidence, named_places
from subagents.excerpts import Excerpt, around_sites, clipped
from subagents.guidance import guidance
from subagents.job import Job
from subagents.memory import recall
from subagents.outline import lines_of, outline
from subagents.skills import named, skills_of
from subagents.soul import prompt

CODE_SHOWN = 24_000
LONGEST_REJECTION = 4000
LONGEST_OUTLINE = 3000
MOST_LISTED = 60


@dataclass(frozen=True)
class Brief:
    task: tuple[str, ...]
    """What is the same for every group of the step. It comes first, for prefix caching."""
    conditions: tuple[str, ...]
    """When the task counts as done."""
    guidance: str
    files: tuple[str, ...]
    sites: tuple[str, ...]
    """`path:LINE` of each match that has to go."""
    shown: tuple[Excerpt | str, ...]
    """Code, and outlines of the files that are too long."""
    comment: str
    notes: tuple[str, ...]
    mask: Callable[[str], str]
    evidence: str = ""
    """The tests that must come to pass, and how they fail."""
    profile: str = ""
    focus: Focus = ()
    rejections: tuple[str, ...] = ()

    def after(self, rejection: str) -> "Brief":
        return replace(self, rejections=(*self.rejections, rejection))

    def text(self) -> str:
        """Everything, for an editor that has no system prompt of ours."""
        parts = (self.request(), self.aside(), prompt("boundaries"))
        return self.mask("\n\n".join(filter(None, parts))) + "\n"

    def request(self) -> str:
        parts = [
            *self.task,
            *self.conditions,
            self.guidance,
            f"The group's files: {_listed(self.files)}",
        ]
        parts += [f"Matches: {_listed(self.sites)}"] if self.sites else []
        parts += [part if isinstance(part, str) else part.text() for part in self.shown]
        parts.append(self.evidence)
        return "\n\n".join(filter(None, [*parts, self.feedback(LONGEST_REJECTION)]))

    def feedback(self, limit: int) -> str:
        parts = [f"The reviewer sent this back: {self.comment}"] if self.comment else []
        for number, reason in enumerate(self.rejections, 1):
            told = clipped(reason, limit if number == len(self.rejections) else limit // 10)
            parts.append(f"Attempt {number} was rejected and rolled back:\n{told}")
        return "\n\n".join(parts)

    def aside(self) -> str:
        """Timings and memory, which may change between a run and its resumption."""
        notes = ("Notes from earlier runs:", *self.notes) if self.notes else ()
        return "\n".join(filter(None, (self.profile, *notes)))

    def within(self, size: int) -> "Brief":
        """A brief of about `size` characters at most. The editor can read what is left out."""
        rejections = tuple(clipped(reason, size // 3) for reason in self.rejections)
        brief = replace(self, guidance=clipped(self.guidance, size // 3), rejections=rejections)
        brief = replace(brief, evidence=clipped(self.evidence, size // 3))
        room = size - len(replace(brief, shown=()).request())
        return replace(brief, shown=_fitting(self.shown, room))


async def read(
    job: Job, store: Store, config: Config, secrets: Secrets, failing: Outcomes | None = None
) -> Brief:
    return await anyio.to_thread.run_sync(_brief, job, store, config, secrets, failing or {})


def _brief(job: Job, store: Store, config: Config, secrets: Secrets, failing: Outcomes) -> Brief:
    step, tree = job.step, public(store.tree(job.commit), config)
    texts = texts_of(tree, [path for path in job.files if path in tree])
    left = sites_in(texts, step.where, step.language)
    sites = left or sites_in(texts, step.select, step.language)
    focus = job.focus or (named_places(job, tree, texts) if step.phase else ())
    task = [f"Task: {step.prompt.strip()}"]
    task += [prompt(f"phase-{step.phase}")] if step.phase else []
    task += ["You may change the tests among the group's files."] if step.may_edit_tests else []
    task += [named(skills_of(tree), name).text() for name in step.skills]
    conditions = [f"Leave no match of the ast-grep pattern `{pattern}`." for pattern in step.where]
    conditions += [f"This command must then succeed: {step.check}"] if step.check else []
    return Brief(
        task=tuple(task),
        conditions=tuple(conditions),
        guidance=guidance(tree, job.files),
        files=tuple(path for path in job.files if path in tree),
        sites=tuple(f"{path}:{site.start + 1}" for path in left for site in left[path]),
        shown=_fitting(_shown(texts, sites, focus), CODE_SHOWN),
        comment=job.comment,
        notes=tuple(recall(store, job.files)),
        mask=secrets.mask,
        profile=job.profile,
        evidence=evidence(failing, tree),
        focus=focus,
    )


def public(tree: Tree, config: Config) -> Tree:
    """The tree as a model may see it. Ignored files are in no tree to begin with."""
    return _without(tree, config.private) if config.private else tree


@lru_cache(maxsize=8)
def _without(tree: Tree, private: tuple[str, ...]) -> Tree:
    return tree.after(dict.fromkeys(filter(matcher(private), tree.paths)))


def texts_of(tree: Tree, paths: Sequence[str]) -> dict[str, str]:
    """The text of those files that have any."""
    texts = {}
    for path, data in tree.read_many(p for p in paths if tree.mode(p) != LINK).items():
        try:
            texts[path] = Source.decode(path, data).text
        except Rejected:
            continue
    return texts


def sites_in(
    texts: Mapping[str, str], patterns: Sequence[str], language: str
) -> dict[str, list[range]]:
    """The lines of each match, counted from 0."""
    found: dict[str, list[range]] = {}
    for site in find_sites(Tree.of(texts), list(texts), patterns, language) if patterns else ():
        found.setdefault(site.path, []).append(range(site.line - 1, site.end_line))
    return found


def _shown(
    texts: Mapping[str, str], sites: Mapping[str, list[range]], focus: Focus
) -> Iterator[Excerpt | str]:
    first = {path: list(found) for path, found in sites.items()}
    for path, line in focus:
        if path in texts:
            first.setdefault(path, []).append(range(line - 1, line))
    for path, found in first.items():
        yield from around_sites(path, texts[path], found)
    if sites:
        return
    # Short files first: each one that is shown whole saves a request.
    room = CODE_SHOWN
    others = sorted(texts.keys() - first, key=lambda path: (len(texts[path]), path))
    for path in others[:MOST_LISTED]:
        lines = lines_of(texts[path])
        if len(texts[path]) <= room * 3 // 4:
            room -= len(texts[path])
            yield Excerpt.of(path, lines, range(len(lines)))
        else:
            shown = clipped(outline(path, texts[path]), LONGEST_OUTLINE)
            yield f"{path}, {len(lines)} lines, in outline:\n{shown}"


def _fitting(parts: Iterable[Excerpt | str], room: int) -> tuple[Excerpt | str, ...]:
    kept = []
    for part in parts:
        size = len(part if isinstance(part, str) else part.text())
        if size <= room:
            kept.append(part)
            room -= size
    return tuple(kept)


def _listed(items: Sequence[str]) -> str:
    more = len(items) - MOST_LISTED
    return ", ".join(items[:MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
