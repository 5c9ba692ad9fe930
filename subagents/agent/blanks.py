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
    inner, targets = range(1, len(pieces) - 1), _targets(pieces)
    operators = {n for n in inner if _is_operator(pieces, n)}
    values = {n for n in inner if _is_value(pieces, n) and n not in targets}
    for left_out in (operators, values):
        text = "".join(BLANK if n in left_out else pieces[n] for n in inner)
        if text != line:
            yield text


def _is_operator(pieces: Sequence[str], at: int) -> bool:
    is_between = pieces[at - 1] == " " == pieces[at + 1]
    return pieces[at] in ("True", "False") or (is_between and bool(OPERATOR.fullmatch(pieces[at])))


def _is_value(pieces: Sequence[str], at: int) -> bool:
    """A number or a name, but no function or attribute."""
    before, piece, after = pieces[at - 1 : at + 2]
    is_word = (piece.isidentifier() or piece.isdigit()) and not keyword.iskeyword(piece)
    return is_word and before != "." and after not in ("(", "[", ".")


def _targets(pieces: Sequence[str]) -> set[int]:
    """What may be assigned to: all before the last `=`, and from a `for` to the last `in`."""
    last = {piece: n for n, piece in enumerate(pieces)}
    loop = range(pieces.index("for"), last.get("in", 0)) if "for" in last else ()
    return {*range(last.get("=", 0)), *loop}
