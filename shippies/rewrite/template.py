"""A rewrite's `to`, and the forms that it takes to suit a site."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from shippies.languages import covering, parse, parts, span
from shippies.rewrite.precedence import Level, level_of
from shippies.rewrite.query import METAVARIABLE
from shippies.rewrite.strings import with_fixed_breaks
from shippies.source import indent_unit

if TYPE_CHECKING:
    from ast_grep_py import SgNode

LISTS = re.compile(r".*arguments|argument_list|list|set|tuple|array")


@dataclass(frozen=True)
class Slot:
    name: str
    start: int
    end: int
    node: SgNode
    is_list: bool
    is_whole: bool
    """It stands for a node, not for a part of a name or of a string."""


@dataclass(frozen=True)
class Template:
    text: str
    language: str
    root: SgNode
    slots: tuple[Slot, ...]
    level: Level
    """How tightly it binds, in Python."""

    def without(self, names: list[str]) -> Template:
        """Less these slots, which hold nothing, and a comma for each."""
        slot = next((slot for slot in self.slots if slot.name in names), None)
        if slot is None:
            return self
        head, tail = self.text[: slot.start], self.text[slot.end :]
        parent = slot.node.parent()
        if parent and parent.kind() == "tuple" and len(parts(parent)) == 2:
            close = span(parent)[1] - 1 - slot.end
            tail = tail[:close].rstrip().removesuffix(",") + "," + tail[close:]
        if comma := re.match(r"\s*,\s*", tail):
            tail = tail[comma.end() :] if not re.match(r"\s*,\s*\)", tail) else tail.lstrip()
        head = re.sub(r",\s*\Z", "", head) if not comma or tail.startswith(",") else head
        tail = tail.removeprefix(",") if head.endswith("(") else tail
        return template(head + tail, self.language).without(names)

    def indented(self, unit: str) -> Template:
        """Indented in steps of the file's unit."""
        own = indent_unit(self.text)
        if not unit or own in ("", unit):
            return self
        text = re.sub(r"\n[ \t]+", lambda found: found[0].replace(own, unit), self.text)
        return template(text, self.language)

    def exploded(self, unit: str, separator: str, last: str) -> Template:
        """With the items of its closing list on lines of their own, if they hold a slot."""
        close = len(self.text) - 1
        holder = covering(self.root, close, close + 1)
        if "\n" in self.text or not LISTS.fullmatch(holder.kind()):
            return self
        items = [self.text[slice(*span(item))] for item in parts(holder)]
        if not METAVARIABLE.search(" ".join(items)):
            return self
        last = "," if holder.kind() == "tuple" else last
        body = separator.replace("\n", f"\n{unit}").join(items) + last
        head = self.text[: span(holder)[0] + 1]
        return template(f"{head}\n{unit}{body}\n{self.text[close]}", self.language)


def as_code(text: str) -> str:
    """With a name of the same length for each metavariable."""
    return METAVARIABLE.sub(lambda found: "_" * len(found[1]) + found[2], text)


@lru_cache(maxsize=256)
def template(text: str, language: str) -> Template:
    root = parse(as_code(text).replace("\0", "\n"), language)
    slots = []
    for found in METAVARIABLE.finditer(text):
        node = covering(root, *found.span())
        is_whole = span(node) == found.span() and "string" not in node.kind()
        slots.append(Slot(found[2], *found.span(), node, found[1] == "$$$", is_whole))
    level = _level(root) if language == "python" else Level.ATOM
    return Template(with_fixed_breaks(text, [root]), language, root, tuple(slots), level)


def _level(root: SgNode) -> Level:
    if [node.kind() for node in root.named_children()] != ["expression_statement"]:
        return Level.STATEMENT
    first, *rest = root.named_children()[0].children()
    if first.kind().endswith("assignment"):
        return Level.STATEMENT
    return Level.TUPLE if rest else level_of(first)
