"""How tightly a Python expression binds, and how tightly its place needs it to."""

from __future__ import annotations

import re
from enum import IntEnum
from typing import TYPE_CHECKING

from shippies.languages import parts, span
from shippies.rewrite.fold import STRING

if TYPE_CHECKING:
    from ast_grep_py import SgNode


class Level(IntEnum):
    STATEMENT, WALRUS, YIELD, TUPLE, LAMBDA, CONDITIONAL, OR, AND, NOT, COMPARISON = range(10)
    BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, UNARY, POWER, AWAIT, NUMBER = range(10, 20)
    ATOM = 20


OPERATORS = {
    "or": Level.OR,
    "and": Level.AND,
    "**": Level.POWER,
    "|": Level.BIT_OR,
    "^": Level.BIT_XOR,
    "&": Level.BIT_AND,
    **dict.fromkeys(("<<", ">>"), Level.SHIFT),
    **dict.fromkeys(("+", "-"), Level.SUM),
    **dict.fromkeys(("*", "/", "//", "%", "@"), Level.PRODUCT),
}
LEVELS = {
    "named_expression": Level.WALRUS,
    "yield": Level.YIELD,
    "expression_list": Level.TUPLE,
    "pattern_list": Level.TUPLE,
    "lambda": Level.LAMBDA,
    "conditional_expression": Level.CONDITIONAL,
    "not_operator": Level.NOT,
    "comparison_operator": Level.COMPARISON,
    "union_type": Level.BIT_OR,
    "unary_operator": Level.UNARY,
    "await": Level.AWAIT,
    "integer": Level.NUMBER,
}
NEEDS = {
    "parenthesized_expression": Level.WALRUS,
    **dict.fromkeys(("expression_statement", "assignment", "augmented_assignment"), Level.YIELD),
    **dict.fromkeys(("return_statement", "for_statement", "delete_statement"), Level.TUPLE),
    **dict.fromkeys(("interpolation", "format_expression"), Level.CONDITIONAL),
    **dict.fromkeys(("for_in_clause", "if_clause"), Level.OR),
    **dict.fromkeys(("comparison_operator", "list_splat", "dictionary_splat"), Level.BIT_OR),
    "not_operator": Level.NOT,
    "unary_operator": Level.UNARY,
    "await": Level.NUMBER,
    "attribute": Level.ATOM,
    "call": Level.NUMBER,
}
"""By the kind of the parent. Any other place takes everything down to a lambda."""
SEQUENCES = ("argument_list", "list", "set", "tuple")
TAKE_WALRUS = (*SEQUENCES, "if_statement", "elif_clause", "while_statement")
BRACKETED = re.compile(
    r"argument_list|parameters|list|set|tuple|dictionary|.*_comprehension"
    r"|(parenthesized|generator)_expression|type_parameter"
)


def level_of(node: SgNode) -> Level:
    kind = node.kind()
    if kind == "type":
        return level_of(parts(node)[0])
    if kind in ("binary_operator", "boolean_operator") and (operator := node.field("operator")):
        return OPERATORS[operator.kind()]
    if kind == "conditional_expression" and parts(node)[0].kind() == "named_expression":
        return Level.WALRUS  # The grammar reads `x := a if b else c` as `(x := a) if b else c`.
    return LEVELS.get(kind, Level.ATOM)


def fits(level: Level, place: SgNode, code: str) -> bool:
    """Whether an expression of this level can stand, without brackets, where `place` stands."""
    if level == Level.ATOM or not (parent := place.parent()):
        return True
    if level == Level.WALRUS and parent.kind() in TAKE_WALRUS:
        return True
    return level >= _need(place, parent, code)


def _need(node: SgNode, parent: SgNode, code: str) -> int:
    kind, siblings = parent.kind(), parts(parent)
    is_first = node == siblings[0]
    is_star = kind.endswith("_splat") or (kind == "unary_operator" and code[span(parent)[0]] == "*")
    if is_star:
        return Level.LAMBDA if parent.ancestors()[0].kind() == "argument_list" else Level.BIT_OR
    match kind:
        case "type":
            return _need(parent, parent.ancestors()[0], code)
        case "binary_operator" if level_of(parent) == Level.POWER:
            return Level.AWAIT if is_first else Level.UNARY
        case "binary_operator" | "union_type":
            return level_of(parent) + (not is_first)
        case "boolean_operator":
            return level_of(parent)
        case "conditional_expression" if node != siblings[-1]:
            return Level.OR
        case "subscript" if is_first:
            return Level.NUMBER
        case "subscript" if len(siblings) == 2:
            return Level.TUPLE
        case "yield" if not re.match(r"yield\s+from\b", parent.text()):
            return Level.TUPLE
        case "expression_statement" if len(siblings) > 1:
            return Level.LAMBDA
    return NEEDS.get(kind, Level.LAMBDA)


def is_enclosed(node: SgNode) -> bool:
    """Whether brackets around `node` let it run over several lines."""
    for parent in node.ancestors():
        kind = parent.kind()
        if BRACKETED.fullmatch(kind) or (kind == "subscript" and parent.field("value") != node):
            return True
        node = parent
    return False


def has_bare_line_break(code: str) -> bool:
    if "\n" not in code:
        return False
    depth = 0
    for token in re.findall(rf"{STRING}|#.*|\\\r?\n|[()\[\]{{}}\n]", code):
        if token == "\n" and depth == 0:
            return True
        depth += (token in "([{") - (token in ")]}")
    return False
