"""Cutting top-level statements out of one module's text, and pasting them into another's."""

import ast
import re
from collections.abc import Sequence
from itertools import takewhile

from lsp.python.module import Module
from lsp.python.nodes import ImportStatement, first_line, is_dormant
from lsp.python.project import Project
from lsp.text import LINE_END, Span, Text
from shippies.errors import Rejected
from shippies.source import Source, newline_at

FILE_COMMENT = re.compile(r"#!|#.*(?:coding[:=]|copyright|licen[cs]e|spdx-)", re.I)
DEFINITION = re.compile(r"(?:#.*+\s++)*+(?:@|def |class |async )")


def reparsed(path: str, content: str) -> Module:
    return _required(path, Module.of(Text(path, Source(path, content))))


def parsed(project: Project, path: str) -> Module:
    return _required(path, project.module(path))


def _required(path: str, module: Module | None) -> Module:
    if not module:
        raise Rejected(f"{path} does not parse, so code cannot be moved into it or out of it.")
    return module


def block(module: Module, statement: ast.stmt) -> Span:
    """A statement's whole lines, with its decorators and the comments that touch it."""
    text, last = module.text, statement.end_lineno or statement.lineno
    lines = [text.content[slice(*line)] for line in text.lines(0, len(text.content))]
    first = first_line(statement)
    others = [other for other in module.node.body if other is not statement]
    if any(first == other.end_lineno or last == other.lineno for other in others):
        raise Rejected(f"{module.place(statement)}: give this statement a line of its own first.")
    floor = max((o.end_lineno or 0 for o in others if o.lineno < first), default=0)
    comments = [*takewhile(lambda line: line.startswith("#"), reversed(lines[floor : first - 1]))]
    if len(comments) == first - 1:
        marks = [at for at, line in enumerate(comments) if FILE_COMMENT.match(line)]
        comments = comments[: marks[0]] if marks else comments
    trailing = [*takewhile(lambda line: re.match(r"\s+#", line), lines[last:])]
    ends = [*text.starts, len(text.content)]
    return ends[first - 1 - len(comments)], ends[last + len(trailing)]


def cut(module: Module, statements: Sequence[ast.stmt]) -> tuple[str, str]:
    """What is left of the module, and the statements' code."""
    content, spans = module.text.content, _runs(module, statements)
    code = ""
    for start, end in spans:
        code = joined(code, content[start:end])
    for start, end in reversed(spans):
        content = _closed(content[:start], content[end:])
    return content, code


def paste(module: Module, code: str, before: ast.stmt | None = None) -> str:
    """`code` put before a statement, or else last but for the `if __name__` block."""
    content, body = module.text.content, module.node.body
    if not before and body and is_dormant(body[-1]) and "__main__" in module.code(body[-1]):
        before = body[-1]
    at = block(module, before)[0] if before else len(content)
    code = LINE_END.sub(newline_at(content or code, 0), code)
    return joined(joined(content[:at], code), content[at:])


def joined(upper: str, lower: str) -> str:
    """Two stretches of code, with the blank lines that PEP 8 puts between them."""
    newline = newline_at(upper + lower, 0)
    upper, lower = upper.rstrip(), lower.lstrip("\r\n")
    if not (upper and lower.strip()):
        return (upper or lower.rstrip()) + newline if upper or lower.strip() else ""
    ends_in_body = upper.rpartition("\n")[2][:1].isspace()
    blank = 2 if ends_in_body or DEFINITION.match(lower) else 1
    return upper + newline * (1 + blank) + lower + newline * (not lower.endswith(("\n", "\r")))


def header(module: Module) -> list[ast.stmt]:
    """The docstring, and the imports that come before any other code."""
    body = module.node.body
    start = int(ast.get_docstring(module.node) is not None)
    return [*body[:start], *takewhile(lambda s: isinstance(s, ImportStatement), body[start:])]


def _runs(module: Module, statements: Sequence[ast.stmt]) -> list[Span]:
    """The statements' blocks. Neighbours make one, with all that lies between them."""
    spans: list[Span] = []
    previous = None
    for statement in module.node.body:
        if statement in statements:
            start, end = block(module, statement)
            spans.append((spans.pop()[0] if previous in statements else start, end))
        previous = statement
    return spans


def _closed(upper: str, lower: str) -> str:
    """Close a gap. Of the blank lines on its two sides, the longer run stays."""
    head, tail = upper.rstrip(), lower.lstrip("\r\n")
    if not (head and tail.strip()):
        return joined(head, tail)
    above, below = upper[len(head) :], newline_at(upper, 0) + lower[: len(lower) - len(tail)]
    return head + max(above, below, key=lambda gap: gap.count("\n")) + tail
