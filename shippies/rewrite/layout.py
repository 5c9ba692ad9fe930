"""Where a replacement's lines and a site's comments go."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from shippies.languages import parts, span
from shippies.rewrite.matches import Match, Unfit
from shippies.rewrite.template import Template
from shippies.source import Splice, indent_at, indent_unit, line_end, line_start

if TYPE_CHECKING:
    from ast_grep_py import SgNode

BLOCK = re.compile(
    r".*(block|body|body_statement|statement_list|statements|compound_statement|_unit|_case)"
    r"|module|program|source_file|chunk|then|declaration_list"
)


def shifted(code: str, old: str, new: str) -> str:
    """Move all lines but the first from one indentation to another."""
    if old == new or "\n" not in code:
        return code
    return re.sub(rf"\n{old}(?![ \t]*\r?\n)", f"\n{new}", code)


def starts_line(text: str, offset: int) -> bool:
    return not text[line_start(text, offset) : offset].strip()


def statement_of(node: SgNode) -> SgNode | None:
    """The statement of a block that `node` makes up on its own, if it does."""
    parent = node.parent()
    if parent and parent.kind() == "expression_statement" and len(parts(parent)) == 1:
        node, parent = parent, parent.parent()
    return node if parent and BLOCK.fullmatch(parent.kind()) else None


def laid_out(to: Template, text: str, match: Match) -> Template:
    """`to`, with the site's indentation and its way of breaking a list over lines."""
    if empty := [name for name, capture in match.captures.items() if not capture.nodes]:
        if any(slot.name in empty and not slot.is_list for slot in to.slots):
            raise Unfit("a metavariable of the replacement matched nothing here")
        to = to.without(empty)
    if "\n" in to.text:
        return to.indented(indent_unit(text))
    closing = re.search(r"\n[ \t]*[)\]}]\Z", text[match.start : match.end])
    inner = [c for c in match.captures.values() if c.nodes and starts_line(text, c.start)]
    inner = [c for c in inner if c.start > match.start]
    if not closing or not inner:
        return to
    last = max(capture.end for capture in match.captures.values())
    has_comma = text[last : match.end].lstrip().startswith(",")
    unit = indent_at(text, min(c.start for c in inner)).removeprefix(indent_at(text, match.start))
    return to.exploded(unit, ",\n" if has_comma or len(inner) > 1 else ", ", "," * has_comma)


def with_comments(
    code: str, ends: dict[str, int], comments: list[tuple[int, str]], text: str, match: Match
) -> str:
    """Put each comment beside the capture that it followed, or else beside the whole site.

    `ends` says where in `code` each capture ends.
    """
    newline = "\r\n" if "\r\n" in text[match.start : match.end] else "\n"
    beside, rest = [], []
    for start, comment in comments:
        owners = [n for n in ends if line_start(text, start) < match.captures[n].end <= start]
        owner = max(owners, key=lambda name: match.captures[name].end, default=None)
        stop = re.compile(r"\r?\n").search(code, ends[owner]) if owner else None
        if stop and "\\" not in code and "\n" not in comment:
            beside.append((stop.start(), comment))
        else:
            rest.append(comment)
    for at, comment in sorted(beside, key=lambda pair: pair[0])[::-1]:
        code = f"{code[:at]}  {comment}{code[at:]}"
    if not rest:
        return code
    indent = indent_at(text, match.start)
    if opened := re.match(r"[^\n]*[(\[{]\r?\n([ \t]*)", code):
        lines = "".join(f"{comment}{newline}{opened[1]}" for comment in rest)
        return code[: opened.end()] + lines + code[opened.end() :]
    if starts_line(text, match.start) and statement_of(match.node):
        return "".join(f"{comment}{newline}{indent}" for comment in rest) + code
    raise Unfit("the replacement has no place for the comments in it")


def removal(text: str, match: Match, gone: set[int], filler: str) -> Splice:
    """Take out a whole statement. `filler` stays where a block would be left empty."""
    statement = statement_of(match.node)
    if statement is None:
        raise Unfit("only a whole statement can be replaced with nothing")
    start, end = span(statement)
    block = statement.ancestors()[0]
    others = [span(node)[0] for node in parts(block) if node != statement]
    first, last = line_start(text, start), line_end(text, end)
    if block.parent() and filler and gone.issuperset(others):
        return start, end, filler
    if not (text[first:start] + text[end:last]).strip():
        return first, last, ""
    if text[first:start].rstrip().endswith(";") and filler:
        return start, end, filler
    return start, last - len(text[end:last].lstrip(" \t;")), ""
