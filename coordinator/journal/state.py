"""A run's state: its events, folded. The terminal, the report and `resume` all read this."""

from collections import defaultdict
from dataclasses import dataclass, field

from coordinator.journal import events as e
from coordinator.parts import Group, Part
from coordinator.verdict import Verdict
from shippies.gate.news import Tested
from shippies.plan.types import Plan, Rewrite
from subagents.job import Acted, Measured, Replied, RuleLearnt, Usage


@dataclass
class State:
    plan: Plan
    base: str
    created: float
    options: e.Options = field(default_factory=e.Options)
    isolation: str = ""
    waits: dict[str, tuple[str, ...]] = field(default_factory=dict)
    groups: dict[str, tuple[Group, ...]] = field(default_factory=dict)
    """By step."""
    parts: dict[str, Part] = field(default_factory=dict)
    """By group, as worked. The verdict says what the gate made of them."""
    active: dict[str, str] = field(default_factory=dict)
    """The groups under way, and what each last did."""
    testing: dict[int, Tested] = field(default_factory=dict)
    suite_runs: int = 0
    replies: list[Replied] = field(default_factory=list)
    usage: dict[str, Usage] = field(default_factory=lambda: defaultdict(Usage))
    rules: dict[str, Rewrite] = field(default_factory=dict)
    merged: dict[str, Measured] = field(default_factory=dict)
    """By step: the latest measurement of its changes together."""
    skipped: e.Skipped = field(default_factory=e.Skipped)
    approved: e.Approved = field(default_factory=e.Approved)
    draft: e.Drafted = field(default_factory=e.Drafted)
    comments: dict[str, str] = field(default_factory=dict)
    stops: set[str] = field(default_factory=set)
    verdict: Verdict | None = None
    applied: str = ""
    """The commit that is applied to the working tree."""
    writing: bool = False
    """An `apply` or `undo` has not recorded its end, so `applied` is in doubt."""
    branches: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=lambda: {"edit": 0, "gate": 0})
    _clock: float = 0

    def add(self, event: e.Event, time: float) -> None:
        if not isinstance(event, e.Started | e.Decision) and self._clock:
            phase = "gate" if isinstance(event, Tested | e.Judged) else "edit"
            self.seconds[phase] += time - self._clock
        if not isinstance(event, e.Decision):
            self._clock = time
        match event:
            case e.Started():
                self.options, self.isolation, self.waits = (
                    event.options,
                    event.isolation,
                    event.waits,
                )
                self.verdict, self.active, self.testing, self.stops = None, {}, {}, set()
            case e.Isolated():
                self.isolation = event.isolation
            case e.Expanded():
                self.groups[event.step] = event.groups
            case e.Began():
                self.active[event.group] = "starting"
            case Acted() if event.group in self.active:
                self.active[event.group] = f"{event.role}: {event.summary}"
            case Replied():
                self.replies.append(event)
                self.usage[event.group] += event.usage
            case RuleLearnt():
                self.rules[event.step] = event.rule
            case Measured() if event.commit:
                self.merged[event.group] = event
            case e.Worked():
                for part in event.parts:
                    self.parts[part.id] = part
                    self.active.pop(part.id, None)
                    self.active.pop(part.step, None)
            case Tested() if event.finished:
                self.testing.pop(event.number, None)
                self.suite_runs += event.whole
            case Tested():
                self.testing[event.number] = event
            case e.Judged():
                self.verdict, self.active, self.testing = event.verdict, {}, {}
            case e.Skipped():
                self.skipped, self.verdict = event, None
            case e.Approved():
                self.approved = event
            case e.Drafted():
                self.draft = event
            case e.SentBack():
                self.comments[event.group], self.verdict = event.comment, None
            case e.StopAsked():
                self.stops.add(event.group)
            case e.Applied() if event.branch:
                self.branches.append(event.branch)
            case e.Applied():
                self.applied, self.writing = event.commit, event.writing
            case e.Undone():
                self.applied, self.writing = "", False

    def parts_of(self, step: str) -> list[Part]:
        return [self.parts[g.id] for g in self.groups.get(step, ()) if g.id in self.parts]

    @property
    def current_parts(self) -> list[Part]:
        """Every part: as the gate left it, or as it was worked where there is no verdict."""
        if self.verdict and not self.verdict.error:
            return list(self.verdict.parts)
        return [part for step in self.plan.steps for part in self.parts_of(step.id)]

    @property
    def is_applied(self) -> bool:
        return bool(self.applied) and not self.writing

    @property
    def total_usage(self) -> Usage:
        return sum(self.usage.values(), Usage())

    @property
    def unfinished(self) -> bool:
        """Whether `resume` has anything to do."""
        if self.verdict is None or self.verdict.error:
            return True
        return any(part.status == "stopped" for part in self.verdict.parts)
