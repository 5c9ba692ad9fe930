"""Taking a block of code out of a file, and putting a model's version of it back."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from shippies.errors import Rejected
from shippies.imports import add_imports, drop_unused_imports
from shippies.languages import language_of
from shippies.source import newline_at
from subagents.agent.salvage import Salvage, dedented, margin_of, salvage
from subagents.excerpts import fenced, fenced_blocks
from subagents.model.types import tokens_in
from subagents.outline import definitions, lines_of

ELISION = re.compile(r"(#|//|/\*) *(\.{3}|(the )?rest of (the )?(code|file|function|class))", re.I)


@dataclass(frozen=True)
class Block:
    path: str
    text: str
    """The whole file."""
    span: range
    mask: Callable[[str], str] = str

    @cached_property
    def _lines(self) -> list[str]:
        return lines_of(self.text)[self.span.start : self.span.stop]

    @cached_property
    def code(self) -> str:
        """As the model is shown it: masked, and moved to the left edge."""
        return dedented("".join(self.mask(line).rstrip("\r\n") + "\n" for line in self._lines))

    @property
    def cap(self) -> int:
        """Tokens enough for a version of it."""
        return tokens_in(self.code) * 2 + 256

    def fenced(self, code: str) -> str:
        return fenced(code, language_of(self.path) or "")

    def answer_in(self, reply: str) -> str:
        """The code that answers this block. Models also quote the original, and add examples."""
        names = {found.name for found in definitions(self.path, self.code)}

        def merit(code: str) -> tuple[bool, int, int]:
            shared = names & {found.name for found in definitions(self.path, code)}
            words = set(re.findall(r"\w+", code)) & set(re.findall(r"\w+", self.code))
            is_new = "".join(code.split()) not in "".join(self.code.split())
            return is_new and bool(shared or not names), len(shared), len(words)

        if candidates := [dedented(code) for code in fenced_blocks(reply) if code.strip()]:
            return max(reversed(candidates), key=merit)
        if "```" not in reply and merit(reply)[1]:
            return dedented(reply)
        raise Rejected("the reply holds no whole block of code.")

    def replaced(self, code: str, task: str) -> str:
        """The file, with `code` in the block's place."""
        if len(ELISION.findall(code)) > len(ELISION.findall(self.code)):
            raise Rejected("the reply leaves code out. Write all of it.")
        code = _without_stray_spaces(code, self.code)
        if code.strip() == self.code.strip():
            return self.text
        if language_of(self.path) != "python":
            return self._with(Salvage(code))
        saved = salvage(self.path, self.text, self.code, code, task)
        after = add_imports(self._with(saved), saved.imports)
        return drop_unused_imports(self.text, after, self.path)

    def _with(self, saved: Salvage) -> str:
        lines, newline = lines_of(self.text), newline_at(self.text, 0)
        lines[self.span.start : self.span.stop] = self._restored(saved.code, newline)
        if saved.helpers:
            starts = (
                d.span.start for d in definitions(self.path, self.text) if self._meets(d.span)
            )
            lines.insert(min(starts), saved.helpers.replace("\n", newline))
        text = "".join(lines)
        return text if self.text.endswith("\n") else text.removesuffix(newline)

    def _meets(self, span: range) -> bool:
        return span.start < self.span.stop and self.span.start < span.stop

    def _restored(self, code: str, newline: str) -> list[str]:
        """Each line that came back as it was shown gets the file's own bytes again."""
        shown, margin = lines_of(self.code), margin_of("".join(self._lines))
        # Blank lines at the edges are the file's, and not the model's.
        lead = self.code[: len(self.code) - len(self.code.lstrip("\n"))]
        tail = self.code[len(self.code.rstrip("\n")) :] or "\n"
        theirs = (lead + code.strip("\n") + tail).split("\n")[:-1]
        lines = [f"{margin}{line}{newline}" if line.strip() else newline for line in theirs]
        bare = [line.rstrip() for line in shown], [line.rstrip() for line in theirs]
        for old, new, size in SequenceMatcher(None, *bare, autojunk=False).get_matching_blocks():
            kept = self._lines[old : old + size]
            lines[new : new + size] = [k if k.endswith("\n") else k + newline for k in kept]
        return lines


def _without_stray_spaces(code: str, shown: str) -> str:
    """A small model writes one space too many, in an indent or between two words."""
    known = set(lines_of(shown))
    depths = {len(line) - len(line.lstrip(" ")) for line in known}
    lines = []
    for line in lines_of(code):
        depth = len(line) - len(line.lstrip(" "))
        if depth % 2 and depth not in depths and depth - 1 in depths:
            line = line[1:]
        # Spaces in a string, or before a comment, may be what the task is about.
        single = re.sub(r"""^( *[^\s'"#][^'"#]*?)  (?=[^\s#])""", r"\1 ", line)
        lines.append(single if single in known and line not in known else line)
    return "".join(lines)
