"""A file's text, addressed by character offsets, and edits to spans of it."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from shippies import source
from shippies.errors import Rejected
from shippies.source import Source, Splice
from shippies.tree import Finding

LINE_END = re.compile(r"\r\n|\r|\n")
DOCS = (".rst", ".md", ".txt", ".markdown", ".mdx", ".adoc", ".rest", ".doctest")
RULE = re.compile(r"""([=~^"'#*+-])\1{2,}""")
"""The line under a title, or over it."""
Span = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Text:
    path: str
    source: Source

    @property
    def content(self) -> str:
        return self.source.text

    @cached_property
    def starts(self) -> list[int]:
        """Where each line starts. A form feed or U+2028 ends no line."""
        return [0, *(found.end() for found in LINE_END.finditer(self.content))]

    def line(self, offset: int) -> int:
        """Counted from 1."""
        return bisect_right(self.starts, offset)

    def line_span(self, offset: int) -> Span:
        """The line that holds `offset`, less its line end."""
        end = LINE_END.search(self.content, offset)
        return self.starts[self.line(offset) - 1], end.start() if end else len(self.content)

    def before(self, offset: int) -> str:
        """What comes before `offset` on its line."""
        return self.content[self.starts[self.line(offset) - 1] : offset]

    def after(self, offset: int) -> str:
        return self.content[offset : self.line_span(offset)[1]]

    def lines(self, start: int, end: int) -> Iterator[Span]:
        """The span cut at its line ends, which are left out."""
        for found in LINE_END.finditer(self.content, start, end):
            yield start, found.start()
            start = found.end()
        yield start, end

    def place(self, offset: int) -> str:
        return f"{self.path}:{self.line(offset)}"

    def finding(self, offset: int, message: str, kind: str = "undecided-use") -> Finding:
        return Finding(kind, message, self.path, self.line(offset))

    def find(self, word: str) -> list[int]:
        """Each place where `word` is not part of a longer identifier."""
        # With the word first, the search skips ahead by its letters: ten times faster than `\b`.
        word = re.escape(word)
        return [m.start() for m in re.finditer(rf"{word}(?<!\w{word})(?!\w)", self.content)]


def spliced(text: Text, edits: Iterable[Splice]) -> str:
    """The content with each span replaced, or `Rejected` if two overlap."""
    ordered = sorted(edits, key=lambda edit: edit[:2])
    for (_, done, _), (start, _, _) in pairwise(ordered):
        if start < done:
            raise Rejected(f"{text.place(start)}: two edits overlap here. Change it by hand first.")
    return source.spliced(text.content, ordered)


class Patch:
    """Edits to spans of files, all in the offsets of the unedited text. A repeat counts once."""

    def __init__(self) -> None:
        self._edits: defaultdict[Text, dict[Splice, None]] = defaultdict(dict)

    def replace(self, text: Text, start: int, end: int, new: str) -> None:
        self._edits[text][start, end, new] = None

    def insert(self, text: Text, offset: int, new: str) -> None:
        self.replace(text, offset, offset, new)

    def contents(self) -> dict[str, str]:
        """The new content of each file that changes, by path."""
        edited = ((t, spliced(t, [*edits, *_rules(t, edits)])) for t, edits in self._edits.items())
        return {text.path: content for text, content in edited if content != text.content}


def _rules(text: Text, edits: Iterable[Splice]) -> Iterator[Splice]:
    """The lines under and over a title stay as long as the title."""
    growth: Counter[int] = Counter()
    for start, end, new in edits if text.path.endswith(DOCS) else ():
        growth[text.line(start)] += len(new) - (end - start)
    for line, more in growth.items():
        width = len(text.after(text.starts[line - 1]))
        under = text.after(text.starts[line]) if line < len(text.starts) else ""
        if RULE.fullmatch(under) and len(under) == width:
            starts = (text.starts[at] for at in (line, line - 2) if at >= 0)
            for start in (start for start in starts if text.after(start) == under):
                yield start, start + width, under[0] * (width + more)
