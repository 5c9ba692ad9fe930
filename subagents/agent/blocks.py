"""The blocks protocol: show a model one block of code, and take back the block rewritten."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from shippies.errors import Rejected
from shippies.languages import known_language, language_of
from shippies.plan.types import Task
from subagents.agent.desk import Desk
from subagents.agent.splice import Block, fenced_blocks
from subagents.excerpts import AROUND, clipped, fenced, function_at, joined
from subagents.model import Call, Message, Models, Reply
from subagents.model.types import tokens_in
from subagents.outline import definitions, lines_of
from subagents.reader import Brief, sites_in, texts_of
from subagents.soul import prompt

SAMPLES = 3
BLOCK_LINES = 80


def blocks_of(path: str, text: str, sites: Sequence[range]) -> list[range]:
    """The function at each site. Where there are no sites, the whole file, a piece at a time."""
    total, found = len(lines_of(text)), definitions(path, text)
    functions = [definition.span for definition in found if definition.is_function]
    if sites:
        spans = (function_at(site, found) or _near(site, functions, total) for site in sites)
        return joined(spans, gap=0)
    outermost = [d.span for d in found if "." not in d.name]
    long_classes = [d for d in found if not d.is_function and len(d.span) > BLOCK_LINES]
    methods = [span for span in functions if any(span.start in d.span for d in long_classes)]
    cuts = [0]
    for span in sorted(outermost, key=lambda span: span.start):
        if span.stop - cuts[-1] > BLOCK_LINES and span.start > cuts[-1]:
            cuts.append(span.start)
    cuts = sorted({*cuts, *(edge for span in methods for edge in (span.start, span.stop)), total})
    return [range(start, stop) for start, stop in pairwise(cuts)]


def _near(site: range, functions: Sequence[range], total: int) -> range:
    """The lines about a site that is in no function, or in a very long one."""
    start = max([site.start - AROUND, 0, *(f.stop for f in functions if f.stop <= site.start)])
    stop = min([site.stop + AROUND, total, *(f.start for f in functions if f.start >= site.stop)])
    return range(start, stop)


@dataclass(frozen=True)
class Blocks:
    step: Task
    brief: Brief
    desk: Desk
    call: Call
    models: Models
    report: Callable[[str, str], None]

    async def work(self) -> None:
        step, texts = self.step, texts_of(self.desk.tree, self.brief.files)
        sites = sites_in(texts, step.where or step.select, step.language)
        for path, line in () if step.where or step.select else self.brief.focus:
            sites.setdefault(path, []).append(range(line - 1, line))
        code = [path for path in texts if language_of(path) == known_language(step.language)]
        for path in sites if sites or step.where or step.select else code or texts:
            if step.where:
                await self._until_no_match(path)
            else:
                await self._once_through(path, sites.get(path, []))

    async def _until_no_match(self, path: str) -> None:
        """Each reply that is taken removes a match. A weak model often does one at a time."""
        while sites := self._matches(path, text := self.desk.text(path)):
            await self._rewrite(Block(path, text, blocks_of(path, text, sites)[0], self.brief.mask))

    async def _once_through(self, path: str, sites: Sequence[range]) -> None:
        original = self.desk.text(path)
        for span in blocks_of(path, original, sites):
            # All that has changed so far lies above this block.
            text = self.desk.text(path)
            shift = len(lines_of(text)) - len(lines_of(original))
            block = Block(path, text, range(span.start + shift, span.stop + shift), self.brief.mask)
            if block.code.strip():
                await self._rewrite(block)

    def _matches(self, path: str, text: str) -> list[range]:
        return sites_in({path: text}, self.step.where, self.step.language).get(path, [])

    async def _rewrite(self, block: Block) -> None:
        place, fault = f"{block.path}:{block.span.start + 1}", ""
        cap = tokens_in(block.code) * 2 + 256
        for _ in range(SAMPLES):
            # Each sample starts afresh: a weak model that sees its last try repeats it.
            messages = self._messages(block, fault)
            reply = await self.models.ask(self.call, messages, cap=cap)
            cap *= 4 if reply.cut_off else 1
            try:
                self._take(block, reply)
            except Rejected as error:
                fault = str(error)
                self.report(f"rewrite {place} (refused)", f"{reply.text}\n{fault}")
            else:
                self.report(f"rewrite {place}", reply.text)
                return
        raise Rejected(f"{place}: no usable reply in {SAMPLES} tries: {fault}")

    def _take(self, block: Block, reply: Reply) -> None:
        step, path = self.step, block.path
        if reply.cut_off and not fenced_blocks(reply.text):
            raise Rejected("the reply was too long. Write only the code.")
        if says_no_change(reply.text) and not step.where:
            return
        after = block.replaced(block.answer_in(reply.text), " ".join([step.prompt, *step.where]))
        left = self._matches(path, after)
        if left and len(left) >= len(self._matches(path, block.text)):
            raise Rejected(f"this line must change: {lines_of(after)[left[0].start].strip()}")
        self.desk.change(self.desk.revised(path, after))

    def _messages(self, block: Block, fault: str) -> list[Message]:
        brief, language = self.brief, language_of(block.path) or ""
        # The conditions are left out: a weak model takes a pattern for code to write.
        parts = (
            *brief.task,
            clipped(brief.guidance, self.models.window(self.call.tier) // 2),
            brief.feedback(1200),
            f"Your last reply was refused: {fault}" if fault else "",
            f"Rewrite this code from {block.path}:\n{fenced(block.code, language)}",
        )
        return [
            {"role": "system", "content": prompt("blocks"), "aside": brief.aside()},
            {"role": "user", "content": prompt("blocks-request")},
            {"role": "assistant", "content": prompt("blocks-reply")},
            {"role": "user", "content": "\n\n".join(filter(None, parts))},
        ]


def says_no_change(reply: str) -> bool:
    return "```" not in reply and bool(re.search(r"(?i)no changes?\b|nothing (to|needs)", reply))
