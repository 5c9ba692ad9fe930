"""What the groups of one run share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import anyio

from shippies.config import Config
from shippies.measure.timing import Timer
from shippies.plan.types import Plan, Rewrite
from shippies.suite import Suite
from shippies.workspace import Workspaces
from subagents.induction import learn
from subagents.job import Acted, Emit, Job, Replied, RuleLearnt, Subagent
from subagents.model import Models, open_models
from subagents.trials import Trials

if TYPE_CHECKING:
    from subagents.optimize.study import Surveyor

LONGEST_DETAIL = 20_000


@dataclass(frozen=True)
class Crew:
    plan: Plan
    config: Config
    workspaces: Workspaces
    models: Models
    trials: Trials
    emit: Emit
    rules: dict[str, Rewrite | None] = field(default_factory=dict)
    _learning: dict[str, anyio.Lock] = field(default_factory=lambda: defaultdict(anyio.Lock))

    @cached_property
    def surveyor(self) -> Surveyor:
        from subagents.optimize.study import Surveyor

        return Surveyor(Timer(self.workspaces, self.plan.tests))

    def say(self, group: str, attempt: int, role: Subagent, summary: str, detail: str = "") -> None:
        mask = self.workspaces.secrets.mask
        line = mask(summary).partition("\n")[0]
        self.emit(Acted(group, attempt, role, line, mask(detail)[:LONGEST_DETAIL]))

    async def rule(self, job: Job) -> Rewrite | None:
        """The rewrite that does what the step's first groups did. It is learnt once a step."""
        step = job.step.id
        async with self._learning[step]:
            if step not in self.rules:
                self.rules[step] = rule = await learn(job, self.workspaces.store, self.models)
                if rule:
                    self.emit(RuleLearnt(step, rule))
        return self.rules[step]


@asynccontextmanager
async def open_crew(
    plan: Plan,
    config: Config,
    workspaces: Workspaces,
    suite: Suite,
    emit: Emit,
    replies: Sequence[Replied],
    slots: anyio.Semaphore | None = None,
) -> AsyncIterator[Crew]:
    """`replies` are the calls that this run has paid for so far.

    Crews that share `slots` share the limit on requests under way.
    """
    async with open_models(config, emit, replies, workspaces.secrets.mask, slots) as models:
        yield Crew(plan, config, workspaces, models, Trials(suite, workspaces.store), emit)
