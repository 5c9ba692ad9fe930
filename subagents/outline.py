"""The functions and classes of a file, in any language that ast-grep knows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from shippies.languages import language_of, parse

FUNCTION = re.compile(r"(\w*function|method|constructor)(_definition|_declaration|_item)?")
CONTAINER = re.compile(
    r"(class|struct|enum|interface|trait|mod|module|type)(_definition|_declaration|_item|_spec)?"
)
DEEPEST = 12


@dataclass(frozen=True)
class Definition:
    name: str
    """Dotted, within its file."""
    span: range
    """Its lines, counted from 0, with its decorators."""
    heading: str
    is_function: bool


def lines_of(text: str) -> list[str]:
    """With their ends. Unlike `str.splitlines`, this agrees with parsers on what a line is."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def definitions(path: str, text: str) -> list[Definition]:
    """In the order of the file. Those inside a function are part of it."""
    language = language_of(path)
    return list(_within(parse(text, language), "", DEEPEST)) if language else []


def _within(parent: SgNode, prefix: str, depth: int) -> Iterator[Definition]:
    for node in parent.children() if depth else ():
        kind = node.kind()
        is_function = bool(FUNCTION.fullmatch(kind))
        name = node.field("name") if is_function or CONTAINER.fullmatch(kind) else None
        if name is None:
            place = node.range()
            if place.start.line < place.end.line or kind == "block":
                yield from _within(node, prefix, depth - 1)
            continue
        place = (parent if parent.kind() == "decorated_definition" else node).range()
        span = range(place.start.line, place.end.line + 1)
        heading = node.text().partition("\n")[0].strip()[:120]
        yield Definition(prefix + name.text(), span, heading, is_function)
        if not is_function:
            yield from _within(node, f"{prefix}{name.text()}.", depth - 1)


def outline(path: str, text: str) -> str:
    return "\n".join(
        f"{'  ' * found.name.count('.')}{found.span.start + 1}-{found.span.stop} {found.heading}"
        for found in definitions(path, text)
    )
