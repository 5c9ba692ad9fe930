"""A file's bytes as text, and back, with no other byte moved."""

from __future__ import annotations

import codecs
import io
import re
import tokenize
from dataclasses import dataclass
from itertools import pairwise

from shippies.errors import Rejected
from shippies.languages import language_of
from shippies.tree import LARGEST_FILE, TOO_LARGE

MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


@dataclass(frozen=True)
class Source:
    path: str
    text: str
    """Line ends are untouched. A byte order mark is not part of it."""
    mark: bytes = b""

    @classmethod
    def decode(cls, path: str, data: bytes) -> Source:
        """UTF-8, unless a byte order mark or Python's coding line says otherwise."""
        if len(data) > LARGEST_FILE:
            raise Rejected(f"{path}: {TOO_LARGE}.")
        mark = next((mark for mark in MARKS if data.startswith(mark)), b"")
        encoding = MARKS.get(mark) or _declared(path, data)
        try:
            text = data[len(mark) :].decode(encoding)
        except (UnicodeError, LookupError):
            raise Rejected(f"{path}: is not {encoding} text, so it cannot be edited.") from None
        if "\0" in text:
            raise Rejected(f"{path}: is a binary file, so it cannot be edited.")
        return cls(path, text, mark)

    def encode(self, text: str) -> bytes:
        """The bytes of a new version. If that changes the coding line, they follow it."""
        try:
            encoding = MARKS.get(self.mark) or _declared(self.path, text.encode())
            return self.mark + text.encode(encoding)
        except UnicodeEncodeError as error:
            raise Rejected(
                f"{self.path}:{line_at(text, error.start)}: {text[error.start]!r} cannot be "
                f"written in the file's encoding, {error.encoding}. Use an escape."
            ) from None

    @property
    def newline(self) -> str:
        return newline_at(self.text, 0)


def _declared(path: str, data: bytes) -> str:
    if language_of(path, data) != "python":
        return "utf-8"
    # The line that declares an encoding, or the one above it, may itself be in that encoding.
    lines = (line.decode("ascii", "ignore").encode() for line in io.BytesIO(data))
    try:
        return tokenize.detect_encoding(lines.__next__)[0]
    except SyntaxError as error:
        raise Rejected(f"{path}:1: {error.msg}.") from None


def text_of(data: bytes) -> str:
    """For searching and showing only: bytes that are not UTF-8 are lost."""
    return data.decode("utf-8-sig", errors="replace")


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    """Where the next line starts."""
    return text.find("\n", offset) + 1 or len(text)


def newline_at(text: str, offset: int) -> str:
    """The end of the line at `offset`, or of the one above if it has none."""
    end = text.rfind("\n", 0, line_end(text, offset))
    return "\r\n" if text[end - 1 : end + 1] == "\r\n" else "\n"


def indent_at(text: str, offset: int) -> str:
    line = text[line_start(text, offset) : line_end(text, offset)]
    return line[: len(line) - len(line.lstrip(" \t"))]


def indent_unit(text: str) -> str:
    """What `text` most often adds to go one level deeper. Nothing, if it never does."""
    indents = re.findall(r"(?m)^[ \t]*(?=[^\s*])", text)
    steps = [
        inner[len(outer) :]
        for outer, inner in pairwise(indents)
        if inner != outer and inner.startswith(outer)
    ]
    return max(sorted(set(steps), key=len), key=steps.count, default="")


Splice = tuple[int, int, str]
"""A start, an end, and the text to put between them."""


def spliced(text: str, splices: list[Splice]) -> str:
    """`text` with splices made that do not overlap. Inserts at one spot keep their order."""
    parts, done = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:]])
