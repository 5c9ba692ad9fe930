"""The one agent loop. What differs between agents is a `Role`."""

from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from shippies.errors import Rejected
from subagents.agent.context import shrunk
from subagents.agent.desk import Desk, GaveUp
from subagents.agent.tool import Tool, parsed, schema_of
from subagents.model import Call, Message, Models, NoTools, Reply, ToolCall
from subagents.model.types import BYTES_A_TOKEN, Json, as_json, tokens_in

PATIENCE = 3
"""How often an agent may draw the same result, or be objected to, before it counts as stuck."""

Objector = Callable[[Reply], Awaitable[str | None]]
"""What is wrong with a reply that would end the work."""


@dataclass(frozen=True)
class Role:
    prompt: str
    tools: tuple[type[Tool], ...]


class Stuck(Rejected):
    pass


@dataclass
class Agent:
    role: Role
    desk: Desk
    opening: Callable[[int], Message]
    """The first message, in at most so many characters."""
    call: Call
    models: Models
    report: Callable[[str, str], None]
    """Takes a summary and the detail of each action."""
    _turns: list[list[Message]] = field(default_factory=list)
    _results: Counter[str] = field(default_factory=Counter)

    async def work(
        self, objection: Objector, is_finished: Callable[[], bool] = lambda: False
    ) -> None:
        """Go on until the agent stops calling tools, or `is_finished`, and draws no objection."""
        objections = 0
        for _ in range(self.desk.config.limits.turns):
            reply = await self._ask()
            turn, went_well = [reply.message], not reply.cut_off
            for call in reply.tool_calls:
                result, succeeded = await self._use(call)
                turn.append({"role": "tool", "tool_call_id": call.id, "content": result})
                went_well &= succeeded
            self._turns.append(turn)
            if not reply.tool_calls or (went_well and is_finished()):
                if (reason := await objection(reply)) is None:
                    return
                if (objections := objections + 1) > PATIENCE:
                    raise Stuck(reason)
                _tell(turn, reason)
            self.desk.done = False
        raise Stuck(f"the work was not finished in {self.desk.config.limits.turns} requests.")

    async def answer(self, objection: Objector) -> None:
        """Work towards a reply in text, from the opening alone if the model has no tools."""
        if self.models.protocol(self.call.tier) == "tools":
            with suppress(NoTools):
                return await self.work(objection)
        return await replace(self, role=Role(self.role.prompt, ())).work(objection)

    async def _ask(self) -> Reply:
        tools = [schema_of(tool) for tool in self.role.tools]
        return await self.models.ask_to_fit(self.call, lambda: self._messages(tools), tools)

    def _messages(self, tools: list[Json]) -> list[Message]:
        system = {"role": "system", "content": self.role.prompt}
        room = self.models.window(self.call.tier) - tokens_in([system, tools])
        opening = self.opening(room * BYTES_A_TOKEN // 2)
        room -= tokens_in(opening)
        if tokens_in(self._turns) > room:
            # Well under the limit, so that the next requests share a prefix again.
            self._turns = shrunk(self._turns, room * 2 // 3)
        return [system, opening, *(message for turn in self._turns for message in turn)]

    async def _use(self, call: ToolCall) -> tuple[str, bool]:
        try:
            result, succeeded = await parsed(call, self.role.tools).use(self.desk), True
        except GaveUp:
            raise
        except Rejected as error:
            result, succeeded = f"Error: {error}", False
        arguments = call.arguments or {}
        subject = next(iter(arguments.values()), "")
        summary = " ".join(f"{call.name} {arguments.get('path', subject)}".split())[:100]
        self.report(summary + " (refused)" * (not succeeded), f"{as_json(arguments)}\n{result}")
        self._results[key := as_json([call.name, arguments, result, self.desk.changes])] += 1
        if self._results[key] >= PATIENCE:
            raise Stuck(f"the model is stuck, repeating {summary}: {result[:500]}")
        return self.desk.spilled(result), succeeded


def _tell(turn: list[Message], text: str) -> None:
    # Some chat templates refuse a user's message straight after a tool's.
    if turn[-1]["role"] == "tool":
        turn[-1]["content"] += f"\n\n{text}"
    else:
        turn.append({"role": "user", "content": text})
