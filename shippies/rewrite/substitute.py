"""Putting a replacement in the place of each match, so that it means what it says."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shippies.imports.names import STATEMENTS
from shippies.languages import parts
from shippies.rewrite.holes import Hole
from shippies.rewrite.layout import (
    laid_out,
    removal,
    shifted,
    starts_line,
    statement_of,
    with_comments,
)
from shippies.rewrite.matches import Capture, Match, Unfit, loose_comments
from shippies.rewrite.precedence import (
    SEQUENCES,
    Level,
    fits,
    has_bare_line_break,
    is_enclosed,
    level_of,
)
from shippies.rewrite.query import Query
from shippies.rewrite.strings import FIXED_BREAK, check_quoting, for_f_string, with_fixed_breaks
from shippies.rewrite.template import Slot, Template, as_code
from shippies.source import Splice, indent_at, line_end, newline_at, spliced

if TYPE_CHECKING:
    from ast_grep_py import SgNode

SPREAD = re.compile(r".*(_splat|keyword_argument|spread_element|splat_argument|variadic_argument)")
NOT_AN_EXPRESSION = re.compile(r".*(_statement|_definition|_clause|_argument|_parameter)|block")


@dataclass(frozen=True)
class Piece:
    """New code for a span of the file."""

    start: int
    end: int
    bare: str
    level: Level
    placed: str
    """With the brackets that it needs where the span is."""


def substitute(
    text: str, matches: Sequence[Match], query: Query, to: Template
) -> tuple[str, dict[Match, str]]:
    """The new text, and why each match that was left could not be done."""
    text = with_fixed_breaks(text, [match.node for match in matches])
    done: list[Piece] = []
    left = {}
    for match in matches:
        first = len(done)
        while first and done[first - 1].start >= match.start:
            first -= 1
        try:
            if to.text:
                piece = Substitution(text, match, query, done[first:]).piece(to)
            else:
                loose_comments(text, match, query)
                gone = {m.start for m in matches if m.start < match.start and m not in left}
                start, end, new = removal(text, match, gone, "pass" * (to.language == "python"))
                piece = Piece(start, end, new, Level.STATEMENT, new)
            done[first:] = [piece]
        except Unfit as reason:
            left[match] = str(reason)
    new = spliced(text, [(piece.start, piece.end, piece.placed) for piece in done])
    return new.replace(FIXED_BREAK, "\n"), left


@dataclass(frozen=True)
class Substitution:
    text: str
    match: Match
    query: Query
    inner: Sequence[Piece]
    """The matches inside this one that are already done."""

    def piece(self, to: Template) -> Piece:
        text, match = self.text, self.match
        comments = loose_comments(text, match, self.query)
        to = laid_out(to, text, match)
        line_break = newline_at(text, match.start) + indent_at(text, match.start)

        def literal(start: int, end: int) -> str:
            lines = to.text[start:end].replace("\n", line_break)
            return re.sub(r"(?<=\n)[ \t]+(?=\r?\n)", "", lines) if "\n" in lines else lines

        code, done, level, ends = "", 0, to.level, {}
        for slot in to.slots:
            code += literal(done, slot.start)
            indent = indent_at(code, len(code)) if "\n" in code else line_break.lstrip("\r\n")
            if slot.name in self.query.transformed:
                code += match.node.get_transformed(slot.name) or ""
            elif (slot.start, slot.end) == (0, len(to.text)):
                code, level = self._captured(match.captures[slot.name], indent)
                self._check_spread(slot, to)
            else:
                code += self._filled(slot, to, indent)
                ends[slot.name] = len(code)
            done = slot.end
        code += literal(done, len(to.text))
        if text.endswith(";", 0, match.end) and not code.endswith((";", "}")):
            code += ";"
        if comments:
            code = with_comments(code, ends, comments, text, match)
        return Piece(match.start, match.end, code, level, self._spaced(self._placed(code, level)))

    def _captured(self, capture: Capture, indent: str) -> tuple[str, Level]:
        """A capture's code, with the matches inside it done, for a line with this indentation."""
        start, end = capture.start, capture.end
        inner = [piece for piece in self.inner if piece.start < end and start < piece.end]
        if any(piece.start < start or end < piece.end for piece in inner):
            raise Unfit("it overlaps another site")
        if [(piece.start, piece.end) for piece in inner] == [(start, end)]:
            code, level = inner[0].bare, inner[0].level
        else:
            splices: list[Splice] = [(p.start - start, p.end - start, p.placed) for p in inner]
            code, level = spliced(self.text[start:end], splices), self._level(capture)
        if "\n" not in code:
            return code, level
        old = indent_at(self.text, start)
        # The lines of a chain or a sum that hung inside brackets must go on hanging.
        if level != Level.STATEMENT and len(indent) < len(old) and has_bare_line_break(code):
            indent += old.removeprefix(indent_at(self.text, self.match.start))
        return shifted(code, old, indent), level

    def _level(self, capture: Capture) -> Level:
        if self.query.language != "python":
            return Level.ATOM
        if capture.nodes[0].kind().endswith(("_statement", "_definition", "block")):
            return Level.STATEMENT
        return Level.TUPLE if capture.nodes[1:] else level_of(capture.nodes[0])

    def _filled(self, slot: Slot, to: Template, indent: str) -> str:
        capture = self.match.captures[slot.name]
        code, level = self._captured(capture, indent)
        check_quoting(code, capture.nodes[0], slot.node)
        if not slot.is_whole:
            return code
        is_spread = self._check_spread(slot, to)
        if to.language != "python":
            is_one = len(capture.nodes) == 1 and not is_spread and not code.isidentifier()
            return f"({code})" if is_one and self._hole(slot, to).needs_brackets(code) else code
        if level == Level.STATEMENT:
            if "\n" in code and not starts_line(to.text, slot.start):
                raise Unfit("several lines of statements cannot go in the middle of a line")
            return code
        return self._python_slot(code, level, slot, to)

    def _python_slot(self, code: str, level: Level, slot: Slot, to: Template) -> str:
        nodes, parent = self.match.captures[slot.name].nodes, slot.node.ancestors()[0]
        if any(above.kind() in STATEMENTS for above in slot.node.ancestors()):
            return code
        was_only = (
            nodes[0].kind() == "generator_expression" and nodes[0].ancestors()[0].kind() == "call"
        )
        if was_only and parent.kind() == "argument_list" and len(parts(parent)) == 1:
            return code[1:-1]
        if slot.is_list and parent.kind() == "parenthesized_expression" and not nodes[1:]:
            return f"{code},"
        is_listed = slot.is_list and nodes[1:] and is_enclosed(slot.node) and _takes_many(parent)
        is_loose = has_bare_line_break(code) and not is_enclosed(slot.node)
        if not (is_listed or fits(level, slot.node, to.text)) or is_loose:
            code = f"({code})"
        return for_f_string(code, slot.node) if "{" in to.text else code

    def _check_spread(self, slot: Slot, to: Template) -> bool:
        """`*args` and `key=value` stand for no one value, so they can only stay arguments."""
        capture = self.match.captures[slot.name]
        kinds = [node.kind() for node in capture.nodes]
        is_starred = kinds[0] == "unary_operator" and self.text[capture.start] == "*"
        if not (is_starred or any(map(SPREAD.fullmatch, kinds))):
            return False
        origin, parent = capture.nodes[0].ancestors()[0], slot.node.parent() or slot.node
        if slot.is_list and _takes_many(parent):
            return True
        is_outermost = parent.range().end.index == len(to.text) and parent.kind() == origin.kind()
        if is_outermost and parts(parent).index(slot.node) == parts(origin).index(capture.nodes[0]):
            return True
        raise Unfit(f"${slot.name} is a starred or keyword argument, which cannot be moved")

    def _hole(self, slot: Slot, to: Template) -> Hole:
        hole = Hole.at(self.match.node, self.text.replace(FIXED_BREAK, "\n"), to.language)
        code = as_code(to.text)
        if hole.needs_brackets(code):
            hole = hole.inside("(", ")")
        return hole.inside(code[: slot.start], code[slot.end :])

    def _placed(self, code: str, level: Level) -> str:
        node = self.match.node
        if self.query.language != "python":
            hole = Hole.at(node, self.text.replace(FIXED_BREAK, "\n"), self.query.language)
            if hole.needs_brackets(code):
                return f"({code})"
            is_value = re.search("expression|call|invocation", node.kind())
            if is_value and not statement_of(node) and not hole.node(code):
                raise Unfit("the replacement is not one expression, and the site must be one")
            return code
        if level == Level.STATEMENT:
            self._check_statement(code)
            return code
        is_loose = has_bare_line_break(code) and not is_enclosed(node) and not code.startswith("#")
        if is_loose or not fits(level, node, self.text):
            code = f"({code})"
        return for_f_string(code, node, node.text())

    def _check_statement(self, code: str) -> None:
        text, match = self.text, self.match
        if not statement_of(match.node):
            if not NOT_AN_EXPRESSION.fullmatch(match.node.kind()):
                raise Unfit("the replacement is a statement, and the site is part of an expression")
            return
        rest = text[match.end : line_end(text, match.end)].strip()
        is_alone = starts_line(text, match.start) and rest[:1] in ("", "#")
        is_compound = re.match(r"(if|for|while|with|try|def|class|async)\b", code)
        if not is_alone and (is_compound or has_bare_line_break(code)):
            raise Unfit("the replacement needs lines of its own, and the site shares its line")

    def _spaced(self, code: str) -> str:
        """`if"a".f()else` has no spaces to keep the words of a replacement apart."""
        start, end = self.match.start, self.match.end
        before = self.text[start - 1 : start] + code[:1]
        after = code[-1:] + self.text[end : end + 1]
        glued = [bool(re.fullmatch(r"\w\w", pair)) for pair in (before, after)]
        return " " * glued[0] + code + " " * glued[1]


def _takes_many(parent: SgNode) -> bool:
    kind = parent.kind()
    others = ("parenthesized_expression", "subscript", "dictionary", "type_parameter", "array")
    return kind in (*SEQUENCES, *others, "object") or kind.endswith(("arguments", "parameters"))
