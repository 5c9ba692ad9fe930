"""What one worker keeps for one run, and how it carries out an order: as a local run would."""

from collections.abc import Callable, Sequence
from dataclasses import replace as with_fields
from pathlib import Path

import anyio
from msgspec.structs import asdict, replace

from coordinator.temporal.log import Allowance, Done, Learn, Order, Terms, Test
from shippies.config import Limits, load_config
from shippies.plan.types import Plan
from shippies.store import Store
from shippies.suite import Progress, Suite
from shippies.workspace import Workspaces
from subagents.group import open_crew, run_group
from subagents.job import Emit, GroupResult, Replied
from subagents.model import OverBudget
from subagents.trials import Trials


class Workshop:
    def __init__(self, root: Path, terms: Terms, slots: anyio.Semaphore, *, sandbox: bool) -> None:
        own = load_config(root)
        config = replace(
            own,
            private=(*own.private, *terms.private),
            review=terms.review,
            limits=replace(own.limits, turns=terms.turns),
        )
        self.workspaces = Workspaces(Store(root), config, sandbox=sandbox or terms.sandbox)
        self._slots = slots
        self._suite = Suite(terms.tests, self.workspaces)
        self._trials = Trials(self._suite, self.workspaces.store)

    async def carry_out(
        self,
        order: Order,
        replies: Sequence[Replied],
        emit: Emit,
        progress: Callable[[Progress], None],
    ) -> Done:
        """`replies` are what an earlier attempt at this order paid for."""
        work, workspaces = order.work, self.workspaces
        done = Done(isolation=workspaces.isolation)
        if isinstance(work, Test):
            return replace(done, parts=await self._suite.run_share(work.share, progress))
        job, config = work.job, workspaces.config
        plan = Plan(tests=order.terms.tests, format=order.terms.format, steps=(job.step,))
        config = replace(config, limits=_within(config.limits, order.allowance))
        paid = [*order.replies, *replies]
        async with open_crew(
            plan, config, workspaces, self._suite, emit, paid, self._slots
        ) as crew:
            if not isinstance(work, Learn):
                crew = with_fields(crew, trials=self._trials, rules={job.step.id: work.rule})
                return replace(done, result=await run_group(job, crew))
            try:
                return replace(done, rule=await crew.rule(job))
            except OverBudget as error:
                return replace(done, result=GroupResult("stopped", reason=str(error)))


def _within(own: Limits, allowance: Allowance) -> Limits:
    """No run raises the caps that a worker's owner has set."""
    given = {name: cap for name, cap in asdict(allowance).items() if cap is not None}
    lower = {n: cap for n, cap in given.items() if getattr(own, n) is None or cap < getattr(own, n)}
    return replace(own, **lower)
