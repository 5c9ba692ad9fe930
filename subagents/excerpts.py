"""Which parts of a file an editor is shown, and how."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from subagents.outline import Definition, definitions, lines_of

SHORT_FILE = 30
LONG_FUNCTION = 120
AROUND = 10
IMPORT = re.compile(r"(import|from|use|using|#include)\b")
FENCE = re.compile(r"(?ms)^[ \t]*+(`{3,}+)[^`\n]*+\n(.*?)(?:(^[ \t]*+\1`*+[ \t]*+$)|\Z)")
"""A block that is never closed matches too, or the search would start again at each line."""


@dataclass(frozen=True)
class Excerpt:
    path: str
    span: range
    """Lines, counted from 0."""
    code: str
    total: int

    @classmethod
    def of(cls, path: str, lines: Sequence[str], span: range) -> "Excerpt":
        span = range(max(span.start, 0), min(span.stop, len(lines)))
        return cls(path, span, "".join(lines[span.start : span.stop]), len(lines))

    def text(self) -> str:
        """With no number on each line: they cost tokens, and get copied into anchors."""
        part = f", lines {self.span.start + 1}-{self.span.stop} of {self.total}"
        return f"{self.path}{part * (len(self.span) < self.total)}:\n{fenced(self.code)}"


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    body = code.replace("\r\n", "\n").removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def fenced_blocks(reply: str) -> list[str]:
    return [found[2] for found in FENCE.finditer(reply.replace("\r\n", "\n")) if found[3]]


def clipped(text: str, limit: int) -> str:
    """The start and the end of a long text, where a failure has its cause and its summary."""
    if len(text) <= limit:
        return text
    # The dots touch the text, since that is how the half of a secret is known and masked.
    return f"{text[: limit // 2]}...\n[cut]\n...{text[len(text) - limit // 2 :]}"


def around_sites(path: str, text: str, sites: Sequence[range]) -> list[Excerpt]:
    """What it takes to change the sites at once: their functions, and the file's imports."""
    lines = lines_of(text)
    if len(lines) <= SHORT_FILE:
        return [Excerpt.of(path, lines, range(len(lines)))]
    found = definitions(path, text)
    head = lines[: found[0].span.start if found else 100]
    imports = [n for n, line in enumerate(head) if IMPORT.match(line)][-SHORT_FILE:] or [0]
    spans = [range(max(imports[0], imports[-1] - SHORT_FILE), imports[-1] + 2)]
    for site in sites:
        function = function_at(site, found)
        spans.append(function or range(site.start - AROUND, site.stop + AROUND))
    return [Excerpt.of(path, lines, span) for span in joined(spans, gap=3)]


def function_at(site: range, found: Iterable[Definition]) -> range | None:
    """The lines of the function that holds `site`, unless it is too long to show."""
    for definition in found:
        span = definition.span
        if definition.is_function and span.start <= site.start and site.stop <= span.stop:
            return span if len(span) <= LONG_FUNCTION else None
    return None


def joined(spans: Iterable[range], gap: int) -> list[range]:
    """The spans in order, made one wherever fewer than `gap` lines lie between."""
    found: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if found and span.start < found[-1].stop + gap:
            found[-1] = range(found[-1].start, max(found[-1].stop, span.stop))
        else:
            found.append(span)
    return found
