"""Records which lines of a few files run. Importing this module turns that on.

Each statement of those files is compiled with a mark before it. So other code runs at full speed,
and the tracing hook stays free for coverage.py. A file that is run without an import, such as a
script, is traced instead.
"""

from __future__ import annotations

import ast
import builtins
import os
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType
from typing import Any

from .channel import MARKS, SETTINGS, record, relative

COVERED = set(SETTINGS["cover"])
COVERED_NAMES = {os.path.basename(path) for path in COVERED}


class Marks(dict):  # type: ignore[type-arg]
    """Looking a mark up records it, the first time."""

    def __missing__(self, mark: tuple[str, int, int]) -> None:
        self[mark] = None
        record("ran", *mark)


def is_covered(path: object) -> bool:
    return os.path.basename(str(path)) in COVERED_NAMES and relative(path) in COVERED


def parse_marked(source: bytes, filename: str) -> ast.Module:
    module = ast.parse(source, filename)
    _mark_blocks(module, relative(filename))
    return module


def _mark_blocks(node: ast.AST, path: str) -> None:
    if any("jit" in ast.dump(decorator) for decorator in getattr(node, "decorator_list", ())):
        return  # A just-in-time compiler would refuse the marks.
    children = [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
    is_clause = type(node).__name__ in ("ExceptHandler", "match_case")
    header = [_mark(path, node)] if is_clause else []
    for field in ("body", "orelse", "finalbody"):
        block = getattr(node, field, None)
        if block:
            block[:] = header + _marked(block, path)
    for child in children:
        _mark_blocks(child, path)


def _marked(block: list[ast.stmt], path: str) -> list[ast.stmt]:
    marked: list[ast.stmt] = []
    waiting = []
    for statement in block:
        waiting.append(_mark(path, statement))
        if not _must_lead(statement):
            marked += waiting
            waiting = []
        marked.append(statement)
    return marked + waiting


def _must_lead(statement: ast.stmt) -> bool:
    """A docstring or a `__future__` import, before which nothing may stand."""
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _first_line(node: Any) -> int:
    node = getattr(node, "pattern", node)  # A `case` has no place of its own.
    return int(min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))))


def _last_line(node: Any) -> int:
    """Of a simple statement, or of a compound one's header."""
    block = getattr(node, "body", None) or getattr(node, "cases", None)
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        # A body on the line of its `def` has not run for being defined.
        return _first_line(node.body[0]) - 1
    return max(_first_line(node), _first_line(block[0]) - 1) if block else int(node.end_lineno)


def _mark(path: str, node: Any) -> ast.stmt:
    mark = ast.parse(f"{MARKS}[{(path, _first_line(node), _last_line(node))!r}]").body[0]
    for part in ast.walk(mark):
        ast.copy_location(part, getattr(node, "pattern", node))
    return mark


def _get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
    path = loader.get_filename(fullname)
    if not is_covered(path):
        return _plain_code(loader, fullname)
    return compile(parse_marked(loader.get_data(path), path), path, "exec", dont_inherit=True)


def _trace_unmarked(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "exec" or not isinstance(arguments[0], CodeType):
        return
    code = arguments[0]
    if code.co_names and MARKS not in code.co_names and is_covered(code.co_filename):
        _traced[code.co_filename] = relative(code.co_filename)
        if sys.gettrace() is None:
            import threading

            threading.settrace(_trace)
            sys.settrace(_trace)


def _trace(frame: FrameType, event: str, _: object) -> Any:
    path = _traced.get(frame.f_code.co_filename)
    if path and event == "line":
        _marks[path, frame.f_lineno, frame.f_lineno]
    return _trace if path else None


_traced: dict[str, str] = {}
_marks = Marks()
_plain_code = SourceFileLoader.get_code
setattr(builtins, MARKS, _marks)
SourceFileLoader.get_code = _get_code  # type: ignore[assignment]
sys.addaudithook(_trace_unmarked)
