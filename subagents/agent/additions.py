"""What to keep of the new Python that a weak model wrote: it mixes code, tests and examples."""

import ast
import re
from collections.abc import Iterator

from shippies.errors import Rejected
from shippies.guards.code import names_in
from shippies.guards.modules import FOREIGN
from shippies.guards.red import GIVEN
from shippies.imports import add_imports
from shippies.scope import directory, lineage
from shippies.source import newline_at
from shippies.syntax import parse_python
from shippies.tree import Edits, File, Tree
from subagents.agent.salvage import IMPORTS, bound, first_line, needed_imports
from subagents.outline import lines_of


def only_tests(code: str, task: str) -> tuple[str, str]:
    """The name of the first test, and a file with no example in it."""
    body = _parsed(code)
    names = [name for node in body if _is_test(name := bound(node) or "")]
    if not names:
        raise Rejected("the reply holds no test function.")
    text = "\n\n".join(_sources(code, [node for node in body if bound(node)]))
    _import_what_is_tested(body, task)
    stem = names[0].lower().removeprefix("test").strip("_") or "feature"
    return f"test_{stem}", add_imports(text, list(needed_imports(body, text)))


def _import_what_is_tested(body: list[ast.stmt], task: str) -> None:
    """A model imports what it was shown, and forgets the new name that the task gives."""
    nodes = [node for node in body if isinstance(node, ast.ImportFrom)]
    ours = [node for node in nodes if str(node.module).partition(".")[0] not in FOREIGN]
    known = {*map(bound, body), *GIVEN, *(alias.name for node in nodes for alias in node.names)}
    if len(ours) == 1:
        ours[0].names += map(ast.alias, sorted(set(re.findall(r"(\w+)\(", task)) - known))


def added_to(path: str, text: str, code: str) -> str:
    """`text`, followed by the definitions in `code` that it lacks."""
    body = _parsed(code)
    known = {bound(node) for node in _parsed(text)} | {None}
    new = [node for node in body if bound(node) not in known and not _is_test(bound(node) or "")]
    defined = [node for node in new if not isinstance(node, ast.Assign)]
    used = set().union(*map(names_in, defined))
    new = [node for node in new if node in defined or bound(node) in used or not defined]
    if not new:
        raise Rejected(f"the reply adds nothing to {path}.")
    added = "\n\n".join(_sources(code, new))
    # A model copies the test's import of the very names that it defines.
    own = {*known, *map(bound, new)}
    for node in body:
        if isinstance(node, IMPORTS):
            node.names = [alias for alias in node.names if alias.name not in own]
    gap = "\n" * (3 - text.endswith("\n")) if text.strip() else ""
    whole = text + (gap + added).replace("\n", newline_at(text, 0))
    return add_imports(whole, list(needed_imports(body, added)))


def module_path(module: str, tree: Tree) -> str:
    """Where a module is, or should go."""
    name = module.replace(".", "/")
    ends = (f"/{name}.py", f"/{name}/__init__.py")
    if found := [path for path in tree.paths if f"/{path}".endswith(ends)]:
        return min(found, key=len)
    package, _, last = module.rpartition(".")
    if not package:
        return f"{name}/__init__.py"
    return f"{module_path(package, tree).rpartition('/')[0]}/{last}.py".lstrip("/")


def new_packages(path: str, tree: Tree) -> Edits:
    """An empty `__init__.py` for each folder that `path` brings into being."""
    new = (f for f in lineage(directory(path)) if f != "." and not tree.under(f))
    return {f"{folder}/__init__.py": File(b"") for folder in new}


def _parsed(code: str) -> list[ast.stmt]:
    try:
        return parse_python(code).body
    except (SyntaxError, ValueError, RecursionError) as error:
        raise Rejected(f"the reply is not Python: {error}") from None


def _is_test(name: str) -> bool:
    return name.startswith(("test_", "Test"))


def _sources(code: str, nodes: list[ast.stmt]) -> Iterator[str]:
    """Of two definitions of a name, the later."""
    lines = lines_of(code)
    for node in {bound(node): node for node in nodes}.values():
        yield "".join(lines[first_line(node) : node.end_lineno]).rstrip("\n") + "\n"
