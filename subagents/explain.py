"""The explainer: a model with no tool that writes or executes, whose citations are checked."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from msgspec import Struct

from shippies.errors import Rejected
from shippies.languages import language_of
from subagents.agent.desk import Desk
from subagents.agent.loop import Agent, Role, Stuck
from subagents.agent.reading import PAGE, Lookup, Outline, Search
from subagents.agent.tool import Tool
from subagents.excerpts import clipped
from subagents.model import Call, Message, Models, Reply
from subagents.orientation import numbered, overview, passages
from subagents.outline import lines_of
from subagents.soul import prompt

CALL = Call("explain", 1, "reasoning")
GUIDE = "Write a guide to this repository: what it is for, its parts, and where to start reading."
CITATION = re.compile(
    r"(?<![\w:/.@+-])([\w./@+-]{0,500}[^\W\d][\d+-]*+)"
    r"(?::L?|`?,? (?:at |on )?lines? )(\d{1,9})(?:[-\u2013]L?(\d{1,9}))?"
)
HOST = re.compile(r"[\w.-]+\.(com|org|net|io|dev|local|internal|example)")
FORM = "Answer in sentences. End each with the path:LINE that shows it, in brackets."
UNCITED = "the answer cites no place as path:LINE."
LONGEST_CONTEXT = 24_000


class Read(Tool, frozen=True):
    """Read lines of a file, with their numbers."""

    path: str
    start: int = 1
    end: int = 0

    async def use(self, desk: Desk) -> str:
        path = desk.path(self.path)
        text, start = desk.text(path), max(self.start, 1) - 1
        stop = self.end if self.end > start else start + PAGE
        return numbered(text, range(start, stop)) or f"{path} has {len(lines_of(text))} lines."


TOOLS = (Search, Read, Outline, Lookup)


class Citation(Struct, frozen=True):
    place: str
    fault: str = ""
    """Why the place does not exist."""


class Exchange(Struct, frozen=True):
    question: str
    answer: str


def citations(answer: str, desk: Desk) -> list[Citation]:
    """Each `path:LINE`, or path at line N. A host and port, or a slice, is none."""
    found = {}
    for match in CITATION.finditer(answer):
        path = _with_spaces(answer[: match.end(1)], match[1], desk)
        if _is_path(path, desk):
            first, last = int(match[2]), int(match[3] or match[2])
            place = f"{path}:{first}" + f"-{last}" * (last != first)
            found[place] = Citation(place, _fault(path, first, last, desk))
    return list(found.values())


def _with_spaces(before: str, last_word: str, desk: Desk) -> str:
    whole = (path for path in desk.tree.paths if " " in path and before.endswith(path))
    return max(whole, key=len, default=last_word)


def _is_path(text: str, desk: Desk) -> bool:
    if text in desk.tree or "/" in text or language_of(text):
        return True
    return bool(re.search(r"\.[A-Za-z]\w{0,4}$", text)) and not HOST.fullmatch(text)


def _fault(path: str, first: int, last: int, desk: Desk) -> str:
    try:
        total = len(lines_of(desk.text(desk.path(path))))
    except Rejected as error:
        return str(error)
    return "" if 1 <= first <= last <= total else f"{path} has {total} lines."


def problems(cited: Sequence[Citation]) -> list[str]:
    return [f"{c.place}: {c.fault}" for c in cited if c.fault] if cited else [UNCITED]


@dataclass
class Explainer:
    question: str
    earlier: Sequence[Exchange]
    desk: Desk
    models: Models
    report: Callable[[str, str], None]
    _answer: str = ""
    _cut_off: bool = False

    async def answer(self) -> tuple[str, list[str]]:
        """The model's last answer, and what is still wrong with it."""
        with suppress(Stuck):
            await self._work()
        if not self._answer.strip():
            raise Rejected("it gave no answer.")
        return self._answer, self._problems()

    async def _work(self) -> None:
        tree, asked = self.desk.tree, [exchange.question for exchange in self.earlier[-1:]]
        topic = "" if self.question == GUIDE else " ".join([self.question, *asked])
        layout, shown = overview("", tree), passages(topic, tree)
        talk = "\n\n".join(f"Question: {e.question}\nAnswer: {e.answer}" for e in self.earlier)

        def opening(size: int) -> Message:
            size = min(size, LONGEST_CONTEXT)
            parts = [clipped(layout, size // 4), talk[-(size // 4) :]]
            for passage in shown:
                if sum(map(len, parts)) + len(passage) <= size:
                    parts.insert(-1, passage)
            parts.append(f"{FORM}\n\nQuestion: {self.question}")
            return {"role": "user", "content": "\n\n".join(filter(None, parts))}

        role = Role(prompt("explain"), TOOLS)
        await Agent(role, self.desk, opening, CALL, self.models, self.report).answer(
            self._objection
        )

    def _problems(self) -> list[str]:
        return problems(citations(self._answer, self.desk)) + ["it was cut off."] * self._cut_off

    async def _objection(self, reply: Reply) -> str | None:
        if reply.text.strip():
            self._answer, self._cut_off = reply.text.strip(), reply.cut_off
        if not (found := self._problems()):
            return None
        self.report(f"repair: {found[0]}", reply.text)
        return "\n".join(["Your answer was refused. Write all of it again, briefly.", *found])
