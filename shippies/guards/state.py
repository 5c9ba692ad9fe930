"""New state that outlives a call.

A benchmark repeats itself, so a cache flatters it. Tests come in a fixed order, so code that counts
its calls can give each the answer that it wants.
"""

import ast
import re
from collections.abc import Iterator

from shippies.guards.code import Function, functions, last_name, names_in, stored_in
from shippies.guards.diff import Diff
from shippies.tree import Finding

CACHING = re.compile(r"(?i).*(cache|memo(i[sz]|$)).*")
CONTAINER = re.compile(r"(?i)list|set|deque|counter|bytearray|local|\w*(dict|dictionary|weakset)")
CHANGING = {"append", "appendleft", "add", "extend", "insert", "update", "setdefault"}
CHANGING |= {"__setitem__", "__setattr__"}
MAKING = {"__init__", "__new__", "__post_init__", "__setstate__"}

Held = Iterator[tuple[str, int]]


def new_state(diff: Diff) -> Iterator[Finding]:
    for revision in diff.product:
        old = {name for name, _ in _state(revision.old_code, made=True)}
        new = dict(sorted(_state(revision.new_code, made=False), key=lambda held: -held[1]))
        for name in sorted(new.keys() - old, key=new.__getitem__):
            message = (
                f"{name} is new state that outlives a call (a cache). Check that it cannot go "
                "stale or grow for ever, and that real use repeats itself as the benchmark does"
            )
            yield Finding("new-state", message, revision.path, new[name])


def new_memory(diff: Diff) -> Iterator[Finding]:
    """For a fix, which may well give an object a new field, or use state that was there."""
    for revision in diff.product:
        old, new = revision.old_code, revision.new_code
        known = {name for name, _ in _state(old, made=True)}
        known |= names_in(old) - {name for name, _ in functions(old)}
        for name, function in functions(new):
            for held, line in _kept_by(name, function, _modules(new), attributes=False):
                if held not in known:
                    known.add(held)
                    message = (
                        f"{held} is new state that outlives a call, so a test may pass only "
                        "because of the calls before it"
                    )
                    yield Finding("new-state", message, revision.path, line)


def _modules(code: ast.Module) -> set[str]:
    return {a.asname or a.name for n in code.body if isinstance(n, ast.Import) for a in n.names}


def _state(code: ast.Module, *, made: bool) -> Held:
    """With `made`, also the attributes that objects are given as they are made."""
    yield from _containers(code)
    aliases = {a.asname: a.name for a in ast.walk(code) if isinstance(a, ast.alias) and a.asname}
    imported = _modules(code)
    for name, function in functions(code):
        for decorator in function.decorator_list:
            if CACHING.fullmatch(aliases.get(last_name(decorator), last_name(decorator))):
                yield f"@{last_name(decorator)} on {name}()", decorator.lineno
        yield from _kept_by(name, function, imported, made or function.name not in MAKING)
        yield from _closed_over(name, function)
        for call in ast.walk(function):
            if isinstance(call, ast.Call) and _writes_a_file(call):
                yield f"the file that {name}() writes", call.lineno


def _containers(scope: ast.Module | ast.ClassDef) -> Held:
    """What starts empty outside any function is there to be filled."""
    for node in scope.body:
        match node:
            case ast.ClassDef():
                yield from _containers(node)
            case ast.Assign([target, *_], value) | ast.AnnAssign(target, _, value) if value:
                wraps = isinstance(value, ast.Call) and CACHING.fullmatch(last_name(value))
                if wraps or _is_empty(value):
                    yield ast.unparse(target), node.lineno


def _is_empty(node: ast.expr) -> bool:
    match node:
        case ast.Dict([]) | ast.List([]):
            return True
        case ast.Call(_, arguments, []) if CONTAINER.fullmatch(last_name(node)):
            return not arguments or last_name(node) == "defaultdict"
    return False


def _kept_by(name: str, function: Function, modules: set[str], attributes: bool) -> Held:
    nodes = list(ast.walk(function))
    outer = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    outer.update(*(node.names for node in function.body if isinstance(node, ast.Nonlocal)))
    stored = stored_in(function)
    given = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local = (stored | given) - outer - {"cls"}
    yield from ((name, function.lineno) for name in outer & stored)
    for default in filter(None, (*function.args.defaults, *function.args.kw_defaults)):
        if isinstance(default, ast.Dict | ast.List | ast.Set) or _is_empty(default):
            yield f"a default argument of {name}()", default.lineno
    for target in _changed(nodes):
        root, *path = re.split(r"[.\[(]", ast.unparse(target))
        if root == "self" and path and attributes:
            yield f"{name.rpartition('.')[0]}.{path[0]}", target.lineno
        elif root.isidentifier() and root not in local and (path or root not in modules):
            yield root, target.lineno


def _writes_a_file(call: ast.Call) -> bool:
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    modes = (str(node.value) for node in given if isinstance(node, ast.Constant))
    opens = last_name(call) == "open" and any(re.fullmatch(r"[wax][bt+]*", mode) for mode in modes)
    return opens or last_name(call) in ("write_text", "write_bytes")


def _closed_over(name: str, function: Function) -> Held:
    """A nested function that is handed out keeps what it changes in the outer one."""
    returned = {
        ast.unparse(n.value) for n in function.body if isinstance(n, ast.Return) and n.value
    }
    for inner in (n for n in function.body if isinstance(n, Function) and n.name in returned):
        yield from _kept_by(f"{name}.{inner.name}", inner, set(), attributes=False)


def _changed(nodes: list[ast.AST]) -> Iterator[ast.expr]:
    for node in nodes:
        match node:
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                yield node
            case ast.Call(ast.Attribute(owner, method), [_, *_]) if method in CHANGING:
                yield owner
            case ast.Call(ast.Name("setattr"), [owner, *_]):
                yield owner
            case ast.Call(ast.Name("next"), [ast.Name() as used_up, *_]):
                yield used_up
            case ast.Call(ast.Attribute(ast.Name() as used_up, "pop" | "popleft")):
                yield used_up
