"""From a weak model's guesses at a line of a block to the changes that are worth a test."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from subagents.agent.blanks import BLANK
from subagents.excerpts import fenced_blocks

TOKEN = re.compile(r"\s*(?:[\w.]*\d[\w.]*|\w+|[<>=!+*/-]=|\S)")
"""With the space before it, so that tokens join into a line again."""
STRING_OR_COMMENT = re.compile(r""""(\\.|[^"\\])*+"|'(\\.|[^'\\])*+'|(?<!\S)#.*""")
LEAST_LIKENESS, COPY_LIKENESS = 0.3, 0.5


def statement_at(lines: Sequence[str], start: int) -> range:
    """The line, and those that it needs to close its brackets."""
    depth = 0
    for number, line in enumerate(lines[start:], start):
        code = STRING_OR_COMMENT.sub("", line)
        depth += sum(map(code.count, "([")) - sum(map(code.count, ")]"))
        if depth <= 0:
            return range(start, number + 1)
    return range(start, start + 1)


def corrections(code: str, span: range, reply: str) -> list[str]:
    """Versions of `code` that differ from it in the lines of `span`, the smallest change first.

    A guess often holds the right change and a wrong one, so each of its changes is tried alone too.
    A small change is the likelier cure, and the less likely to fit only the tests.
    """
    lines = code.split("\n")
    text = "\n".join(lines[span.start : span.stop])
    known, sizes = {line.strip() for line in lines}, dict[str, int]()
    for guess in _guesses(reply):
        # Models go on to copy the lines that follow. `return True` may be both a copy and a cure.
        if _compared(text, guess).ratio() >= (COPY_LIKENESS if guess in known else LEAST_LIKENESS):
            for size, new in _changes(text, guess):
                sizes.setdefault("\n".join([*lines[: span.start], new, *lines[span.stop :]]), size)
    return [
        new for new in sorted(sizes, key=sizes.__getitem__) if new.count(BLANK) == code.count(BLANK)
    ]


def _guesses(reply: str) -> Iterator[str]:
    blocks = fenced_blocks(reply) or fenced_blocks(f"{reply}\n```") or [reply]
    for line in "\n".join(blocks).splitlines():
        guess = re.sub(r"^\d+\. +", "", line.strip()).strip("`")
        if guess and not guess.startswith(("#", "//")):
            yield guess


def _compared(line: str, guess: str) -> SequenceMatcher[str]:
    old, new = ([token.strip() for token in TOKEN.findall(text)] for text in (line, guess))
    return SequenceMatcher(None, old, new, autojunk=False)


def _changes(text: str, guess: str) -> Iterator[tuple[int, str]]:
    """`text` with all the guess's changes and with each alone, and how many tokens differ."""
    margin = text[: len(text) - len(text.lstrip())]
    old, new = TOKEN.findall(text.lstrip()), TOKEN.findall(guess)
    parts = [part[1:] for part in _compared(text, guess).get_opcodes() if part[0] != "equal"]
    for some in [parts, *([part] for part in parts)] if parts else ():
        tokens = list(old)
        for i, j, k, m in reversed(some):
            # The next token comes along for the guess's space before it, unless it starts a line.
            more = j < len(old) and "\n" not in old[j]
            tokens[i : j + more] = new[k : m + more]
        # The model's own guess comes before a piece of the same size.
        size = sum(max(j - i, m - k) for i, j, k, m in some) + (some != parts)
        yield size, margin + "".join(tokens).lstrip()
