import ast
import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shippies.plan.types import Rewrite
from shippies.rewrite import rewrite
from shippies.tree import Tree

FORMS = [
    *(f"() {op} ()" for op in ("+", "-", "*", "**", "<<", "|", "&", "<", "not in", "and", "or")),
    *("-()", "not ()", "().a", "()[()]", "()(1)", "g(k=())", "g(*())", "[*()]", "(), ()"),
    *("() if () else ()", "lambda: ()", "{(): ()}", "[i for i in () if ()]", "await ()"),
    *("yield ()", "w := ()", "x[():()]", "{**()}"),
]


@st.composite
def filled(draw, forms, inner):
    first, *rest = draw(st.sampled_from(forms)).split("()")
    return first + "".join(f"({draw(inner)}){part}" for part in rest)


def expressions(leaves, forms=FORMS):
    return st.recursive(leaves, lambda inner: filled(forms, inner), max_leaves=4)


def substituted(tree, to):
    class Fill(ast.NodeTransformer):
        def __init__(self, value):
            self.value = value

        def visit_Name(self, node):
            return copy.deepcopy(self.value) if node.id == "X" else node

    class Sites(ast.NodeTransformer):
        def visit_Call(self, node):
            self.generic_visit(node)
            is_site = getattr(node.func, "id", "") == "site"
            return Fill(node.args[0]).visit(ast.parse(to).body[0].value) if is_site else node

    return Sites().visit(tree)


def meaning(tree):
    """`a and (b and c)` means what `a and b and c` does."""
    for node in reversed(list(ast.walk(tree))):
        if isinstance(node, ast.BoolOp):
            same = [isinstance(v, ast.BoolOp) and type(v.op) is type(node.op) for v in node.values]
            nested = [v.values if s else [v] for v, s in zip(node.values, same, strict=True)]
            node.values = [value for values in nested for value in values]
    return ast.dump(tree)


def compiles(tree):
    try:
        return bool(compile(ast.unparse(tree), "<project>", "exec"))
    except SyntaxError:
        return False


sites = expressions(st.sampled_from(["a", "1", "site(b)"])).map("site(({}))".format)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@settings(max_examples=300)
@given(expressions(sites), expressions(st.just("X")))
def test_the_result_is_the_substitution_made_in_the_syntax_tree(code, to):
    code = ast.unparse(ast.parse(f"async def f():\n return g(({code}))"))
    to = ast.unparse(ast.parse(f"({to})"))
    expected = substituted(ast.parse(code), to)
    tree = Tree.of({"m.py": code})

    change = rewrite(Rewrite(pattern="site($X)", to=to.replace("X", "$X")), tree)

    if compiles(ast.parse(code)) and compiles(expected):
        assert change.findings == ()
        assert meaning(ast.parse(change.edits["m.py"].data)) == meaning(expected)
