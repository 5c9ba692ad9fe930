"""The verdict of a run: plain code over what was assembled and what the gate saw."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from coordinator.parts import Part, StepStatus
from shippies.tree import Finding

Status = Literal["SUCCESS", "REVIEW", "ERROR"]
EXIT_CODES: dict[Status, int] = {"SUCCESS": 0, "REVIEW": 1, "ERROR": 3}


class StepVerdict(Struct, frozen=True):
    id: str
    status: StepStatus
    files: tuple[str, ...] = ()
    reason: str = ""
    commit: str = ""
    """The delivered tree up to and with this step."""


class Counts(Struct, frozen=True):
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    per_test: bool = True
    """False where the test command was judged by its exit code alone."""


class Verdict(Struct, frozen=True):
    status: Status
    commit: str
    """The delivered tree. It is the base where nothing is delivered."""
    with_held: str
    """The tree with the held-back work too, which has not passed the gate."""
    steps: tuple[StepVerdict, ...] = ()
    parts: tuple[Part, ...] = ()
    findings: tuple[Finding, ...] = ()
    tests: Counts = Counts()
    error: str = ""


def status_of(steps: Sequence[StepVerdict], findings: Sequence[Finding]) -> Status:
    return "REVIEW" if findings or any(step.status != "done" for step in steps) else "SUCCESS"


def reason_of(status: StepStatus, parts: Sequence[Part]) -> str:
    """Why a step is not done: each cause once, after the groups that share it."""
    if status == "done":
        return ""
    if not parts:
        return "it found no file to hand out (tests are handed out only with may_edit_tests)"
    causes: dict[str, list[str]] = {}
    for part in parts:
        # An idle group has a reason where an optimization was tried, and not proved.
        if not part.finished or (part.reason and status == "failed"):
            causes.setdefault(part.reason, []).append(part.name)
    lines = [f"{_some(names)}: {why}" if any(names) else why for why, names in causes.items()]
    return "\n".join(lines) or "it found nothing to change"


def _some(names: Sequence[str]) -> str:
    return (
        ", ".join(names) if len(names) <= 5 else f"{', '.join(names[:4])} and {len(names) - 4} more"
    )
