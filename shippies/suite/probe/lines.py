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

from .channel import SETTINGS, record, relative

COVERED = set(SETTINGS["cover"])
COVERED_NAMES = {os.path.basename(path) for path in COVERED}
MARKS = "__shippies_ran__"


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
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            _mark_blocks(child, path)
    for field in ("body", "orelse", "finalbody"):
        block = getattr(node, field, None)
        if block:
            block[:] = _marked(block, path)
    if isinstance(node, ast.ExceptHandler):
        node.body.insert(0, _mark(path, node.lineno, _header_end(node), node))
    elif type(node).__name__ == "match_case":
        case: Any = node
        case.body.insert(0, _mark(path, case.pattern.lineno, _header_end(case), case.pattern))


def _marked(block: list[ast.stmt], path: str) -> list[ast.stmt]:
    marked: list[ast.stmt] = []
    waiting = []
    for statement in block:
        decorators = getattr(statement, "decorator_list", ())
        first = min(node.lineno for node in (statement, *decorators))
        waiting.append(_mark(path, first, _header_end(statement), statement))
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


def _header_end(node: Any) -> int:
    """The last line of a statement, less the blocks that it holds."""
    ends = [getattr(node, "lineno", 0)]
    if not hasattr(node, "body") and not hasattr(node, "cases"):
        return int(node.end_lineno or ends[0])
    for field, value in ast.iter_fields(node):
        if field not in ("body", "orelse", "finalbody", "handlers", "cases"):
            parts = [
                v for v in (value if isinstance(value, list) else [value]) if isinstance(v, ast.AST)
            ]
            ends += [getattr(inner, "end_lineno", 0) or 0 for p in parts for inner in ast.walk(p)]
    return int(max(ends))


def _mark(path: str, first: int, last: int, place: ast.AST) -> ast.stmt:
    mark = ast.parse(f"{MARKS}[{(path, first, last)!r}]").body[0]
    for node in ast.walk(mark):
        ast.copy_location(node, place)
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
