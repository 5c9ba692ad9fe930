"""The built-in editor: one attempt at one group, by tool calls or else by blocks."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from shippies.config import Config
from shippies.store import Store
from shippies.tree import Edits, Finding
from subagents.agent.blocks import says_no_change, work_blocks
from subagents.agent.desk import Check, Desk
from subagents.agent.loop import Agent, Role, Stuck
from subagents.agent.phases import work_phase
from subagents.agent.reading import LoadSkill, Lookup, Outline, Read, Search
from subagents.agent.repair import guessed
from subagents.agent.sampler import Sampler
from subagents.agent.writing import Create, Edit, GiveUp, Rewrite, RunTests
from subagents.excerpts import Excerpt, clipped
from subagents.job import Job
from subagents.model import Call, Message, Models, NoTools, Reply
from subagents.reader import Brief, sites_in, texts_of
from subagents.skills import skills_of
from subagents.soul import prompt

TOOLS = (Edit, Rewrite, Create, Read, Search, Outline, Lookup, RunTests, LoadSkill, GiveUp)
CODE_OR_CALL = re.compile(r"```|<tool_call|<function|\"name\"\s*:")


@dataclass(frozen=True)
class Bench:
    store: Store
    config: Config
    check: Check
    report: Callable[[str, str], None]
    """Takes a summary and the detail of each action."""
    doubts: list[Finding] = field(default_factory=list)
    """What the editor asks a human to look at."""


async def edit(job: Job, brief: Brief, call: Call, models: Models, bench: Bench) -> Edits:
    """Edits for the validator to judge. None at all means that nothing needs changing."""
    tree, step, report = bench.store.tree(job.commit), job.step, bench.report
    desk = Desk(tree, bench.store.root, bench.config, job.files, step.language, bench.check)
    if models.protocol(call.tier) == "tools":
        try:
            return await _Editor(job, brief, desk, call, models).work(report)
        except NoTools as reason:
            report("use blocks in place of tool calls", str(reason))
    sampler = Sampler(step, brief, desk, call, models, report)
    await (work_phase(sampler) if step.phase else work_blocks(sampler))
    bench.doubts.extend(guessed(desk) if step.phase == "fix" else ())
    return desk.edits


@dataclass
class _Editor:
    job: Job
    brief: Brief
    desk: Desk
    call: Call
    models: Models

    async def work(self, report: Callable[[str, str], None]) -> Edits:
        skills = skills_of(self.desk.tree).values()
        catalog = "".join(f"\n- {skill.name}: {skill.description}" for skill in skills)
        catalog = clipped(catalog, self.models.window(self.call.tier) // 8)
        role = Role(f"{prompt('editor', 'boundaries')}\n\nSkills:{catalog}", TOOLS)
        agent = Agent(role, self.desk, self._opening, self.call, self.models, report)
        try:
            await agent.work(self._objection, self._is_finished)
        except Stuck as reason:
            if not self.desk.best_edits:
                raise
            report("stop, with the best state reached", str(reason))
            return self.desk.best_edits
        return self.desk.edits

    def _opening(self, size: int) -> Message:
        brief = self.brief.within(size)
        for part in brief.shown:
            if isinstance(part, Excerpt) and not self.desk.changes:
                self.desk.saw(part.path, part.span)
        return {"role": "user", "content": brief.request(), "aside": brief.aside()}

    def _is_finished(self) -> bool:
        """Where the model does not say, only a `where` can tell that no more edits are coming."""
        if self.desk.done is None:
            return bool(self.desk.edits and self.job.step.where) and not self._sites()
        return self.desk.done

    def _sites(self) -> list[str]:
        step, tree = self.job.step, self.desk.tree
        texts = texts_of(tree, [path for path in self.job.files if path in tree])
        sites = sites_in(texts, step.where, step.language)
        return [f"{path}:{site.start + 1}" for path in sites for site in sites[path]]

    async def _objection(self, reply: Reply) -> str | None:
        sites = self._sites() if self.job.step.where else []
        idle = not self.desk.changes and not reply.tool_calls
        if idle and (sites or not says_no_change(reply.text)):
            wrote_code = bool(CODE_OR_CALL.search(reply.text))
            if self.models.may_fall_back(self.call.tier, remember=wrote_code):
                raise NoTools(f"The model answered in text:\n{reply.text}")
            if not sites:
                return "Text changes nothing. Call a tool, or reply NO CHANGE."
        if reply.cut_off:
            return "Your reply was cut off. Go on, with a tool call."
        return f"Matches are left at {', '.join(sites[:20])}." if sites else None
