"""Adding to and removing from a bracketed list, in the layout that it has."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass

from lsp.python.module import Module
from lsp.python.scopes import Scope, parameters
from lsp.text import Patch, Span, Text

TOKEN = re.compile(r"#[^\r\n]*|(?<=[\r\n])[ \t]*\.\.\.(?= )|[^\s\\]")
"""Between expressions: a comment, a doctest's continuation prompt, or a character."""


@dataclass(frozen=True)
class Items:
    """The arguments of a call or the parameters of a definition, as they are written."""

    text: Text
    opening: int
    closing: int
    spans: list[Span]
    commas: list[int]
    is_bare_generator: bool = False

    @classmethod
    def of_call(cls, module: Module, call: ast.Call) -> Items:
        end = module.span(call)[1]
        spans = [module.span(node) for node in (*call.args, *call.keywords)]
        if spans and spans[0][1] == end:  # `f(x for x in xs)`: the brackets are the generator's.
            start = spans[0][0]
            return cls(module.text, start, end - 1, [(start + 1, end - 1)], [], True)
        return cls._scan(module.text, module.span(call.func)[1], spans)

    @classmethod
    def of_definition(cls, function: Scope) -> Items:
        module, node = function.module, function.node
        assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        args = node.args
        opaque = [*parameters(args), *args.defaults, *args.kw_defaults]
        opaque += getattr(node, "type_params", ())
        return cls._scan(module.text, module.span(node)[0], [module.span(n) for n in opaque if n])

    @classmethod
    def _scan(cls, text: Text, offset: int, opaque: list[Span]) -> Items:
        """Read the first bracket after `offset`, stepping over the spans that `ast` knows."""
        ends, depth, opening, is_new = dict(opaque), 0, 0, True
        spans: list[Span] = []
        commas: list[int] = []
        while token := TOKEN.search(text.content, offset):
            start, offset = token.start(), ends.get(token.start(), token.end())
            mark = "" if start in ends else token[0]
            if mark.startswith("#") or mark.endswith("...") or (not depth and mark != "("):
                continue
            depth += (mark == "(") - (mark == ")")
            if not depth:
                break
            if not opening:
                opening = start
            elif mark == "," and depth == 1:
                commas.append(start)
                is_new = True
            else:
                spans.append((start if is_new else spans.pop()[0], offset))
                is_new = False
        return cls(text, opening, offset - 1, spans, commas)

    @property
    def code(self) -> list[str]:
        return [self.text.content[start:end] for start, end in self.spans]

    def index(self, offset: int) -> int:
        return next(i for i, (start, end) in enumerate(self.spans) if start <= offset < end)

    def insert(self, patch: Patch, index: int, *new: str) -> None:
        text, joined = self.text, ", ".join(new)
        if not self.spans:
            patch.insert(text, self.opening + 1, joined)
        elif self.is_bare_generator:
            patch.insert(text, self.opening, "(")
            patch.insert(text, self.closing + 1, f", {joined})")
        elif index < len(self.spans):
            gap = self._gap(index)
            patch.insert(text, self.spans[index][0], "".join(f"{item},{gap}" for item in new))
        else:
            self._append(patch, new)

    def remove(self, patch: Patch, indexes: set[int]) -> None:
        text, kept = self.text, [i for i in range(len(self.spans)) if i not in indexes]
        if not kept:
            patch.replace(text, self.opening + 1, self.closing, "")
            return
        for index in sorted(indexes):
            start, end = self.spans[index]
            if lines := self._own_lines(index):
                patch.replace(text, *lines, "")
                if index == len(self.commas):  # The list had no trailing comma, and gets none.
                    patch.replace(text, self.commas[kept[-1]], self.commas[kept[-1]] + 1, "")
            elif index < kept[-1] and self._is_plain_gap(index):
                patch.replace(text, start, self.spans[index + 1][0], "")
            elif index and self._is_plain_gap(index - 1):
                patch.replace(text, self.spans[index - 1][1], end, "")
            else:
                patch.replace(text, start, self._past_comma(index), "")

    def _append(self, patch: Patch, new: tuple[str, ...]) -> None:
        last = len(self.spans) - 1
        end, gap = self.spans[last][1], self._gap(last)
        line_end = self.text.line_span(self._past_comma(last))[1]
        if gap == " " or line_end > self.closing:
            patch.insert(self.text, end, "".join(f",{gap}{item}" for item in new))
            return
        # After the line's comment, which belongs to the item that is there.
        trailing = len(self.commas) > last
        if not trailing:
            patch.insert(self.text, end, ",")
        patch.insert(self.text, line_end, gap + f",{gap}".join(new) + "," * trailing)

    def _gap(self, index: int) -> str:
        """What parts an item from a new one: a new line if each has its own."""
        margins = [self.text.before(start) for start, _ in self.spans]
        stacked = all(not margin.strip(" \t.") for margin in margins[1:] or margins)
        if not stacked or (len(margins) == 1 and not self.commas):
            return " "
        return self.text.source.newline + margins[max(index, min(1, len(margins) - 1))]

    def _past_comma(self, index: int) -> int:
        return self.commas[index] + 1 if index < len(self.commas) else self.spans[index][1]

    def _own_lines(self, index: int) -> Span | None:
        """The lines of an item that shares them with nothing but a comment."""
        content, start = self.text.content, self.spans[index][0]
        first = self.text.line_span(start)[0]
        rest = re.compile(r"[ \t]*(#[^\r\n]*)?(\r\n|\r|\n)").match(content, self._past_comma(index))
        return (first, rest.end()) if rest and not content[first:start].strip(" \t.") else None

    def _is_plain_gap(self, index: int) -> bool:
        """Whether no comment lies between an item and the next, and the next keeps its line."""
        between = self.text.content[self.spans[index][1] : self.spans[index + 1][0]]
        return "#" not in between
