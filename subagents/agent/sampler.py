"""Single requests for a piece of code, each from a fresh start, as a weak model needs them."""

from collections.abc import Callable
from dataclasses import dataclass

from shippies.plan.types import Task
from subagents.agent.desk import Desk, Objection
from subagents.excerpts import clipped
from subagents.model import Call, Models
from subagents.reader import Brief
from subagents.soul import prompt


@dataclass(frozen=True)
class Sampler:
    step: Task
    brief: Brief
    desk: Desk
    call: Call
    models: Models
    report: Callable[[str, str], None]

    @property
    def task(self) -> list[str]:
        return [self.brief.task[0], *self.advice]

    @property
    def advice(self) -> list[str]:
        return [self.fitted(self.brief.guidance), self.brief.feedback(600)]

    def fitted(self, text: str) -> str:
        return clipped(text, self.models.window(self.call.tier) // 2)

    async def ask(self, summary: str, parts: list[str], cap: int, *examples: str) -> str:
        messages = [
            {"role": "system", "content": prompt("samples"), "aside": self.brief.aside()},
            *(
                {"role": role, "content": prompt(f"{example}-{side}")}
                for example in examples
                for role, side in (("user", "request"), ("assistant", "reply"))
            ),
            {"role": "user", "content": "\n\n".join(filter(None, parts))},
        ]
        reply = await self.models.ask(self.call, messages, cap=cap)
        self.report(summary, reply.text)
        return reply.text

    async def check(self) -> Objection | None:
        assert self.desk.check
        return await self.desk.check(dict(self.desk.edits))
