"""`explain`: one question and its answer, in a conversation that is kept for the next."""

from collections.abc import Callable

import msgspec
from msgspec import Struct

from coordinator.project import Project
from coordinator.verdict import Status
from shippies.checkout import working_tree
from shippies.config import Config
from shippies.errors import Refused, Rejected, Unavailable
from subagents.agent.desk import Desk
from subagents.explain import GUIDE, Citation, Exchange, Explainer, citations
from subagents.job import CrewEvent, Replied, Usage
from subagents.model import OverBudget, open_models, require_model


class Explanation(Struct, frozen=True):
    status: Status
    answer: str
    citations: list[Citation]
    problems: list[str]
    usage: Usage


class Conversation:
    def __init__(self, project: Project, config: Config, *, going_on: bool) -> None:
        require_model(config)
        self.project, self.config = project, config
        self.file = project.store.folder / "conversation.json"
        self.exchanges: list[Exchange] = []
        self.replies: list[Replied] = []
        """So that one cap holds for all of its questions."""
        if going_on:
            if not self.file.exists():
                raise Refused("Nothing has been explained here yet. Ask without --continue.")
            self.exchanges = msgspec.json.decode(self.file.read_bytes(), type=list[Exchange])

    async def ask(self, question: str, say: Callable[[str], None]) -> Explanation:
        root, mask = self.project.root, self.project.workspaces.secrets.mask
        desk, question = Desk(working_tree(root), root, self.config), question.strip() or GUIDE
        events: list[CrewEvent] = []
        async with open_models(self.config, events.append, self.replies, mask) as models:
            explainer = Explainer(question, self.exchanges, desk, models, lambda s, _: say(mask(s)))
            try:
                answer, problems = await explainer.answer()
            except (Rejected, OverBudget) as error:
                raise Unavailable(f"The model explained nothing: {mask(str(error))}") from None
        paid = [event for event in events if isinstance(event, Replied)]
        self.replies += paid
        self.exchanges.append(Exchange(mask(question), mask(answer)))
        self.file.with_suffix(".new").write_bytes(msgspec.json.encode(self.exchanges))
        self.file.with_suffix(".new").replace(self.file)
        status: Status = "REVIEW" if problems else "SUCCESS"
        usage = sum((reply.usage for reply in paid), Usage())
        return Explanation(status, mask(answer), citations(answer, desk), problems, usage)
