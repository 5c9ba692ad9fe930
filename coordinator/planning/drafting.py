"""Having a model write a plan, with `check`'s preview as its judge."""

from msgspec import Struct

from coordinator.planning.consultation import Consultation
from coordinator.planning.preview import preview
from coordinator.project import Project
from shippies.config import Config
from shippies.plan.types import Plan
from shippies.tree import Tree
from subagents.job import Usage
from subagents.planner import Planner


class Draft(Struct, frozen=True):
    plan: str
    usage: Usage


async def draft(project: Project, config: Config, goal: str) -> Draft:
    async def problems(plan: Plan, tree: Tree) -> list[str]:
        steps = (await preview(project, plan, tree)).steps
        return [f"step {step.id}: {step.reason}" for step in steps if step.status != "done"]

    model = Consultation(project, config)
    async with model.asking("the model wrote no valid plan") as (desk, models):
        text = await Planner(goal, desk, models, problems, model.tell).write()
    return Draft(text, model.usage)
