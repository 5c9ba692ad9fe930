"""The blocks protocol: show a model one block of code, and take back the block rewritten."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from shippies.errors import Rejected
from shippies.languages import known_language, language_of
from shippies.plan.types import Task
from subagents.agent.sampler import Sampler
from subagents.agent.splice import Block
from subagents.excerpts import AROUND, fenced_blocks, function_at, joined
from subagents.model import Reply
from subagents.outline import definitions, lines_of
from subagents.reader import sites_in, texts_of

SAMPLES = 3
BLOCK_LINES = 80
NO_CHANGE = re.compile(
    r"(?-i:NO CHANGE)|\bno changes?( (is |are )?(needed|required|necessary)|\b(?! *\w))"
    r"|\bnothing (to (change|do)|needs)\b",
    re.I,
)
"""Said of the whole: "no changes to the imports" is not."""
COMMENT = re.compile(r"(?<![^ \t\n])(#|//) .*")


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


async def work_blocks(sampler: Sampler) -> None:
    step, texts = sampler.step, texts_of(sampler.desk.tree, sampler.brief.files)
    sites = sites_in(texts, step.where or step.select, step.language)
    for path, line in () if step.where or step.select else sampler.brief.focus:
        sites.setdefault(path, []).append(range(line - 1, line))
    code = [path for path in texts if language_of(path) == known_language(step.language)]
    for path in sites if sites or step.where or step.select else code or texts:
        if step.where:
            await _until_no_match(sampler, path)
        else:
            await _once_through(sampler, path, sites.get(path, []))


async def _until_no_match(sampler: Sampler, path: str) -> None:
    """Each reply that is taken removes a match. A weak model often does one at a time."""
    while sites := _matches(sampler.step, path, text := sampler.desk.text(path)):
        span = blocks_of(path, text, sites)[0]
        await _rewrite(sampler, Block(path, text, span, sampler.brief.mask))


async def _once_through(sampler: Sampler, path: str, sites: Sequence[range]) -> None:
    original = sampler.desk.text(path)
    for span in blocks_of(path, original, sites):
        # All that has changed so far lies above this block.
        text = sampler.desk.text(path)
        shift = len(lines_of(text)) - len(lines_of(original))
        block = Block(path, text, range(span.start + shift, span.stop + shift), sampler.brief.mask)
        if block.code.strip():
            await _rewrite(sampler, block)


def _matches(step: Task, path: str, text: str) -> list[range]:
    return sites_in({path: text}, step.where, step.language).get(path, [])


async def _rewrite(sampler: Sampler, block: Block) -> None:
    place, fault, cap = f"{block.path}:{block.span.start + 1}", "", block.cap
    for _ in range(SAMPLES):
        # Each sample starts afresh: a weak model that sees its last try repeats it.
        parts = partial(_request, sampler, block, fault)
        reply = await sampler.sample("blocks", ["blocks"], parts, cap)
        cap *= 4 if reply.cut_off else 1
        try:
            _take(sampler, block, reply)
        except Rejected as error:
            fault = str(error)
            sampler.report(f"rewrite {place} (refused)", f"{reply.text}\n{fault}")
        else:
            sampler.report(f"rewrite {place}", reply.text)
            return
    raise Rejected(f"{place}: no usable reply in {SAMPLES} tries: {fault}")


def _request(sampler: Sampler, block: Block, fault: str) -> list[str]:
    # The conditions are left out: a weak model takes a pattern for code to write.
    return [
        *sampler.brief.task,
        sampler.fitted(sampler.brief.guidance),
        sampler.brief.feedback(1200),
        f"Your last reply was refused: {fault}" if fault else "",
        f"Rewrite this code from {block.path}:\n{block.fenced(block.code)}",
    ]


def _take(sampler: Sampler, block: Block, reply: Reply) -> None:
    step, path = sampler.step, block.path
    if reply.cut_off and not fenced_blocks(reply.text):
        raise Rejected("the reply was too long. Write only the code.")
    if says_no_change(reply.text) and not step.where:
        return
    after = block.replaced(block.answer_in(reply.text), " ".join([step.prompt, *step.where]))
    left = _matches(step, path, after)
    if left and len(left) >= len(_matches(step, path, block.text)):
        raise Rejected(f"this line must change: {lines_of(after)[left[0].start].strip()}")
    sampler.desk.change(sampler.desk.revised(path, after))


def says_no_change(reply: str) -> bool:
    return "```" not in reply and bool(NO_CHANGE.search(COMMENT.sub("", reply)))
