"""What to keep of the Python that a model wrote for a block.

A weak model drops docstrings, decorators and whole functions, and adds examples and imports that
nobody asked for. No test would notice, so none of that may reach the file.
"""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shippies.errors import Rejected
from shippies.syntax import parse_python
from subagents.outline import Definition, definitions, lines_of

Body = Sequence[ast.stmt]
Function = ast.FunctionDef | ast.AsyncFunctionDef

IMPORTS = (ast.Import, ast.ImportFrom)
VALUES = (ast.Assign, ast.AnnAssign)
ACTIONS = (ast.Expr, ast.If, ast.Try, ast.For, ast.With, ast.Assert)


@dataclass(frozen=True)
class Salvage:
    code: str
    helpers: str = ""
    """New top-level names that the code uses."""
    imports: tuple[str, ...] = ()


def margin_of(code: str) -> str:
    indents: list[str] = re.findall(r"(?m)^[ \t]*(?=\S)", code)
    # A string inside a definition may reach further left than the definition does.
    is_definition = re.match(r"\s*(@|def |async def |class )", code)
    return indents[0] if is_definition else min(indents, key=len, default="")


def dedented(code: str) -> str:
    return re.sub(f"(?m)^{margin_of(code)}", "", code)


def salvage(path: str, text: str, block: str, code: str, task: str) -> Salvage:
    """`code` is the model's version of `block`, which is a part of the file `text`."""
    try:
        before, after = parse_python(block).body, parse_python(code).body
    except (SyntaxError, ValueError, RecursionError):
        return Salvage(code)  # Perhaps a fragment. The whole file's syntax is checked later.
    old, new = definitions(path, block), definitions(path, code)
    lost = {d.name for d in old} - {d.name for d in new}
    is_asked = bool(lost) and all(_mentions(task, name.rpartition(".")[2]) for name in lost)
    is_renaming = is_asked and len(old) == len(new)
    is_whole = _is_whole(before, after) and (is_asked or not lost)
    if is_renaming or is_whole or not any(d.is_function for d in old):
        merged, helpers = code if _count(before, IMPORTS) else _without_imports(code, after), ""
    else:
        merged = _by_name(block, old, code, new)
        helpers = "".join(_helpers(text, merged, code, after))
    merged = _with_dropped_parts(block, merged, task)
    return Salvage(merged, helpers, tuple(needed_imports(after, helpers + merged)))


def _count(body: Body, kinds: tuple[type, ...]) -> int:
    return sum(isinstance(node, kinds) for node in body)


def _is_whole(before: Body, after: Body) -> bool:
    """Whether the reply stands for a block of many statements: none lost, and no example gained."""
    tests = [[n for n in body if (bound(n) or "").startswith("test")] for body in (before, after)]
    return (
        len(before) > 1
        and _count(after, ACTIONS) == _count(before, ACTIONS)
        and _count(after, VALUES) >= _count(before, VALUES)
        and (_count(after, IMPORTS) > 0 or _count(before, IMPORTS) == 0)
        and len(tests[1]) <= len(tests[0])
    )


def _by_name(block: str, old: list[Definition], code: str, new: list[Definition]) -> str:
    """`block`, with each function of which the reply has a version."""
    lines, theirs, taken = lines_of(block), lines_of(code), 0
    functions, known = [d for d in old if d.is_function], {d.name for d in old}
    for mine in reversed(functions):
        # A property and its setter share a name. A method may come with its class, or without.
        twins = [d for d in functions if d.name == mine.name]
        short = mine.name.rpartition(".")[2]
        found = [d for d in new if d.name == mine.name] or [
            d for d in new if d.name.rpartition(".")[2] == short and d.name not in known
        ]
        if found and len(twins) in (1, len(found)):
            span = found[twins.index(mine) - len(twins)].span
            function = "".join(theirs[span.start : span.stop]).rstrip("\n") + "\n"
            if (margin := margin_of(lines[mine.span.start])) != margin_of(function):
                function = textwrap.indent(dedented(function), margin)
            lines[mine.span.start : mine.span.stop] = [function]
            taken += 1
    if not taken:
        raise Rejected(f"the reply does not define {functions[0].name}.")
    return "".join(lines)


def _helpers(text: str, merged: str, code: str, body: Body) -> Iterator[str]:
    lines, sources, users = lines_of(code), {}, merged
    for node in body:
        if (name := bound(node)) and not _mentions(text, name):
            sources[name] = "".join(lines[first_line(node) : node.end_lineno]).rstrip("\n")
    for _ in sources:
        users = merged + "\n".join(s for name, s in sources.items() if _mentions(users, name))
    return (f"{source}\n\n\n" for name, source in sources.items() if _mentions(users, name))


def _with_dropped_parts(block: str, code: str, task: str) -> str:
    """`code` with the docstrings and decorators that it lacks, unless the task speaks of them."""
    old, mine, lines = dict(_functions(parse_python(block))), lines_of(block), lines_of(code)
    try:
        new = list(_functions(parse_python(code)))
    except SyntaxError:
        return code
    for name, function in reversed(new):
        was = old.get(name)
        if was is None or was.col_offset != function.col_offset:
            continue
        doc, first = was.body[0], function.body[0]
        has_own_lines = doc.lineno > was.lineno and first.col_offset == doc.col_offset
        is_dropped = ast.get_docstring(was) and not ast.get_docstring(function)
        if is_dropped and has_own_lines and "docstring" not in task.lower():
            at = first_line(first)
            while lines[at - 1].lstrip().startswith("#"):
                at -= 1
            lines[at:at] = mine[doc.lineno - 1 : doc.end_lineno]
        words = re.findall(r"\w+", " ".join(map(ast.unparse, was.decorator_list)))
        is_asked = "decorat" in task.lower() or any(_mentions(task, word) for word in words)
        if not function.decorator_list and not is_asked:
            lines[function.lineno - 1 : function.lineno - 1] = mine[
                first_line(was) : was.lineno - 1
            ]
    return "".join(lines)


def _functions(node: ast.Module | ast.ClassDef, prefix: str = "") -> Iterator[tuple[str, Function]]:
    names = [bound(child) for child in node.body]
    for child in node.body:
        if isinstance(child, ast.ClassDef):
            yield from _functions(child, f"{prefix}{child.name}.")
        elif isinstance(child, Function) and names.count(child.name) == 1:
            yield prefix + child.name, child


def first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1


def bound(node: ast.stmt) -> str | None:
    match node:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return None


def _mentions(code: str, name: str) -> bool:
    return re.search(rf"(?<![\w.]){re.escape(name)}\b", code) is not None


def _without_imports(code: str, body: Body) -> str:
    nodes = [node for node in body if isinstance(node, IMPORTS)]
    taken = {n for node in nodes for n in range(node.lineno - 1, node.end_lineno or node.lineno)}
    return "".join(line for n, line in enumerate(lines_of(code)) if n not in taken)


def needed_imports(body: Body, code: str) -> Iterator[str]:
    for node in body:
        if isinstance(node, IMPORTS):
            node.names = [
                alias
                for alias in node.names
                if _mentions(code, (alias.asname or alias.name).partition(".")[0])
            ]
            if node.names:
                yield ast.unparse(node)
