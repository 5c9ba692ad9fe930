"""Reading the files that people type: a plan, a config, CODEOWNERS."""

from pathlib import Path

from shippies.errors import Refused
from shippies.source import line_at
from shippies.tree import Tree

NO_BREAK_SPACE = "\xa0"


def read_typed(file: Path, limit: int) -> str:
    try:
        with file.open("rb") as stream:
            return typed_text(str(file), stream.read(limit + 1), limit)
    except OSError as error:
        raise Refused(f"{file}: {error.strerror}.") from None


def typed_in(tree: Tree, path: str, limit: int) -> str:
    _require_size(path, tree.size(path), limit)
    return typed_text(path, tree.read(path), limit)


def typed_text(name: str, data: bytes, limit: int) -> str:
    """With no byte order mark, and one kind of line end."""
    _require_size(name, len(data), limit)
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refused(f"{name}:{line}: this is not UTF-8. Save the file as UTF-8.") from None


def _require_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise Refused(f"{name}:1: this file may hold {limit:,} bytes at most. Make it smaller.")


def unseen_cause(text: str, line: int) -> str:
    """A sentence for a mistake at `line` that an editor may not show, or nothing."""
    above = "\n".join(text.split("\n")[:line])
    # A parser often notices only on the next line.
    if (at := above.rfind(NO_BREAK_SPACE)) < 0 or line_at(above, at) < line - 1:
        return ""
    return f" Line {line_at(above, at)} has a no-break space. Type a plain one."
