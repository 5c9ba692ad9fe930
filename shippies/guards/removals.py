"""What a change to Python source takes out, for telling dead code from the rest."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from shippies.guards.code import Function, certain, imports_in, last_name, names_in, parse, span_of
from shippies.guards.diff import Revision
from shippies.guards.statements import statements
from shippies.imports.names import Import

PLAIN_DECORATORS = {"staticmethod", "classmethod", "property", "dataclass"}
ENDINGS = ast.Return | ast.Raise | ast.Continue | ast.Break


@dataclass(frozen=True)
class Removable:
    """Code that does nothing unless it is named."""

    path: str
    name: str
    """Dotted within its module. Unreachable statements have none."""
    lines: range

    @property
    def word(self) -> str:
        return self.name.rpartition(".")[2]


def removable(path: str, scope: ast.Module | ast.ClassDef, prefix: str = "") -> Iterator[Removable]:
    """Without what a decorator may register, or a base class or the interpreter may call."""
    for node in scope.body:
        # A class's values may be fields, or the members of an enumeration.
        name = _defined(node) if not prefix or isinstance(node, Function) else ""
        if name and not name.endswith("__"):
            yield Removable(path, prefix + name, span_of(node))
        if isinstance(node, ast.ClassDef) and not node.bases:
            yield from removable(path, node, f"{prefix}{node.name}.")


def removed(revision: Revision) -> list[Removable]:
    path, old, new = revision.path, revision.old_code, revision.new_code
    left = {definition.name for definition in removable(path, new)} | _bound(new)
    gone = [definition for definition in removable(path, old) if definition.name not in left]
    gone = [d for d in gone if not any(d.name.startswith(f"{other.name}.") for other in gone)]
    staying = {ast.dump(node) for node in _unreachable(new)}
    cut = [span_of(node) for node in _unreachable(old) if ast.dump(node) not in staying]
    return gone + [Removable(path, "", lines) for lines in cut]


def without(data: bytes, dead: Collection[Removable]) -> bytes:
    """Every other line keeps its number."""
    lines = data.splitlines(keepends=True)
    for span in sorted((definition.lines for definition in dead), key=len):
        first = lines[span.start - 1]
        stub = first[: len(first) - len(first.lstrip())] + b"pass\n"
        lines[span.start - 1 : span.stop - 1] = [stub, *[b"\n"] * (len(span) - 1)]
    return b"".join(lines)


def only_prunes(revision: Revision, pruned: bytes) -> bool:
    """Whether the new file is the old one less its dead code and its idle imports."""
    old, new = parse(revision.path, pruned), revision.new_code
    was, now = ([s for s in statements(code) if not s.is_import] for code in (old, new))
    if not revision.old_code.body or was != now:
        return False
    before, after = _imports(old), _imports(new)
    dropped = [item for name, item in before.items() if name not in after]
    # Any other import may be there for its effects, or for other modules to import from here.
    used, passed_on = names_in(revision.old_code), revision.path.endswith("__init__.py")
    idle = (i.bound not in names_in(new) and (i.bound in used or i.is_standard) for i in dropped)
    is_less = bool(dropped) or pruned != revision.old
    return is_less and after.items() <= before.items() and all(idle) and not (dropped and passed_on)


def _defined(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef(bases=[]):
            return node.name if set(map(last_name, node.decorator_list)) <= PLAIN_DECORATORS else ""
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
            return "" if any(isinstance(part, ast.Call) for part in ast.walk(value)) else name
    return ""


def _bound(code: ast.Module) -> set[str]:
    """A definition that gained a decorator, or became an import, is not gone."""
    defined = (node.name for node in code.body if isinstance(node, Function | ast.ClassDef))
    return {*defined, *_imports(code)}


def _imports(code: ast.Module) -> dict[str, Import]:
    return {item.bound: item for item, _ in imports_in(code)}


def _unreachable(code: ast.Module) -> Iterator[ast.stmt]:
    """Without a `yield`, which makes a generator of its function even where it never runs."""
    found: list[ast.stmt] = []
    for node in ast.walk(code):
        if isinstance(node, ast.If | ast.While) and certain(node.test) is False and not node.orelse:
            found.append(node)
        for block in (getattr(node, name, None) for name in ("body", "orelse")):
            if isinstance(block, list):
                ends = (n for n, statement in enumerate(block) if isinstance(statement, ENDINGS))
                found += block[next(ends, len(block)) + 1 :]
    yields = ast.Yield | ast.YieldFrom
    return (s for s in found if not any(isinstance(node, yields) for node in ast.walk(s)))
