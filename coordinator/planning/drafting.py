"""Having a model write a plan, with `check`'s preview as its judge."""

from collections.abc import Callable

from msgspec import Struct

from coordinator.planning.preview import preview
from coordinator.project import Project
from shippies.checkout import working_tree
from shippies.config import Config
from shippies.errors import Rejected, Unavailable
from shippies.plan.types import Plan
from shippies.tree import Tree
from subagents.agent.desk import Desk
from subagents.job import CrewEvent, Replied, Usage
from subagents.model import OverBudget, open_models, require_model
from subagents.planner import Planner


class Draft(Struct, frozen=True):
    plan: str
    usage: Usage


async def draft(project: Project, config: Config, goal: str, say: Callable[[str], None]) -> Draft:
    require_model(config)
    events: list[CrewEvent] = []
    mask = project.workspaces.secrets.mask

    async def problems(plan: Plan, tree: Tree) -> list[str]:
        steps = (await preview(project, plan, tree)).steps
        return [f"step {step.id}: {step.reason}" for step in steps if step.status != "done"]

    desk = Desk(working_tree(project.root), project.root, config)
    async with open_models(config, events.append, (), mask) as models:
        planner = Planner(goal, desk, models, problems, lambda summary, _: say(mask(summary)))
        try:
            text = await planner.write()
        except (Rejected, OverBudget) as error:
            raise Unavailable(f"the model wrote no valid plan: {mask(str(error))}") from None
    return Draft(text, sum((e.usage for e in events if isinstance(e, Replied)), Usage()))
