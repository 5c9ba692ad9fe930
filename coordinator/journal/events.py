"""Everything that can happen in a run. These are stored, so a change must still read old ones."""

from msgspec import Struct

from coordinator.parts import Group, Part
from coordinator.verdict import Verdict
from shippies.gate.news import Tested
from shippies.plan.types import Plan
from subagents.job import CrewEvent


class Options(Struct, frozen=True):
    jobs: int = 16
    fresh: bool = False
    sample: int | None = None
    sandbox: bool = True
    max_tokens: int | None = None
    max_cost: float | None = None
    leave_stopped: bool = False
    """Gating a reviewer's decisions again is no reason to pay for the groups that were stopped."""
    temporal: str = ""
    remote: str = ""
    push_all: bool = False


class Created(Struct, frozen=True, tag=True):
    plan: Plan
    base: str


class Started(Struct, frozen=True, tag=True):
    """Work begins, or goes on after an interruption or a reviewer's decision."""

    options: Options
    isolation: str
    waits: dict[str, tuple[str, ...]]
    """The earlier steps that each step waits for."""


class Isolated(Struct, frozen=True, tag=True):
    """A worker had weaker isolation than any so far."""

    isolation: str


class Expanded(Struct, frozen=True, tag=True):
    step: str
    groups: tuple[Group, ...]


class Began(Struct, frozen=True, tag=True):
    group: str


class Worked(Struct, frozen=True, tag=True):
    parts: tuple[Part, ...]


class Judged(Struct, frozen=True, tag=True):
    verdict: Verdict


class Skipped(Struct, frozen=True, tag=True):
    """All that the reviewer now leaves out."""

    groups: frozenset[str] = frozenset()
    """Ids of groups, or of whole steps."""
    files: frozenset[str] = frozenset()


class Approved(Struct, frozen=True, tag=True):
    """All that the reviewer has now read and accepted of one exact tree."""

    commit: str = ""
    groups: frozenset[str] = frozenset()
    files: frozenset[str] = frozenset()


class Drafted(Struct, frozen=True, tag=True):
    """All that the reviewer has decided on the page since the last gate."""

    rejected: Skipped = Skipped()
    restored: Skipped = Skipped()
    comments: dict[str, str] = {}


class SentBack(Struct, frozen=True, tag=True):
    group: str
    comment: str


class StopAsked(Struct, frozen=True, tag=True):
    group: str


class Applied(Struct, frozen=True, tag=True):
    commit: str
    branch: str = ""
    """Empty for the working tree."""
    writing: bool = False
    """The working tree is about to be written. Until the next event it may or may not hold this."""


class Undone(Struct, frozen=True, tag=True):
    pass


Progress = Created | Started | Isolated | Expanded | Began | Worked | Tested | Judged
Decision = Skipped | Approved | Drafted | SentBack | StopAsked | Applied | Undone
Event = Progress | Decision | CrewEvent
