"""The imports that a replacement needs, and the names that would get in their way."""

from __future__ import annotations

import builtins
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from shippies.imports import add_imports
from shippies.imports.names import (
    SCOPES,
    Import,
    imports_of,
    items,
    mentions,
    scope_bound_by,
    scope_of,
    statements,
)
from shippies.languages import parse, parts, span
from shippies.rewrite.matches import Match
from shippies.source import line_end, newline_at

if TYPE_CHECKING:
    from ast_grep_py import SgNode

PREAMBLE = re.compile(r"import|include|package|using|use_declaration|php_tag|hash_bang|shebang")


def python_imports(wanted: Sequence[str], to: SgNode) -> list[Import]:
    """Those that the replacement names. If it names none, they are wanted for their effect."""
    imports = imports_of("\n".join(statement.strip() for statement in wanted))
    named = [item for item in imports if mentions(to, item.bound)]
    return [item for item in imports if not named or item in named or item.source == "__future__"]


def clashes(root: SgNode, matches: Sequence[Match], imports: Sequence[Import]) -> dict[Match, str]:
    """The sites at which an imported name would mean something else."""
    found = {}
    for item in imports:
        rivals = list(_rivals(root, item, matches))
        for match in matches:
            scopes = [above for above in match.node.ancestors() if above.kind() in SCOPES]
            # A class's names are not seen from the functions in it.
            visible = scopes[:1] + [s for s in scopes[1:] if s.kind() != "class_definition"]
            for node in (node for scope, node in rivals if scope in visible):
                line = node.range().start.line + 1
                found[match] = f"{item.bound!r} already means something else (line {line})"
    return found


def _rivals(
    root: SgNode, wanted: Import, matches: Sequence[Match]
) -> Iterator[tuple[SgNode, SgNode]]:
    """The scopes in which the name has another meaning, and the nodes that show it."""
    same = [
        (item.meaning == wanted.meaning, node)
        for statement in statements(root)
        for item, node in items(statement)
        if item.bound == wanted.bound != "*"
    ]
    yield from ((scope_of(node), node) for is_same, node in same if not is_same)
    hides_builtin = not same and hasattr(builtins, wanted.bound)
    for node in mentions(root, wanted.bound):
        if scope := scope_bound_by(node):
            yield scope, node
        elif hides_builtin and not any(m.start <= span(node)[0] < m.end for m in matches):
            yield root, node


def with_python_imports(text: str, sites: Sequence[Match], imports: Sequence[Import]) -> str:
    """Add each import, unless the functions that hold the sites all import it for themselves."""

    def has_own(site: Match, wanted: Import) -> bool:
        functions = [a for a in site.node.ancestors() if a.kind() == "function_definition"]
        return any(
            scope_of(statement) == function and wanted in dict(items(statement))
            for function in functions
            for statement in statements(function)
        )

    return add_imports(text, [str(i) for i in imports if not all(has_own(s, i) for s in sites)])


def with_lines(text: str, wanted: Sequence[str], language: str) -> str:
    """In other languages an import is a line, put below those that the file starts with."""
    present = {" ".join(line.split()).rstrip(";").replace("'", '"') for line in text.splitlines()}
    missing = [s.strip() for s in wanted if s.strip().rstrip(";").replace("'", '"') not in present]
    at = 0
    for node in parts(parse(text, language)):
        if not PREAMBLE.search(node.kind()) and not re.match(r"[\"']use |require\b", node.text()):
            break
        at = line_end(text, span(node)[1] - 1)
    return text[:at] + "".join(line + newline_at(text, 0) for line in missing) + text[at:]
