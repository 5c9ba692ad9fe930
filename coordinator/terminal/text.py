"""Colours and layout for a terminal."""

import os
import sys
from collections.abc import Iterable, Sequence

from coordinator.words import harmless, told
from shippies.plural import count
from shippies.tree import Finding

COLOURS = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
LOOKS = {
    "done": ("✓", "green"),
    "partial": ("◐", "yellow"),
    "failed": ("✗", "red"),
    "blocked": ("⊘", "yellow"),
    "SUCCESS": ("✓", "green"),
    "REVIEW": ("!", "yellow"),
    "ERROR": ("✗", "red"),
}


def paint(text: str, colour: str) -> str:
    wanted = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return f"\x1b[{COLOURS[colour]}m{harmless(text)}\x1b[0m" if wanted else harmless(text)


def marked(status: str, text: str) -> str:
    mark, colour = LOOKS.get(status, ("·", "dim"))
    return paint(f"{mark} {text}", colour)


def indented(text: str, width: int) -> list[str]:
    return [" " * width + line for line in harmless(text).split("\n")]


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 100 else f"{seconds // 60:.0f} min {seconds % 60:.0f} s"


def findings(found: Sequence[Finding], most: int | None = None) -> list[str]:
    texts = told(found)
    lines = [line for text in texts[:most] for line in indented(text, 4)]
    if most and len(texts) > most:
        lines.append(f"    and {len(texts) - most} more: shippies-coord show")
    return ["", paint(f"  {count(len(texts), 'finding')}:", "yellow"), *lines] if texts else []


def patch(text: str) -> str:
    """A diff in colour on a terminal, and exactly as it is anywhere else."""
    if not sys.stdout.isatty():
        return text
    starts = (("diff ", "bold"), ("+", "green"), ("-", "red"), ("@@", "cyan"), ("#", "yellow"))
    return "\n".join(_by_start(line, starts) for line in text.split("\n"))


def _by_start(line: str, starts: Iterable[tuple[str, str]]) -> str:
    colour = next((colour for start, colour in starts if line.startswith(start)), None)
    return paint(line, colour) if colour else harmless(line)
