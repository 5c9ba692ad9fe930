"""Find the sites of a hunk, and the shape of each: its exact edits, less the code that it keeps.

Two sites have the same shape only if the same characters go and come, in the same order.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal

from msgspec import Struct

TOKEN = re.compile(r"\w+|\n|[ \t]+|.")
QUOTED = re.compile(r"""\"\"\".*?\"\"\"|'''.*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
MOST_TOKENS = 600
"""Matching is quadratic, so a longer site counts as replaced whole."""

Span = tuple[int, int]
Within = Literal["", "string", "comment"]


class Shape(Struct, frozen=True):
    edits: tuple[tuple[str, str], ...]
    """What goes and what comes, in order."""
    within: Within = ""


class Site(Struct, frozen=True):
    lines: tuple[int, ...]
    """Places in the hunk."""
    shape: Shape
    marks: dict[int, list[Span]]
    """The characters that differ, in each line."""


def sites(lines: Sequence[str]) -> Iterator[Site]:
    for kept, run in itertools.groupby(range(len(lines)), lambda n: lines[n][0] == " "):
        if not kept:
            yield from _block(lines, list(run))


def joined(found: Sequence[Site]) -> Site:
    edits = tuple(edit for site in found for edit in site.shape.edits)
    marks = {line: spans for site in found for line, spans in site.marks.items()}
    lines = tuple(line for site in found for line in site.lines)
    return Site(lines, Shape(edits, found[0].shape.within), marks)


def _block(lines: Sequence[str], block: list[int]) -> Iterator[Site]:
    old, new = ([n for n in block if lines[n][0] == sign] for sign in "-+")
    if len(old) == len(new) == len(block) / 2:
        yield from (_site(lines, [gone], [come]) for gone, come in zip(old, new, strict=True))
    else:
        yield _site(lines, old, new)


def _site(lines: Sequence[str], old: list[int], new: list[int]) -> Site:
    before, after = ("".join(f"{lines[n][1:]}\n" for n in side) for side in (old, new))
    spans = _differences(before, after)
    edits = tuple((before[slice(*gone)], after[slice(*come)]) for gone, come in spans)
    within = _within(before[: spans[0][0][0]].rpartition("\n")[2]) if spans else ""
    marks = _by_line(lines, old, [gone for gone, _ in spans])
    marks |= _by_line(lines, new, [come for _, come in spans])
    return Site((*old, *new), Shape(edits, within), marks if old and new else {})


def _differences(before: str, after: str) -> list[tuple[Span, Span]]:
    old, new = TOKEN.findall(before), TOKEN.findall(after)
    if len(old) + len(new) > MOST_TOKENS:
        return [((0, len(before)), (0, len(after)))]
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    gone, come = (tokens[head : len(tokens) - tail] for tokens in (old, new))
    at_old, at_new = ([0, *itertools.accumulate(map(len, tokens))][head:] for tokens in (old, new))
    return [
        ((at_old[a], at_old[b]), (at_new[c], at_new[d]))
        for tag, a, b, c, d in SequenceMatcher(None, gone, come, autojunk=False).get_opcodes()
        if tag != "equal"
    ]


def _common(old: Sequence[str], new: Sequence[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(old), len(new)))


def _within(start: str) -> Within:
    """A guess from the line alone. It can only set a site apart, never hide one."""
    opening = re.search(r"""["'#]""", QUOTED.sub("", start))
    return "" if not opening else "comment" if opening[0] == "#" else "string"


def _by_line(lines: Sequence[str], side: list[int], spans: list[Span]) -> dict[int, list[Span]]:
    marks, start = {}, 0
    for n in side:
        end = start + len(lines[n]) - 1
        cut = ((max(a, start) - start, min(b, end) - start) for a, b in spans)
        marks[n] = [(a, b) for a, b in cut if a < b]
        start = end + 1
    return marks
