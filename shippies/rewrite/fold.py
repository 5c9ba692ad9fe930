"""Folding away the functions of a Python file that cannot hold a site.

Parsing is nearly all that a rewrite costs, and most of a file has nothing to do with it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from shippies.source import spliced

STRING = "|".join(
    [
        *(rf"{q}{q}{q}(?>(?:[^{q}\\]++|\\[\s\S]|{q}(?!{q}{q}))*){q}{q}{q}" for q in "\"'"),
        *(rf"{q}(?>(?:[^{q}\\\n]++|\\\r?[\s\S])*){q}" for q in "\"'"),
    ]
)
_LINE_OF_BODY = r"\n(?=(?P=indent)[ \t)]|[ \t]*[#\r\n])"
_BODY = rf"""(?>(?:[^"'#\\\n]++|{_LINE_OF_BODY}|{STRING}|#.*+|\\\r?\n)*)"""
FUNCTION = re.compile(rf"\n(?P<indent>[ \t]*+)(?:async )?def {_BODY}(?=\n|\Z)|{STRING}|#.*")
DECORATORS = re.compile(r"(\n[ \t]*@.*)*")
STUB = re.compile(r"def __folded_(\d+)\(\):0")


@dataclass(frozen=True)
class Folded:
    text: str
    """Still a module, with a one-line stub for each run of functions."""
    hidden: tuple[str, ...] = ()

    def unfold(self, text: str) -> str:
        return STUB.sub(lambda stub: self.hidden[int(stub[1])], text) if self.hidden else text


def fold(text: str, matters: Callable[[bytes], bool]) -> Folded:
    if "__folded_" in text:
        return Folded(text)
    runs: list[tuple[int, int]] = []
    last_indent = None
    for found in FUNCTION.finditer(text):
        if found["indent"] is None:
            continue
        joins = found["indent"] == last_indent
        joins = joins and bool(DECORATORS.fullmatch(text, runs[-1][1], found.start()))
        if matters(text[runs[-1][1] if joins else found.start() : found.end()].encode()):
            last_indent = None
            continue
        runs.append((runs.pop()[0] if joins else found.end("indent"), found.end()))
        last_indent = found["indent"]
    stubs = [(start, end, f"def __folded_{n}():0") for n, (start, end) in enumerate(runs)]
    return Folded(spliced(text, stubs), tuple(text[start:end] for start, end in runs))
