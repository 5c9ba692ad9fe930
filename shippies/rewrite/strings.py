"""Keeping the value of strings whose text, or whose neighbours, a rewrite moves."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from shippies.languages import span
from shippies.rewrite.fold import STRING
from shippies.rewrite.matches import Unfit

if TYPE_CHECKING:
    from ast_grep_py import SgNode

FIXED_BREAK = "\0"
"""Stands for a line break inside a string, so that indenting passes it by. No source holds it."""
LITERAL = re.compile(r"(?!concatenated).*(string|heredoc|nowdoc|text_block).*")
OPENING = re.compile(r"""(\w*)("{3}|'{3}|["'`])""")


def fixed_breaks(node: SgNode) -> Iterator[tuple[int, int]]:
    """The spans of the strings under `node` that run over several lines."""
    if "\n" not in node.text():
        return
    if LITERAL.fullmatch(node.kind()):
        yield span(node)
        return
    for child in node.named_children():
        yield from fixed_breaks(child)


def with_fixed_breaks(text: str, nodes: list[SgNode]) -> str:
    for start, end in {where for node in nodes for where in fixed_breaks(node)}:
        text = text[:start] + text[start:end].replace("\n", FIXED_BREAK) + text[end:]
    return text


def opening(node: SgNode) -> tuple[str, str] | None:
    """The prefix and the quote of the string of which `node` is the text."""
    for string in (node, *node.ancestors()[:1]):
        is_string = LITERAL.fullmatch(string.kind()) and not _is_text(string)
        if is_string and (found := OPENING.match(string.text())):
            return found[1].lower(), found[2]
    return None


def _is_text(node: SgNode) -> bool:
    return node.kind().endswith(("_content", "_fragment"))


def check_quoting(code: str, origin: SgNode, place: SgNode) -> None:
    """`Unfit` unless `code` reads the same in `place` as where it was captured."""
    source, target = opening(origin) if _is_text(origin) else None, opening(place)
    if source == target:
        return
    if target is None:
        special = r"\W"
    else:
        prefixes = (source[0] if source else "r") + target[0]
        special = f"[\n{FIXED_BREAK}{target[1][0]}]"
        special += r"|\\" * (prefixes.count("r") == 1)
        special += "|[{}]" * ("f" in prefixes or "`" in target or "`" in (source or ()))
    if re.search(special, code):
        raise Unfit("the text of a string would change its meaning in the new place")


def for_f_string(code: str, place: SgNode, was: str = "") -> str:
    """`code` as any Python reads it in `place`, which may be inside an f-string's braces."""
    above = place.ancestors()
    fields = [node for node in above if node.kind() == "interpolation"]
    if not fields:
        return code
    if any(child.kind() == "=" for field in fields for child in field.children()):
        raise Unfit("the f-string prints this code's own text")
    quotes = [found[1] for node in above if node.kind() == "string" and (found := opening(node))]
    # What the field already holds, the project's Python allows.
    banned = [text for text in (*quotes, "\\", "#", "\n") if text not in was]
    for quote, other in ('"', "'"), ("'", '"'):
        if quote in banned and other not in banned:
            code = _requoted(code, quote, other)
    if any(text in code for text in banned):
        raise Unfit("an f-string cannot hold the new code's quotes, backslashes or line breaks")
    return f"({code})" if code.startswith("{") else code


def _requoted(code: str, quote: str, other: str) -> str:
    def swap(string: re.Match[str]) -> str:
        is_plain = string[0].count(quote) == 2 and other not in string[0]
        return string[0].replace(quote, other) if is_plain else string[0]

    return re.sub(STRING, swap, code)
