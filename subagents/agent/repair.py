"""Curing failing tests under the blocks protocol: ask for small changes, and test each.

Asked to correct a function, a weak model mostly copies it. Asked for several corrections of a few
named lines, it often has the right one among them. So that comes first.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, islice

from shippies.errors import Rejected
from shippies.languages import language_of
from shippies.syntax import broken
from shippies.tree import Edits
from subagents.agent.blocks import blocks_of
from subagents.agent.corrections import corrections, one_line, statement_at
from subagents.agent.desk import Objection
from subagents.agent.sampler import Sampler
from subagents.agent.splice import Block
from subagents.evidence import Focus, followed
from subagents.excerpts import fenced
from subagents.model.types import tokens_in
from subagents.soul import prompt

LINES_AT_ONCE, ASKS_IN_A_ROUND, MOST_ROUNDS = 3, 4, 6
MOST_TRIED = 8
"""Of one reply's corrections, as each costs a run of the tests."""
NEAR = 8
"""How far down the list of suspects a line may be to share a request with the likeliest."""
GIST = re.compile(r"^[>E] +(?!\+ )(\S.*)", re.M)
"""The line of a test that failed and its error, as pytest marks them."""
MOST_GIST = 4
EXAMPLES = ("corrections-1", "corrections-2")


@dataclass(frozen=True)
class Ask:
    places: Focus
    """In one block. Line 0 stands for the end of the file, where code was added."""
    whole: bool
    """Whether the block is to be rewritten, or only these lines."""


@dataclass(frozen=True)
class Tested:
    edits: Edits
    objection: Objection


async def repair(sampler: Sampler, objection: Objection | None) -> None:
    if objection:
        await _Repair(sampler).work(objection)


@dataclass(frozen=True)
class _Repair:
    sampler: Sampler

    async def work(self, objection: Objection) -> None:
        desk, rounds = self.sampler.desk, list(self._rounds())
        if not rounds:
            raise Rejected("no failure leads to a function, and this model cannot search.")
        best = Tested(dict(desk.edits), objection)
        for asks in islice(cycle(rounds), MOST_ROUNDS):
            # A part cure is often a wrong one, so it is built on only if the round finds no better.
            start = best
            for ask in asks:
                for edits in await self._versions(ask, start.objection):
                    with suppress(Rejected):
                        desk.change(edits)
                        if not (now := await self.sampler.check()):
                            return
                        if (now.failing or 0) < (best.objection.failing or 0):
                            best = Tested(dict(desk.edits), now)
                    desk.restore(start.edits)
            desk.restore(best.edits)
        if not desk.edits:
            raise Rejected("no change to the suspects made a failing test pass.")

    def _rounds(self) -> Iterator[list[Ask]]:
        """For a fix, rounds of lines take turns with rounds of their whole blocks."""
        sampler = self.sampler
        places = [*((path, 0) for path in sampler.desk.edits), *sampler.brief.focus]
        homes = {place: (place[0], self._block((place,))[0].span) for place in places}
        left, lines = list(homes), []
        while left and sampler.step.phase == "fix":
            some = [p for p in left[:NEAR] if homes[p] == homes[left[0]]][:LINES_AT_ONCE]
            lines.append(Ask(tuple(some), whole=False))
            left = [place for place in left if place not in some]
        firsts = {home: place for place, home in reversed(homes.items())}
        blocks = [Ask((place,), whole=True) for place in homes if place in firsts.values()]
        for start in range(0, max(len(lines), len(blocks)), ASKS_IN_A_ROUND):
            yield from filter(None, (asks[start:][:ASKS_IN_A_ROUND] for asks in (lines, blocks)))

    def _block(self, places: Focus) -> tuple[Block, list[int]]:
        """The block as it now is, and the places' lines in it, counted from 0."""
        desk, path = self.sampler.desk, places[0][0]
        text = desk.text(path)
        lines = [
            line or len(text.splitlines()) for _, line in followed(places, desk.base, desk.tree)
        ]
        [span] = blocks_of(path, text, [range(lines[0] - 1, lines[0])])
        inside = sorted(line - 1 - span.start for line in lines if line - 1 in span)
        return Block(path, text, span, self.sampler.brief.mask), inside

    async def _versions(self, ask: Ask, objection: Objection) -> list[Edits]:
        sampler, (block, lines) = self.sampler, self._block(ask.places)
        task = sampler.task if sampler.step.phase == "code" else sampler.task[1:]
        opening = [*task, f"A test fails:\n{sampler.fitted(self._gist(objection))}"]
        code = fenced(block.code, language_of(block.path) or "")
        if ask.whole:
            codes = await self._rewritten(block, opening, code)
        else:
            codes = await self._corrected(block, lines, opening, code)
        versions = []
        for new in codes:
            with suppress(Rejected):
                after = block.replaced(new, sampler.step.prompt)
                edits = sampler.desk.revised(block.path, after)
                if after != block.text and not broken(sampler.desk.tree, edits):
                    versions.append(edits)
        return versions[:MOST_TRIED]

    async def _rewritten(self, block: Block, opening: list[str], code: str) -> list[str]:
        parts = [*opening, f"Correct this code from {block.path}:\n{code}"]
        place, cap = f"{block.path}:{block.span.start + 1}", tokens_in(block.code) * 2 + 256
        reply = await self.sampler.ask(f"rewrite {place}", parts, cap, examples=["repair"])
        with suppress(Rejected):
            return [block.answer_in(reply)]
        return []

    async def _corrected(
        self, block: Block, starts: Sequence[int], opening: list[str], code: str
    ) -> list[str]:
        lines = block.code.split("\n")
        spans = [statement_at(lines, start) for start in starts]
        shown = [one_line(lines, span) for span in spans]
        listed = "".join(f"{number}. `{text}`\n" for number, text in enumerate(shown, 1))
        request = f"{code}\nOne of these lines is wrong:\n{listed}{prompt('corrections')}"
        place, cap = f"{block.path}:{block.span.start + starts[0] + 1}", tokens_in(listed) * 4 + 64
        reply = await self.sampler.ask(f"correct {place}", [*opening, request], cap, EXAMPLES)
        return corrections(block.code, spans, reply)

    def _gist(self, objection: Objection) -> str:
        failure = self.sampler.brief.evidence if objection.failing is None else objection.text
        return "\n".join(list(dict.fromkeys(GIST.findall(failure)))[:MOST_GIST]) or failure
