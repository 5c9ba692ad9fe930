"""Putting a model's rewritten block back in its file, however loosely it kept to the request."""

import ast
import re
import textwrap
from collections.abc import Iterator

from shippies.errors import Rejected
from shippies.imports import add_imports, drop_unused_imports
from shippies.languages import language_of
from shippies.source import newline_at
from shippies.syntax import parse_python
from subagents.outline import Definition, definitions, lines_of

FENCE = re.compile(r"^[ \t]*(`{3,})[^`\n]*\n(.*?)^[ \t]*\1`*[ \t]*$", re.DOTALL | re.MULTILINE)
ELISION = re.compile(r"^\s*(#|//|/\*) *\.{3}|(#|//).*\b(rest of|existing code|unchanged)", re.M)


def fenced_blocks(reply: str) -> list[str]:
    return [found[2] for found in FENCE.finditer(reply.replace("\r\n", "\n"))]


def code_in(reply: str, path: str, block: str) -> str:
    """The code that answers `block`. Models also quote the original, and add examples of use."""
    names = {found.name for found in definitions(path, block)}

    def merit(code: str) -> tuple[bool, int, int]:
        shared = names & {found.name for found in definitions(path, code)}
        words = set(re.findall(r"\w+", code)) & set(re.findall(r"\w+", block))
        return bool(shared) and code.split() != block.split(), len(shared), len(words)

    candidates = [textwrap.dedent(code) for code in fenced_blocks(reply) if code.strip()]
    if candidates:
        return max(reversed(candidates), key=merit)
    if "```" not in reply and merit(reply)[1]:
        return textwrap.dedent(reply).strip("\n") + "\n"
    raise Rejected("the reply holds no whole block of code.")


def block_of(text: str, span: range) -> tuple[str, str]:
    """The lines of `span` as a model is shown them, and the margin that was taken off."""
    code = "".join(lines_of(text)[span.start : span.stop]).replace("\r\n", "\n")
    margin = min(re.findall(r"(?m)^[ \t]*(?=\S)", code), key=len, default="")
    return re.sub(f"(?m)^{margin}", "", code), margin


def put_back(path: str, text: str, span: range, code: str) -> str:
    """`text` with `code` in place of the lines `span`."""
    block, margin = block_of(text, span)
    if len(ELISION.findall(code)) > len(ELISION.findall(block)):
        raise Rejected("the reply leaves code out. Write all of it.")
    imports: list[str] = []
    if is_python := language_of(path) == "python":
        code, imports = _merged(path, block, code)
    lines = lines_of(text)
    old = "".join(lines[span.start : span.stop])
    # Blank lines at the edges, and the last line's end, are the file's and not the model's.
    lead, tail = old[: len(old) - len(old.lstrip("\r\n"))], old[len(old.rstrip("\r\n")) :]
    new = textwrap.indent(code.strip("\n"), margin).replace("\n", newline_at(text, 0))
    after = "".join([*lines[: span.start], lead, new, tail, *lines[span.stop :]])
    return drop_unused_imports(text, add_imports(after, imports), path) if is_python else after


def _merged(path: str, block: str, code: str) -> tuple[str, list[str]]:
    """The new block, and the imports that it needs from the top of the file."""
    try:
        before, after = parse_python(block).body, parse_python(code).body
    except (SyntaxError, ValueError):
        return code, []  # A fragment. The whole file's syntax is checked later.
    old, new = definitions(path, block), definitions(path, code)
    old_names, new_names = {d.name for d in old}, {d.name for d in new}
    is_renamed = not old_names & new_names and len(old) == len(new)
    if old and not is_renamed and (old_names - new_names or not _same_outline(before, after)):
        merged = _by_name(block, old, code, new, after)
    else:
        had_imports = any(map(_is_import, before))
        merged = code if had_imports else _without_imports(code, after)
    return merged, list(_needed_imports(after, merged))


def _same_outline(before: list[ast.stmt], after: list[ast.stmt]) -> bool:
    """Whether the reply is the whole block: it lost no loose statement, and gained no example."""

    def loose(body: list[ast.stmt], kinds: tuple[type, ...]) -> int:
        return sum(isinstance(node, kinds) for node in body)

    values, actions = (ast.Assign, ast.AnnAssign), (ast.Expr, ast.If, ast.Try, ast.For, ast.Assert)
    imports = (ast.Import, ast.ImportFrom)
    is_one_definition = len(before) == 1
    return (
        not is_one_definition
        and loose(after, actions) == loose(before, actions)
        and loose(after, values) >= loose(before, values)
        and (loose(after, imports) > 0 or loose(before, imports) == 0)
    )


def _by_name(
    block: str, old: list[Definition], code: str, new: list[Definition], body: list[ast.stmt]
) -> str:
    """`block` with each function that the reply rewrote, and the new names that those use."""
    lines, theirs = lines_of(block), lines_of(code)
    rewritten = ""
    for mine in reversed([definition for definition in old if definition.is_function]):
        twins = [d for d in old if d.name == mine.name]
        found = [d for d in new if d.name == mine.name] or [
            d for d in new if d.name.rpartition(".")[2] == mine.name.rpartition(".")[2]
            and d.name not in {other.name for other in old}
        ]  # fmt: skip
        if found and (len(twins) == 1 or len(twins) == len(found)):
            function = block_of(code, found[twins.index(mine) - len(twins)].span)[0]
            function = textwrap.indent(function, block_of(block, mine.span)[1])
            lines[mine.span.start : mine.span.stop] = [function.rstrip("\n") + "\n"]
            rewritten += function
            first = mine.span.start
    if not rewritten:
        raise Rejected(f"the reply does not define {old[0].name}.")
    needed = [
        "".join(theirs[_first_line(node) : node.end_lineno]).rstrip("\n") + "\n\n\n"
        for node in body
        if (name := _bound(node)) and _mentions(rewritten, name) and not _mentions(block, name)
    ]
    top = min(d.span.start for d in old if d.span.start <= first < d.span.stop)
    return "".join([*lines[:top], *needed, *lines[top:]])


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1


def _bound(node: ast.stmt) -> str | None:
    match node:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return None


def _is_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _mentions(code: str, name: str) -> bool:
    return re.search(rf"(?<![\w.]){re.escape(name)}\b", code) is not None


def _without_imports(code: str, body: list[ast.stmt]) -> str:
    nodes = list(filter(_is_import, body))
    taken = {n for node in nodes for n in range(node.lineno - 1, node.end_lineno or node.lineno)}
    return "".join(line for n, line in enumerate(lines_of(code)) if n not in taken)


def _needed_imports(body: list[ast.stmt], code: str) -> Iterator[str]:
    for node in body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [(alias.asname or alias.name).partition(".")[0] for alias in node.names]
            node.names = [a for a, n in zip(node.names, names, strict=True) if _mentions(code, n)]
            if node.names:
                yield ast.unparse(node)
