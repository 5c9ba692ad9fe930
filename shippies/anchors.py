"""Replacing the one place that a text quotes."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from unicodedata import normalize

from shippies.errors import Absent, Rejected
from shippies.source import indent_at, indent_unit, line_at, line_end, line_start, newline_at

SHOWN = 20
LINE_END = r"(?:\r?\n|\Z)"
INSIDE_WORD = re.compile(r"(?<=[\w\u0300-\u036f])[\w\u0300-\u036f]|(?<=\d)\.\d|(?<=\d\.)\d")
"""A number such as `1.5` is one word."""
LINE = re.compile(r"(?m)^([ \t]*)(\S.*)")
INDENT = re.compile(r"(?m)^[ \t]*(?=\S)")


def replace_anchor(path: str, text: str, find: str, replace: str) -> str:
    """Match `find` exactly, else ignoring whitespace. Anything but one match is `Rejected`."""
    find, replace = find.replace("\r\n", "\n"), replace.replace("\r\n", "\n")
    if not find.strip():
        raise Rejected(f"{path}: the text to find is blank. Quote the code to replace.")
    matches = list(_matches(text, _exact(find)))
    if not matches:
        find, replace = _without_shared_blank_lines(find, replace)
        matches = list(_matches(text, _loose(find)))
    if not matches:
        raise Absent(_missing(path, text, find))
    if len(matches) > 1:
        raise Rejected(_ambiguous(path, text, matches))
    return _replaced(text, *matches[0], find, replace)


def _exact(find: str) -> str:
    lines = r"\r?\n".join(map(re.escape, find.removesuffix("\n").split("\n")))
    # A match that starts with a line end takes all of it.
    return r"(?<!\r)" * find.startswith("\n") + lines + LINE_END * find.endswith("\n")


def _loose(find: str) -> str:
    tokens = re.findall(r"\w+|\S", find)
    pattern: str = re.escape(tokens[0])
    for previous, token in pairwise(tokens):
        pattern += r"\s+" if INSIDE_WORD.match(previous[-1] + token[0], 1) else r"\s*"
        pattern += re.escape(token)
    return pattern + rf"[ \t]*{LINE_END}" * find.endswith("\n")


def _matches(text: str, pattern: str) -> Iterator[tuple[int, int]]:
    """Overlapping matches count, since either could be the one that was meant."""
    search, start = re.compile(pattern).search, 0
    while found := search(text, start):
        if not any(INSIDE_WORD.match(text, edge) for edge in found.span()):
            yield found.span()
        start = found.start() + 1


def _without_shared_blank_lines(find: str, replace: str) -> tuple[str, str]:
    """A loose match has no whitespace at its edges, so none is put back there."""
    while find.startswith("\n"):
        find, replace = find[1:], replace.removeprefix("\n")
    while find.endswith("\n\n"):
        find, replace = find[:-1], replace[:-1] if replace.endswith("\n\n") else replace
    return find.rstrip(" \t"), replace.removesuffix(find[len(find.rstrip(" \t")) :])


def _replaced(text: str, start: int, end: int, find: str, replace: str) -> str:
    lead = text[line_start(text, start) : start]
    is_exact = text[start:end].replace("\r\n", "\n").rstrip("\n") == find.rstrip("\n")
    if lead.strip() or find.startswith("\n"):
        if not is_exact:
            first, newline, rest = replace.removeprefix(indent_at(find, 0)).partition("\n")
            below = find.partition("\n")[2], text[start:end].partition("\n")[2]
            replace = first + newline + _reindented(rest, *below, text)
    else:
        start -= len(lead)
        if _starts_after_indentation(lead, find, replace, is_exact):
            replace = lead + replace
        else:
            replace = _reindented(replace, find, text[start:end], text)
        if replace and find.endswith("\n") and not replace.endswith("\n"):
            replace += "\n"
    if find.endswith("\n") and not text.endswith("\n", 0, end):
        replace = replace.removesuffix("\n")
    return text[:start] + replace.replace("\n", newline_at(text, start)) + text[end:]


def _starts_after_indentation(lead: str, find: str, replace: str, is_exact: bool) -> bool:
    """Whether the quote left out only its first line's indentation, and `replace` does the same."""
    if not (is_exact and lead and replace):
        return False
    if "\n" in find.strip():
        return True
    first, _, rest = replace.partition("\n")
    indents = INDENT.findall(rest)
    if find.endswith("\n") or find[0].isspace() or not indents:
        return False
    if first.rstrip().endswith((":", "{", "(", "[")) and indents[0] == lead:
        return False
    return all(indent.startswith(lead) for indent in indents)


def _reindented(replace: str, find: str, matched: str, text: str) -> str:
    """Indent `replace` as the file indents the lines that `find` quotes."""
    quoted, actual = INDENT.findall(find), INDENT.findall(matched)
    if not quoted or not actual:
        return replace
    if len(quoted) != len(actual):
        quoted, actual = quoted[:1], actual[:1]
    # A line that is only quoted stays in its block, even where the quote has it in another.
    lines = LINE.findall(find)
    times = Counter(lines)
    kept: dict[tuple[str, str], str] = {
        line: own for line, own in zip(lines, actual, strict=False) if times[line] == 1
    }
    known: dict[str, str] = dict(zip(reversed(quoted), reversed(actual), strict=True))
    unit = indent_unit(find) or indent_unit(replace) or "    "
    file_unit = indent_unit(matched) if indent_unit(find) else ""
    if "\t" in (actual[0] or indent_unit(text)) and (known != {"": ""} or "\t" not in replace):
        file_unit = "\t"

    def convert(found: re.Match[str]) -> str:
        indent, code = found[1], found[2]
        if (indent, code) in kept:
            return kept[indent, code] + code
        base = max((k for k in known if indent.startswith(k)), key=len, default=min(known, key=len))
        extra = indent[len(base) :].replace(unit, file_unit or unit)
        less = base[len(indent) :].replace(unit, file_unit or unit)
        return known[base][: max(0, len(known[base]) - len(less))] + extra + code

    return LINE.sub(convert, replace)


def _ambiguous(path: str, text: str, matches: list[tuple[int, int]]) -> str:
    places = []
    for start, end in matches[:SHOWN]:
        start = end - len(text[start:end].lstrip())
        line = text[line_start(text, start) : line_end(text, start)].strip()
        places.append(f"\n  {path}:{line_at(text, start)}: {line[:200]}")
    more = f"\n  and {len(matches) - SHOWN} more" if len(matches) > SHOWN else ""
    head = f"{path}: the text to find is in {len(matches)} places. Quote more, to single one out."
    return head + "".join(places) + more


def _missing(path: str, text: str, find: str) -> str:
    lines, wanted = text.split("\n"), find.strip().split("\n")[:SHOWN]
    words = [set(re.findall(r"\w+|\S", line)) for line in lines]
    wanted_words = [set(re.findall(r"\w+|\S", line)) for line in wanted]

    def shared(at: int) -> float:
        pairs = zip(wanted_words, words[at : at + len(wanted)], strict=False)
        return sum(len(a & b) / (len(a | b) or 1) for a, b in pairs)

    def likeness(at: int) -> float:
        window = "".join("".join(lines[at : at + len(wanted)]).split())
        return SequenceMatcher(None, "".join("".join(wanted).split())[:2000], window[:2000]).ratio()

    # Comparing characters is slow, so only the places that share the most words get that far.
    best = max(sorted(range(len(lines)), key=shared, reverse=True)[:50], key=likeness)
    shown = "".join(f"\n  {line.rstrip()[:200]}" for line in lines[best : best + len(wanted)])
    nearest = f" The nearest is at {path}:{best + 1}:{shown}" if likeness(best) else ""
    if find.strip() not in text and normalize("NFC", find.strip()) in normalize("NFC", text):
        nearest = f" Its accents are encoded otherwise there: copy it from the file.{nearest}"
    return f"{path}: the text to find is not there.{nearest}"
