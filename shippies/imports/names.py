"""What a Python file imports, and where it reads and binds a name."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shippies.languages import parse, parts

if TYPE_CHECKING:
    from ast_grep_py import SgNode

STATEMENTS = ("import_statement", "import_from_statement", "future_import_statement")
FUNCTIONS = ("function_definition", "lambda")
SCOPES = (
    *FUNCTIONS,
    *("class_definition", "module", "generator_expression"),
    *("list_comprehension", "set_comprehension", "dictionary_comprehension"),
)
UNPACKING = (
    *("pattern_list", "tuple_pattern", "list_pattern"),
    *("list_splat_pattern", "dictionary_splat_pattern", "tuple", "list"),
)
BINDING_FIELDS = {
    **dict.fromkeys(("assignment", "augmented_assignment"), "left"),
    **dict.fromkeys(("for_statement", "for_in_clause"), "left"),
    **dict.fromkeys(("function_definition", "class_definition", "named_expression"), "name"),
    **dict.fromkeys(("default_parameter", "typed_default_parameter"), "name"),
}
BINDING_PARENTS = ("parameters", "lambda_parameters", "typed_parameter", "as_pattern_target")


@dataclass(frozen=True)
class Import:
    """One name of an import statement. `source` is empty for a plain `import`."""

    source: str
    name: str
    alias: str = ""

    @property
    def bound(self) -> str:
        return self.alias or self.name.partition(".")[0]

    @property
    def meaning(self) -> str:
        """The dotted name of what is bound. `import os.path` binds `os`."""
        if self.source:
            return f"{self.source}.{self.name}"
        return self.name if self.alias else self.bound

    @property
    def module(self) -> str:
        return self.source or self.name

    @property
    def package(self) -> str:
        """The outermost one. A relative import has none."""
        return self.module.partition(".")[0]

    @property
    def is_standard(self) -> bool:
        return self.package in sys.stdlib_module_names

    @property
    def item(self) -> str:
        return f"{self.name} as {self.alias}" if self.alias else self.name

    def __str__(self) -> str:
        return f"from {self.source} import {self.item}" if self.source else f"import {self.item}"


def items(statement: SgNode) -> list[tuple[Import, SgNode]]:
    """What an import statement imports, with the node that names each."""
    nodes, source = parts(statement), ""
    if statement.kind() == "import_from_statement":
        source = nodes.pop(0).text()
    elif statement.kind() == "future_import_statement":
        source = "__future__"
    return [(Import(source, *re.split(r"[\s\\]+as[\s\\]+", n.text())), n) for n in nodes]


def imports_of(text: str) -> list[Import]:
    """The imports in a text that holds nothing else."""
    return [item for node in parts(parse(text.strip(), "python")) for item, _ in items(node)]


def statements(scope: SgNode) -> list[SgNode]:
    """The import statements under a node, at any depth."""
    return scope.find_all(any=[{"kind": kind} for kind in STATEMENTS])


def scope_of(node: SgNode) -> SgNode:
    return next((above for above in node.ancestors() if above.kind() in SCOPES), node)


def mentions(scope: SgNode, name: str) -> list[SgNode]:
    """Where `name` stands for a variable: not an attribute, a keyword or a part of an import."""
    return [
        node
        for node in scope.find_all(kind="identifier", regex=f"^{re.escape(name)}$")
        if (parent := node.parent())
        and parent.field("attribute") != node
        and not (parent.kind() == "keyword_argument" and parent.field("name") == node)
        and not any(above.kind() in STATEMENTS for above in node.ancestors()[:3])
    ]


def scope_bound_by(mention: SgNode) -> SgNode | None:
    """The scope in which this mention gives its name a value, if it does."""
    node, *above = mention, *mention.ancestors()
    while above[0].kind() in UNPACKING:
        node = above.pop(0)
    parent, kind = above[0], above[0].kind()
    if kind in BINDING_FIELDS and parent.field(BINDING_FIELDS[kind]) == node:
        return scope_of(parent)
    is_capture = kind == "dotted_name" and parent.text() == node.text()
    return scope_of(parent) if kind in BINDING_PARENTS or is_capture else None
