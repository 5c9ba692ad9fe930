"""Scripts that import the modules beside them by their bare names.

Nothing says from which folder such a file is run, so a move reports these imports and leaves them.
"""

import ast
from collections.abc import Iterator, Sequence

from lsp.move.address import Address
from lsp.python.index import Index
from lsp.python.module import Module
from lsp.python.nodes import ImportStatement, source_name
from shippies.scope import directory
from shippies.tree import Finding


def sibling_importers(index: Index, old: Address) -> Iterator[tuple[Module, ast.AST]]:
    """The imports that reach the module `old` in that way."""
    project = index.project
    beside = (path for path in project.code if directory(path) == old.parent.base)
    for module in filter(
        None, (project.module(p) for p in beside if project.mentions(p, old.leaf))
    ):
        for statement, dotted in _absolute_imports([module.node]):
            is_bare = dotted.partition(".")[0] == old.leaf and not index.layout.find(
                dotted, module.path
            )
            if is_bare and index.resolver.sibling(dotted, module.path):
                yield module, statement


def left_siblings(
    index: Index, module: Module, moved: Sequence[ast.AST], to: str
) -> Iterator[Finding]:
    """The imports among some statements that will not find their module from the file `to`."""
    for statement, dotted in _absolute_imports(moved):
        found = index.layout.find(dotted, module.path) or index.resolver.sibling(
            dotted, module.path
        )
        if found and found != index.layout.find(dotted, to):
            yield module.finding(
                statement, f"{found.bases[0]} will no longer be beside this import"
            )


def _absolute_imports(roots: Sequence[ast.AST]) -> Iterator[tuple[ast.AST, str]]:
    for node in (node for root in roots for node in ast.walk(root)):
        if isinstance(node, ImportStatement) and not source_name(node).startswith("."):
            yield from ((node, source_name(node) or alias.name) for alias in node.names)
