"""Masking the user's secrets in text."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from shippies.secrets.finding import in_checkout, in_variables, is_distinctive

MASK = "[masked]"
SHORT = 8


@dataclass(frozen=True)
class Secrets:
    values: frozenset[str] = frozenset()
    files: tuple[str, ...] = ()
    """The files outside git that hold any."""

    @classmethod
    def of(cls, root: Path, names: Iterable[str] = ()) -> "Secrets":
        """`names` are variables that hold a secret, whatever they are called."""
        found = set(in_variables(os.environ))
        found.update(v for name in names if is_distinctive(v := os.environ.get(name, "")))
        held = in_checkout(root)
        return cls(frozenset(found.union(*held.values())), tuple(filter(held.get, held)))

    def mask(self, text: str) -> str:
        for spelling, pattern in self._patterns:
            if spelling in text:
                text = pattern.sub(MASK, text)
        for value in self.values:
            # pytest shortens a long value to its two ends.
            if value[:SHORT] in text or value[-SHORT:] in text:
                for size in range(len(value) - 1, SHORT - 1, -1):
                    text = text.replace(f"{value[:size]}...", f"{MASK}...")
                    text = text.replace(f"...{value[-size:]}", f"...{MASK}")
        return text

    @cached_property
    def _patterns(self) -> list[tuple[str, re.Pattern[str]]]:
        """Longest first, as one secret may hold another."""
        spellings = {
            spelling
            for value in self.values
            for spelling in (value, repr(value)[1:-1], quote(value, safe="", errors="replace"))
        }
        return [(s, _pattern(s)) for s in sorted(spellings, key=lambda s: (-len(s), s))]


def _pattern(secret: str) -> re.Pattern[str]:
    """A short one counts only as a word."""
    literal = re.escape(secret)
    return re.compile(literal if len(secret) >= SHORT else rf"(?<![^\W_]){literal}(?![^\W_])")
