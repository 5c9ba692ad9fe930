"""Whether a benchmark prints what it printed before, where that is stable."""

import re
from collections.abc import Sequence
from itertools import zip_longest

WORD = re.compile(r"[-+]?\d[\d.]*(?:e[-+]?\d+)?|\w+|\S")
# Rounded, a duration can be the same in every run of the base, and is still meant to change.
DURATION = re.compile(r"\b\d[\d.]* ?(?:[nuµm]?s|[nuµm]?secs?|seconds?|loops?)\b")
ABOUT_TIME = re.compile(r"(?i)\b(?:time|took|elapsed|duration|seconds|per second)\b|/s\b")
FRACTION = re.compile(r"\d+\.\d+")
PLACE = re.compile(r"(?<=\.py):\d+")
SHOWN = 200


def difference(before: Sequence[str], after: Sequence[str]) -> str | None:
    """The first line of a run in `after` that departs from what all in `before` agree on."""
    old = [_lines(output) for output in before]
    for new in map(_lines, dict.fromkeys(after)):
        if found := _departure(old, new):
            was, now = (repr(line[:SHOWN] + "..." * (len(line) > SHOWN)) for line in found)
            return f"{now} in place of {was}"
    return None


def _lines(output: str) -> list[str]:
    lines = PLACE.sub("", DURATION.sub("…", output)).splitlines()
    return [FRACTION.sub("…", line) if ABOUT_TIME.search(line) else line for line in lines]


def _departure(old: Sequence[list[str]], new: list[str]) -> tuple[str, str] | None:
    if len({len(lines) for lines in old}) > 1 or _is_shuffled(old):
        lost = set(old[0]).intersection(*old[1:]).difference(new)
        return next(((line, "") for line in old[0] if line in lost), None)
    for now, *was in zip_longest(new, *old, fillvalue=""):
        if not _fits(now, was):
            return was[0], now
    return None


def _is_shuffled(runs: Sequence[list[str]]) -> bool:
    return len(set(map(tuple, runs))) > 1 and len({tuple(sorted(run)) for run in runs}) == 1


def _fits(line: str, earlier: Sequence[str]) -> bool:
    if len(set(earlier)) == 1:
        return line == earlier[0]
    words, now = [WORD.findall(one) for one in earlier], WORD.findall(line)
    if _is_shuffled(words):
        return sorted(now) == sorted(words[0])
    if len(set(map(len, words))) > 1:
        return True
    columns = zip_longest(now, *words)
    return all(word == was[0] for word, *was in columns if len(set(was)) == 1)
