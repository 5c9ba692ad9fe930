"""Finding out where brackets are needed in any language, by asking its grammar."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shippies.languages import covering, parse, parts, span

if TYPE_CHECKING:
    from ast_grep_py import SgNode

WITHOUT_BRACKETS = ("bash", "css", "html", "json", "markdown", "yaml")
"""Where round brackets do something other than group."""
STATEMENT = re.compile(r".*(statement|declaration|definition|_item)")


@dataclass(frozen=True)
class Hole:
    """A place in some code."""

    language: str
    before: str
    after: str

    @classmethod
    def at(cls, node: SgNode, text: str, language: str) -> Hole:
        """The place of `node`, with only its statement around it if that parses on its own."""
        start, end = span(node)
        statement = next((a for a in node.ancestors() if STATEMENT.fullmatch(a.kind())), node)
        first, last = span(statement)
        near = cls(language, text[first:start], text[end:last] + "\n")
        alone = near.node(text[start:end])
        if statement != node and alone and alone.kind() == node.kind():
            return near
        return cls(language, text[:start], text[end:])

    def inside(self, before: str, after: str) -> Hole:
        return Hole(self.language, self.before + before, after + self.after)

    def node(self, code: str) -> SgNode | None:
        """What `code` is read as in this place, if it is read as one thing."""
        where = len(self.before), len(self.before) + len(code)
        node = covering(parse(self.before + code + self.after, self.language), *where)
        is_sound = span(node) == where and not node.find(kind="ERROR")
        return node if is_sound and not node.inside(kind="ERROR") else None

    def expression(self, code: str) -> SgNode | None:
        """What `code` is read as inside brackets."""
        group = None if self.language in WITHOUT_BRACKETS else self.node(f"({code})")
        return self.inside("(", ")").node(code) if group and len(parts(group)) == 1 else None

    def needs_brackets(self, code: str) -> bool:
        if code.isidentifier() or not (meant := self.expression(code)):
            return False
        bare = self.node(code)
        return not bare or bare.kind() != meant.kind() or self._is_forbidden(bare)

    def _is_forbidden(self, node: SgNode) -> bool:
        """JavaScript refuses `-a ** b`, `a || b ?? c` and `() => {a: 1}`. The grammar does not."""
        if self.language not in ("javascript", "typescript", "tsx"):
            return False
        if node.text().startswith("{") and re.search(r"(=>|\A)\s*\Z", self.before):
            return True
        inner, outer = (
            operator.kind() if n and (operator := n.field("operator")) else ""
            for n in (node, node.parent())
        )
        if node.kind() == "unary_expression":
            return outer == "**" and node.prev() is None
        return {inner, outer} in ({"??", "||"}, {"??", "&&"})
