"""The planner: a model explores the repository and writes a plan, which plain code then checks."""

import re
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass

from shippies.errors import Refused
from shippies.guards.protected import is_protected, steers_runner
from shippies.plan.load import parse_plan
from shippies.plan.types import Command, Create, Delete, Edit, Optimize, Plan, Task, Tests
from shippies.tree import Tree
from subagents.agent.desk import Desk
from subagents.agent.loop import Agent, Role
from subagents.agent.reading import Lookup, Outline, Read, Search
from subagents.agent.writing import GiveUp
from subagents.excerpts import clipped, fenced_blocks
from subagents.model import Call, Message, Models, Reply
from subagents.orientation import overview
from subagents.skills import skills_of
from subagents.soul import prompt

CALL = Call("plan", 1, "reasoning")
TOOLS = (Search, Read, Outline, Lookup, GiveUp)
QUOTED = re.compile(r"`([^`]+)`|\"([^\"]+)\"")


@dataclass
class Planner:
    goal: str
    desk: Desk
    models: Models
    preview: Callable[[Plan, Tree], Awaitable[list[str]]]
    """What goes wrong when the steps that need no model are tried on a tree."""
    report: Callable[[str, str], None]
    _text: str = ""

    async def write(self) -> str:
        """The text of a valid plan, or `Rejected` with what was wrong with the last one."""
        known = overview(self.goal, self.desk.tree)

        def opening(size: int) -> Message:
            return {"role": "user", "content": f"{clipped(known, size)}\n\nGoal: {self.goal}"}

        role = Role(prompt("planner"), TOOLS)
        await Agent(role, self.desk, opening, CALL, self.models, self.report).answer(
            self._objection
        )
        return self._text

    async def _objection(self, reply: Reply) -> str | None:
        self._text = (fenced_blocks(reply.text) or [reply.text])[-1].rstrip() + "\n"
        try:
            plan = parse_plan(self._text, skills=lambda: skills_of(self.desk.tree))
        except Refused as error:
            problems = [str(error)]
        else:
            problems = list(overreach(plan, self.goal, self.desk.base))
            problems = problems or await self.preview(plan, self.desk.tree)
        if reply.cut_off:
            problems = ["the reply was cut off."]
        if not problems:
            return None
        self.report(f"repair: {problems[0].partition(chr(10))[0]}", self._text)
        return "\n".join(["The plan was refused. Write all of it again.", *problems])


def overreach(plan: Plan, goal: str, tree: Tree) -> Iterator[str]:
    """What a model may not put in a plan, which will be run with the trust of the user's own."""
    commands = [*plan.tests.command, plan.format]
    for step in plan.steps:
        if isinstance(step, Command):
            commands.append(step.run)
        elif isinstance(step, Task):
            commands += [step.agent, step.check]
            commands += [step.benchmark] if isinstance(step, Optimize) else []
        elif isinstance(step, Edit | Create | Delete):
            exists = step.file in tree
            if steers_runner(step.file) or (exists and is_protected(step.file, tree)):
                yield f"{step.id}: a plan may not change {step.file}, which is part of the tests."
    quoted = {"".join(found).strip() for found in QUOTED.findall(goal)}
    for command in commands:
        if command and command.strip() not in quoted:
            yield f"a plan may hold no shell command that the goal does not quote: {command}"
    if plan.tests != Tests(command=plan.tests.command):
        yield "a plan may not say how the tests are run."
