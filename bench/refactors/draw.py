"""A seeded draw of renames and moves. It shares no code with the product.

Every kind is drawn equally often. Only requests that no tool could meet are left out: dunder names,
members that a class from outside the project declares, modules that are run by name, and
symbols that need their module while it needs them.
"""

import ast
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from bench.projects import Project, call

RENAMES = ("function", "class", "constant", "method", "field", "parameter")
MOVES = ("module", "symbol", "module deeper", "package")
INHERITED = """
import importlib, json, sys
names = []
for dotted in sys.argv[1:]:
    try:
        module = importlib.import_module(dotted)
    except Exception:  # It is for another platform.
        continue
    top = module.__name__.partition(".")[0]
    for name, cls in vars(module).items():
        if isinstance(cls, type):
            foreign = [b for b in cls.__mro__ if b.__module__.partition(".")[0] != top]
            names += [f"{module.__name__}.{name}.{m}" for base in foreign for m in vars(base)]
print(json.dumps(names))
"""


@dataclass(frozen=True)
class Definition:
    kind: str
    name: str
    """Dotted, from the top-level package."""
    path: str
    line: int = 0
    column: int = 0


@dataclass(frozen=True)
class Case:
    subject: Definition
    to: str

    @property
    def step(self) -> dict[str, str]:
        kind, name = self.subject.kind, self.subject.name
        if kind in RENAMES:
            return {"type": "rename", "symbol": name, "to": self.to}
        return {"type": "move", "symbol" if kind == "symbol" else "module": name, "to": self.to}


def draw(project: Project, root: Path, seed: int, renames: int, moves: int) -> list[Case]:
    modules = modules_of(project, root)
    inherited = json.loads(call(root, ".venv/bin/python", "-B", "-c", INHERITED, *modules))
    pool = [
        definition
        for module, path in modules.items()
        for definition in definitions(module, path, (root / path).read_text())
        if definition.name not in inherited and not definition.name.endswith("__")
    ]
    dice = random.Random(f"{project.name} {seed}")
    subjects = [*pick(pool, RENAMES, renames, dice), *pick(pool, MOVES, moves, dice)]
    return [Case(subject, destination(subject)) for subject in subjects]


def modules_of(project: Project, root: Path) -> dict[str, str]:
    package = root / project.package
    found = {}
    for file in sorted(package.rglob("*.py")):
        parts = file.relative_to(package.parent).with_suffix("").parts
        if "tests" not in parts and "__main__" not in parts:
            found[".".join(parts).removesuffix(".__init__")] = str(file.relative_to(root))
    return found


def pick(
    pool: list[Definition], kinds: tuple[str, ...], count: int, dice: random.Random
) -> list[Definition]:
    """Take from each kind in turn, passing over one that has run out."""
    hats = [list({d.name: d for d in reversed(pool) if d.kind == kind}.values()) for kind in kinds]
    for hat in hats:
        dice.shuffle(hat)
    count = min(count, sum(map(len, hats)))
    return list(islice((hat.pop() for hat in cycle(hats) if hat), count))


def destination(subject: Definition) -> str:
    parent, _, name = subject.name.rpartition(".")
    if subject.kind == "module deeper":
        return f"{parent}.inner.{name}"
    if subject.kind == "symbol":
        return f"{parent.rpartition('.')[0]}.extracted"
    if subject.kind in MOVES:
        return f"{parent}.{name}_moved"
    return name + ("New" if subject.kind == "class" else "_NEW" if name.isupper() else "_new")


def definitions(module: str, path: str, text: str) -> Iterator[Definition]:
    body, lines = ast.parse(text).body, text.split("\n")

    def at(kind: str, name: str, node: ast.stmt | ast.expr | ast.arg) -> Definition:
        keyword = {ast.FunctionDef: "def", ast.AsyncFunctionDef: "async def", ast.ClassDef: "class"}
        start = node.col_offset + len(keyword.get(type(node), ""))
        column = lines[node.lineno - 1].index(name.rpartition(".")[2], start)
        return Definition(kind, name, path, node.lineno, column)

    yield from (at(*member) for member in members(module, body, "function", "constant"))
    if not path.endswith("__init__.py"):
        yield from (Definition(kind, module, path) for kind in ("module", "module deeper"))
        yield from (at("symbol", f"{module}.{node.name}", node) for node in separable(body))
    elif "." in module:
        yield Definition("package", module, path)


def members(
    owner: str, body: list[ast.stmt], function: str, variable: str
) -> Iterator[tuple[str, str, ast.stmt | ast.expr | ast.arg]]:
    for node in body:
        match node:
            case ast.ClassDef(name):
                yield "class", f"{owner}.{name}", node
                yield from members(f"{owner}.{name}", node.body, "method", "field")
            case ast.FunctionDef(name, args) | ast.AsyncFunctionDef(name, args):
                yield function, f"{owner}.{name}", node
                for parameter in (*args.args, *args.kwonlyargs):
                    if parameter.arg not in ("self", "cls"):
                        yield "parameter", f"{owner}.{name}.{parameter.arg}", parameter
            case ast.Assign([ast.Name(name) as target]) | ast.AnnAssign(ast.Name(name) as target):
                yield variable, f"{owner}.{name}", target


def separable(body: list[ast.stmt]) -> Iterator[ast.FunctionDef | ast.ClassDef]:
    """The functions and classes that can leave their module without making an import cycle."""
    own = {name[1:] for _, name, _ in members("", body, "", "")}
    used = [{n.id for n in ast.walk(node) if isinstance(n, ast.Name)} for node in body]
    for index, node in enumerate(body):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            needed = any(node.name in names for i, names in enumerate(used) if i != index)
            if not (needed and used[index] & own - {node.name}):
                yield node
