"""The three ways in which a weak model is asked to repair a block. Each gives versions of it.

Asked to correct a function, such a model mostly copies it. Asked about one line, and not shown the
failure, it often has the cure among its guesses. Only the whole block can cure a larger fault.
"""

import re
from contextlib import suppress

from shippies.errors import Rejected
from subagents.agent.corrections import corrections
from subagents.agent.sampler import Sampler
from subagents.agent.splice import Block
from subagents.model.types import tokens_in

GIST = re.compile(r"^[>E] +(?!\+ )(\S.*)", re.M)
"""The line of a test that failed and its error, as pytest marks them."""
MOST_GIST = 6


async def rewritten(sampler: Sampler, block: Block, failure: str) -> list[str]:
    gist = "\n".join(list(dict.fromkeys(GIST.findall(failure)))[:MOST_GIST]) or failure

    def parts() -> list[str]:
        return [
            *(sampler.task if sampler.step.phase == "code" else sampler.advice),
            f"A test fails:\n{sampler.fitted(gist)}",
            f"Correct this code from {block.path}:\n{block.fenced(block.code)}",
        ]

    reply = await sampler.ask(f"rewrite {_place(block, 0)}", parts, block.cap, "repair")
    with suppress(Rejected):
        return [block.answer_in(reply)]
    return []


async def corrected(sampler: Sampler, block: Block, span: range) -> list[str]:
    line = _one_line(block.code.split("\n")[span.start : span.stop])
    request = f"{block.fenced(block.code)}\nThis line is wrong:\n`{line}`\n"
    request += "Write four different corrections of it."
    summary, cap = f"correct {_place(block, span.start)}", tokens_in(line) * 6 + 32
    reply = await sampler.ask(
        summary, lambda: [*sampler.advice, request], cap, "correct-1", "correct-2"
    )
    return corrections(block.code, span, reply)


async def filled(sampler: Sampler, block: Block, span: range, blanked: str) -> list[str]:
    lines = block.code.split("\n")
    code = "\n".join([*lines[: span.start], blanked, *lines[span.stop :]])
    line = _one_line(blanked.split("\n"))
    request = f"{block.fenced(code)}\nFill in the blanks of this line:\n`{line}`"
    summary, cap = f"fill in {_place(block, span.start)}", tokens_in(line) * 2 + 32
    reply = await sampler.ask(summary, lambda: [*sampler.advice, request], cap, "fill-1", "fill-2")
    return corrections(block.code, span, reply)


def _one_line(lines: list[str]) -> str:
    return " ".join(line.strip() for line in lines)


def _place(block: Block, line: int) -> str:
    return f"{block.path}:{block.span.start + line + 1}"
