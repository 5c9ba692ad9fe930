"""The seam between the coordinator and one group's work: plain data in, plain data out."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from shippies.measure.proof import Measurement, Proof
from shippies.plan.types import Optimize, Rewrite, Task
from shippies.tree import Finding


class Job(Struct, frozen=True):
    group: str
    step: Task | Optimize
    commit: str
    """The tree that the group sees: the base plus its ancestors' changes."""
    files: tuple[str, ...]
    examples: tuple[tuple[str, str], ...] = ()
    """Commits before and after the step's first groups, from which a rule may be learnt."""
    comment: str = ""
    """What the reviewer said when sending the group back."""
    tests: tuple[str, ...] = ()
    """Tests that fail at `commit`, and must come to pass."""
    focus: tuple[tuple[str, int], ...] = ()
    """The files and lines to look at first, the likeliest first."""
    profile: str = ""
    """Where the time goes, for an `optimize` step."""


class GroupResult(Struct, frozen=True):
    status: Literal["done", "idle", "failed", "stopped"]
    """`idle`: the editor saw nothing to change. `stopped`: the budget ran out."""
    commit: str = ""
    """The job's commit with the change made. For a failed group, its best attempt, if any."""
    reason: str = ""
    """Why it failed or, for a group that is done in part, what is left."""
    findings: tuple[Finding, ...] = ()
    failing: tuple[str, ...] = ()
    """The tests that failed, if nothing else was wrong: the attempt may be green with others."""
    red: tuple[str, ...] = ()
    """The failing tests that a `test` phase added."""
    proof: Proof | None = None


class Usage(Struct, frozen=True):
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.requests + other.requests,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cost + other.cost,
        )


Subagent = Literal["reader", "editor", "validator"]


class Acted(Struct, frozen=True, tag=True):
    """Something that a sub-agent did, for people to read."""

    group: str
    attempt: int
    role: Subagent
    summary: str
    detail: str = ""


class Replied(Struct, frozen=True, tag=True):
    """A paid call. A resumed run is given these back, so that it pays for none twice."""

    group: str
    attempt: int
    tier: str
    model: str
    usage: Usage
    key: str
    """A digest of the request."""
    reply: str
    """The reply, as JSON."""


class RuleLearnt(Struct, frozen=True, tag=True):
    step: str
    rule: Rewrite


class Measured(Struct, frozen=True, tag=True):
    group: str
    """A group, or a step whose merged changes were measured together."""
    attempt: int
    measurement: Measurement
    commit: str = ""
    """For a step: the tree that holds those changes."""


CrewEvent = Acted | Replied | RuleLearnt | Measured
Emit = Callable[[CrewEvent], None]
