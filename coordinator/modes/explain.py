"""`explain`: one question and its answer, in a conversation that is kept for the next."""

import msgspec
from msgspec import Struct

from coordinator.planning.consultation import Consultation
from coordinator.project import Project
from coordinator.verdict import Status
from shippies.config import Config
from shippies.errors import Refused
from subagents.explain import GUIDE, Citation, Exchange, Explainer, citations
from subagents.job import Usage


class Explanation(Struct, frozen=True):
    status: Status
    answer: str
    citations: list[Citation]
    problems: list[str]
    usage: Usage


class Conversation:
    def __init__(self, project: Project, config: Config, *, going_on: bool) -> None:
        self.model = Consultation(project, config)
        self.file = project.store.folder / "conversation.json"
        self.exchanges: list[Exchange] = []
        if going_on:
            if not self.file.exists():
                raise Refused("Nothing has been explained here yet. Ask without --continue.")
            self.exchanges = msgspec.json.decode(self.file.read_bytes(), type=list[Exchange])

    async def ask(self, question: str) -> Explanation:
        model, mask, question = self.model, self.model.mask, question.strip() or GUIDE
        async with model.asking("The model explained nothing") as (desk, models):
            explainer = Explainer(question, self.exchanges, desk, models, model.tell)
            answer, problems = await explainer.answer()
        self.exchanges.append(Exchange(mask(question), mask(answer)))
        self.file.with_suffix(".new").write_bytes(msgspec.json.encode(self.exchanges))
        self.file.with_suffix(".new").replace(self.file)
        status: Status = "REVIEW" if problems else "SUCCESS"
        return Explanation(status, mask(answer), citations(answer, desk), problems, model.usage)
