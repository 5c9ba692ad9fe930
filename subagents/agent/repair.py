"""Curing failing tests under the blocks protocol: ask for small changes, and test each."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, islice

from shippies.errors import Rejected
from shippies.syntax import broken
from shippies.tree import Edits, Finding
from subagents.agent.blanks import blanked
from subagents.agent.blocks import blocks_of
from subagents.agent.corrections import statement_at
from subagents.agent.desk import Desk, Objection, differing
from subagents.agent.guesses import corrected, filled, rewritten
from subagents.agent.sampler import Sampler
from subagents.agent.splice import Block
from subagents.evidence import followed
from subagents.model import Overflow
from subagents.outline import lines_of
from subagents.reader import texts_of

ASKS_IN_A_ROUND, MOST_ROUNDS = 4, 6
MOST_TRIED = 6
"""Of the versions in one reply, as each costs a run of the tests."""
LATER = 1.5
"""Each further way to ask about a line waits for the first ways of this many lesser suspects."""


@dataclass(frozen=True)
class Ask:
    place: tuple[str, int]
    """Line 0 stands for the end of the file, where code was added."""
    way: int | None = None
    """Nothing for the whole block, 0 for corrections of the line, or which of its blanks."""


@dataclass(frozen=True)
class Tested:
    edits: Edits
    objection: Objection


async def repair(sampler: Sampler, objection: Objection | None) -> None:
    if not objection:
        return
    desk, rounds = sampler.desk, list(_rounds(sampler))
    if not rounds:
        raise Rejected("no failure leads to a function, and this model cannot search.")
    best: Tested | None = Tested(dict(desk.edits), objection)
    for asks in islice(cycle(rounds), MOST_ROUNDS):
        best = best and await _best_of(sampler, asks, best)
    if not desk.edits:
        raise Rejected("no change to the suspects made a failing test pass.")


def guessed(desk: Desk) -> Iterator[Finding]:
    """Tests that choose among many guesses are no longer an independent check of the winner."""
    message = "this fix is the first of many guesses that the tests passed. Check that it is right"
    for path in desk.edits:
        _, lines = differing(texts_of(desk.base, [path])[path], desk.text(path))
        yield Finding("guessed-fix", message, path, lines.start + 1)


async def _best_of(sampler: Sampler, asks: Sequence[Ask], start: Tested) -> Tested | None:
    """Nothing once all is cured. A part cure is often wrong, so it waits for the round's end."""
    desk, best = sampler.desk, start
    for ask in asks:
        for edits in await _versions(sampler, ask, start.objection):
            with suppress(Rejected):
                desk.change(edits)
                if not (now := await sampler.check()):
                    return None
                if now.failing is not None and now.failing < (best.objection.failing or 0):
                    best = Tested(dict(desk.edits), now)
            desk.restore(start.edits)
    desk.restore(best.edits)
    return best


def _rounds(sampler: Sampler) -> Iterator[list[Ask]]:
    """In a fix, rounds of single lines take turns with rounds of whole blocks."""
    added = [(path, 0) for path, file in sampler.desk.edits.items() if file and file.data]
    places = [*added, *_focus(sampler)]
    turns, homes = dict[Ask, float](), dict[tuple[str, range], Ask]()
    for rank, place in enumerate(places):
        block, span = _block(sampler, place)
        homes.setdefault((block.path, block.span), Ask(place))
        ways = 1 + len(_blanks(block, span)) if sampler.step.phase == "fix" else 0
        turns |= {Ask(place, way): rank + way * LATER for way in range(ways)}
    lines, blocks = sorted(turns, key=turns.__getitem__), list(homes.values())
    for start in range(0, max(len(lines), len(blocks)), ASKS_IN_A_ROUND):
        yield from filter(None, (asks[start:][:ASKS_IN_A_ROUND] for asks in (lines, blocks)))


def _focus(sampler: Sampler) -> list[tuple[str, int]]:
    """A failure's text can name a line that no file has, or a file that holds no text."""
    focus, files = sampler.brief.focus, sampler.brief.files
    texts = texts_of(sampler.desk.base, list({path for path, _ in focus}.intersection(files)))
    lengths = {path: len(lines_of(text)) for path, text in texts.items()}
    return [(path, line) for path, line in focus if 0 < line <= lengths.get(path, 0)]


async def _versions(sampler: Sampler, ask: Ask, objection: Objection) -> list[Edits]:
    """What the model proposes, less what changes nothing or cannot be parsed."""
    block, span = _block(sampler, ask.place)
    try:
        codes = await _guesses(sampler, ask.way, block, span, objection)
    except Overflow as error:
        sampler.report(f"pass over {block.path}:{block.span.start + 1}", str(error))
        return []
    versions = []
    for code in codes:
        with suppress(Rejected):
            after = block.replaced(code, sampler.step.prompt)
            edits = sampler.desk.revised(block.path, after)
            if after != block.text and not broken(sampler.desk.tree, edits):
                versions.append(edits)
    return versions[:MOST_TRIED]


async def _guesses(
    sampler: Sampler, way: int | None, block: Block, span: range, objection: Objection
) -> list[str]:
    if way is None:
        failure = sampler.brief.evidence if objection.failing is None else objection.text
        return await rewritten(sampler, block, failure)
    if way and (blanks := _blanks(block, span)[way - 1 :]):
        return await filled(sampler, block, span, blanks[0])
    return await corrected(sampler, block, span)


def _block(sampler: Sampler, place: tuple[str, int]) -> tuple[Block, range]:
    """The block at a place as it now is, and the lines in it of the statement there."""
    desk, (path, line) = sampler.desk, place
    text = desk.text(path)
    if line:
        [(_, line)] = followed((place,), desk.base, desk.tree)
    line = line or len(lines_of(text))
    [span] = blocks_of(path, text, [range(line - 1, line)])
    block = Block(path, text, span, sampler.brief.mask)
    return block, statement_at(block.code.split("\n"), line - 1 - span.start)


def _blanks(block: Block, span: range) -> list[str]:
    return list(blanked("\n".join(block.code.split("\n")[span.start : span.stop])))
