"""Single requests for a piece of code, each from a fresh start, as a weak model needs them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from shippies.plan.types import Task
from subagents.agent.desk import Desk, Objection
from subagents.excerpts import clipped
from subagents.model import Call, Message, Models, Reply
from subagents.reader import Brief
from subagents.soul import prompt

Parts = Callable[[], list[str]]
"""The paragraphs of a request, fitted to the window as it is then known."""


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
        # Masked first, as a secret that is cut in two would no longer be known.
        return clipped(self.brief.mask(text), self.models.window(self.call.tier) // 2)

    async def ask(self, summary: str, parts: Parts, cap: int, *examples: str) -> str:
        reply = await self.sample("samples", examples, parts, cap)
        self.report(summary, reply.text)
        return reply.text

    async def sample(self, system: str, examples: Sequence[str], parts: Parts, cap: int) -> Reply:
        """`system` and `examples` name prompts."""
        start = [
            {"role": "system", "content": prompt(system), "aside": self.brief.aside()},
            *(
                {"role": role, "content": prompt(f"{example}-{side}")}
                for example in examples
                for role, side in (("user", "request"), ("assistant", "reply"))
            ),
        ]

        def messages() -> list[Message]:
            return [*start, {"role": "user", "content": "\n\n".join(filter(None, parts()))}]

        return await self.models.ask_to_fit(self.call, messages, cap=cap)

    async def check(self) -> Objection | None:
        assert self.desk.check
        return await self.desk.check(dict(self.desk.edits))
