"""A line with parts left out. A weak model copies what it is shown, but fills a blank afresh."""

import keyword
import re
from collections.abc import Iterator, Sequence

BLANK = "___"
PIECE = re.compile(r""""[^"]*"|'[^']*'|is not\b|not in\b|\w+|[<>=!+*/-]=|//|<<|>>|\*\*|\s+|\S""")
OPERATOR = re.compile(r"[-+*/<>&|]|//|[<>=!]=|and|or|is|is not|not in")


def blanked(line: str) -> Iterator[str]:
    """The line without its operators, and the line without its values, if it has any."""
    pieces = ["", *PIECE.findall(line), ""]
    for is_left_out in (_is_operator, _is_value):
        inner = range(1, len(pieces) - 1)
        text = "".join(BLANK if is_left_out(pieces, n) else pieces[n] for n in inner)
        if text != line:
            yield text


def _is_operator(pieces: Sequence[str], at: int) -> bool:
    is_between = pieces[at - 1] == " " == pieces[at + 1]
    return pieces[at] in ("True", "False") or (is_between and bool(OPERATOR.fullmatch(pieces[at])))


def _is_value(pieces: Sequence[str], at: int) -> bool:
    """A number, or a name that is read. Functions, attributes and what is assigned to stay."""
    before, piece, *later = pieces[at - 1 :]
    is_word = (piece.isidentifier() or piece.isdigit()) and not keyword.iskeyword(piece)
    is_target = "=" in later or ("for" in pieces[:at] and "in" in later)
    return is_word and not is_target and before != "." and later[0] not in ("(", "[", ".")
