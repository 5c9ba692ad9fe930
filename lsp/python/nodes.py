"""What can be read from a syntax node alone."""

import ast
import re
from collections.abc import Iterable, Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
ImportStatement = ast.Import | ast.ImportFrom
REFLECTION = re.compile(r"(__)?(get|has|set|del)attr(ibute)?(__)?|object|spy")
"""Functions that take an object and the name of its attribute, such as `patch.object`."""


def last_name(node: ast.AST | None) -> str:
    """The `c` of `a.b.c`."""
    return getattr(node, "id", None) or getattr(node, "attr", "")


def callee_name(node: ast.AST | None) -> str:
    """The `c` of `a.b.c()`. Empty for anything but a call."""
    return last_name(node.func) if isinstance(node, ast.Call) else ""


def head_of(node: ast.expr) -> ast.expr:
    """The `a` of `a.b.c`."""
    return head_of(node.value) if isinstance(node, ast.Attribute) else node


def decorators(node: ast.AST) -> list[ast.expr]:
    return getattr(node, "decorator_list", [])


def decorator_names(node: ast.AST) -> set[str]:
    return {callee_name(decorator) or last_name(decorator) for decorator in decorators(node)}


def first_line(statement: ast.stmt) -> int:
    """That of its first decorator, if it has any."""
    return min([statement.lineno, *(node.lineno for node in decorators(statement))])


def source_name(statement: ImportStatement) -> str:
    """What follows `from`, dots included. Empty for a plain `import`."""
    if isinstance(statement, ast.Import):
        return ""
    return "." * statement.level + (statement.module or "")


def is_property(node: ast.AST) -> bool:
    names = decorator_names(node)
    return any("property" in name or name in ("setter", "deleter") for name in names)


def eager(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements, at any depth, that run when their module is imported."""
    for statement in body:
        yield statement
        if not isinstance(statement, FUNCTIONS):
            for block in ("body", "handlers", "orelse", "finalbody")[is_dormant(statement) :]:
                yield from eager(getattr(statement, block, ()))


def is_dormant(statement: ast.AST) -> bool:
    """An `if` whose body an import does not run."""
    test = ast.unparse(statement.test) if isinstance(statement, ast.If) else ""
    return test.endswith("TYPE_CHECKING") or test == "__name__ == '__main__'"


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def is_mangled(name: str) -> bool:
    """Inside the class `C`, Python spells `__name` as `_C__name`."""
    return name.startswith("__") and not name.endswith("__")
