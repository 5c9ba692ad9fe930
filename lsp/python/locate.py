"""The definition that a plan or a user means by `a.b.c` or `path::Name`."""

import ast
import posixpath
import re
from platform import python_version

from lsp.python.classes import Classes
from lsp.python.layout import SUFFIXES, ModuleRef, module_at
from lsp.python.resolve import External, Resolver, Value
from lsp.python.scopes import Symbol
from shippies.errors import Absent, Rejected, did_you_mean


def is_python(symbol: str) -> bool:
    return "::" not in symbol or symbol.partition("::")[0].endswith(SUFFIXES)


def parts_of(symbol: str) -> list[str]:
    return re.split(r"::|\.", symbol)


def locate(classes: Classes, wanted: str) -> Symbol:
    starts = _starts(classes, wanted)
    found, failures = [], []
    for owner, names in starts:
        try:
            found.append(_descend(classes, owner, names, wanted))
        except Rejected as failure:
            failures.append(failure)
    if not found:
        raise failures[0]
    if len({*found}) > 1:
        places = " and ".join(symbol.place for symbol in found)
        raise Rejected(f"{wanted} is defined at {places}. Say which, as path::Name.")
    return found[0]


def _starts(classes: Classes, wanted: str) -> list[tuple[Value, list[str]]]:
    """Each module that the name may start from, with the names that lead on from there."""
    layout = classes.resolver.layout
    if "::" in wanted:
        path, *names = wanted.split("::")
        path = posixpath.normpath(path)
        if path not in layout.sources:
            raise Absent(f"{wanted}: there is no file {path}.{did_you_mean(path, layout.sources)}")
        return [(module_at(path), ".".join(names).split("."))]
    parts = re.split("[.:]", wanted)
    for count in range(len(parts) - 1, 0, -1):
        dotted = ".".join(parts[:count])
        modules = [module_at(path) for path in layout.homonyms(dotted)]
        if modules := modules or list(filter(None, [layout.find(dotted)])):
            return [(module, parts[count:]) for module in modules]
    near = did_you_mean(".".join(parts[:-1]), map(layout.name, layout.sources))
    raise Absent(f"{wanted}: no such module. Write package.module.Name or path::Name.{near}")


def _descend(classes: Classes, owner: Value, names: list[str], wanted: str) -> Symbol:
    for name in names:
        holder = classes.resolver.trail(owner)[-1]
        if not (found := _member(classes, holder, name)):
            raise _lacking(classes, holder, name, wanted)
        owner = _unimported(classes.resolver, found, name)
    if isinstance(owner, ModuleRef):
        raise Rejected(f"{wanted} is a module. Use a move step for it.")
    if isinstance(owner, External):
        raise Rejected(f"{wanted} is {owner.dotted}, which is not the project's.")
    return owner


def _unimported(resolver: Resolver, value: Value, name: str) -> Value:
    """A re-export leads on to the definition, but an alias is a name of its own."""
    for hop in resolver.trail(value)[1:]:
        assert isinstance(value, Symbol)
        is_import = any(isinstance(binding.node, ast.alias) for binding in value.bindings)
        if not is_import or (isinstance(hop, Symbol) and hop.name != name):
            break
        value = hop
    return value


def _member(classes: Classes, owner: Value, name: str) -> Value | None:
    body = owner.body if isinstance(owner, Symbol) else None
    if not body:
        return classes.resolver.member(owner, name)
    if body.is_class:
        return classes.attribute(body, name)
    return Symbol(body, name) if name in body.bindings else None


def _known(classes: Classes, owner: Value) -> list[str]:
    if isinstance(owner, Symbol) and owner.body:
        return [*owner.body.bindings, *classes.fields(owner.body)]
    if not isinstance(owner, ModuleRef):
        return []
    layout = classes.project.layout
    modules = filter(None, map(classes.project.module, layout.files(owner)))
    names = [name for module in modules for name in module.scope.bindings]
    return [*names, *map(posixpath.basename, layout.children(owner))]


def _lacking(classes: Classes, owner: Value, name: str, wanted: str) -> Rejected:
    if isinstance(owner, ModuleRef):
        holder = [*classes.project.layout.files(owner), *owner.bases][0]
        if holder in classes.project.tree and not classes.project.module(holder):
            python = f"Python {python_version()}, which runs Shippies"
            return Rejected(f"{wanted}: {holder} does not parse under {python}.")
    else:
        holder = owner.qualname if isinstance(owner, Symbol) else owner.dotted
    hint = did_you_mean(name, _known(classes, owner))
    return Absent(f"{wanted}: {holder} has no {name!r}.{hint}")
