"""Why a new name cannot be used: it is taken, or it would hide or be hidden by another."""

import ast
from collections.abc import Iterator

from lsp.python.arguments import by_keyword, signature
from lsp.python.classes import enclosing_class
from lsp.python.layout import ModuleRef, module_at
from lsp.python.nodes import is_mangled
from lsp.python.occurrences import Occurrence, occurrences, occurrences_in
from lsp.python.resolve import External, Value
from lsp.python.scopes import Scope, Symbol
from lsp.uses.attributes import on_thing
from lsp.uses.code import import_ends
from lsp.uses.keywords import on_keyword
from lsp.uses.subject import Answer, Subject
from shippies.errors import Rejected


def refuse_collisions(subject: Subject, new: str, uses: list[Occurrence]) -> None:
    code = [found for found in uses if found.kind == "code"]
    problems = (
        *_among_members(subject, new),
        *_set_from_outside(subject, new, code),
        *_at_uses(subject, new, code),
        *_captured(subject, new, code),
        *_among_exports(subject, new),
        *_spare_keywords(subject, new),
        *_out_of_reach(subject, new, code),
    )
    if problems:
        listed = "\n".join(list(dict.fromkeys(problems))[:10])
        raise Rejected(f"{listed}\nChoose another name for {subject.name}, or rename those first.")


def _among_members(subject: Subject, new: str) -> Iterator[str]:
    if not subject.is_member:
        return
    classes, family = subject.index.classes, [symbol.scope for symbol in subject.symbols]
    holders = classes.holders(new)
    for cls in (c for c in classes.family(family, holders) if c in holders):
        where = Symbol(cls, new).place if new in cls.bindings else cls.module.place(cls.node)
        yield f"{where}: {cls.name} already has {new}."
    for cls in family:
        for base in classes.foreign_bases(cls):
            if subject.index.libraries.inherits(base, new):
                yield f"{cls.module.place(cls.node)}: {new} would override {base}.{new}."


def _set_from_outside(subject: Subject, new: str, uses: list[Occurrence]) -> Iterator[str]:
    """No class declares the new name, but some code sets it on an object that has the subject."""
    if not subject.is_member:
        return
    nodes = ((use.scope, use.node) for use in uses)
    receivers = {(scope, ast.dump(n.value)) for scope, n in nodes if isinstance(n, ast.Attribute)}
    for found in occurrences(subject.index.project, new):
        if not (owner := _set_on(found, new)):
            continue
        things = subject.infer(owner, found.scope) or ()
        is_ours = any(on_thing(subject, thing) is Answer.YES for thing in things)
        if is_ours or (found.scope, ast.dump(owner)) in receivers:
            yield f"{found.place}: {new} is already set here, on an object that has {subject.name}."


def _set_on(found: Occurrence, name: str) -> ast.expr | None:
    match found.parent, found.node:
        case _, ast.Attribute(owner, _, ast.Store()) if found.kind == "code":
            return owner
        case ast.Call(ast.Name("setattr"), [owner, key, _]), ast.Constant(value) if value == name:
            return owner if key is found.node else None
    return None


def _at_uses(subject: Subject, new: str, uses: list[Occurrence]) -> Iterator[str]:
    """The new name already means something where the old one is bound or used."""
    resolver = subject.index.resolver
    for found in uses:
        node, scope = found.node, found.scope
        if isinstance(node, ast.keyword):
            if any(keyword.arg == new for keyword in getattr(found.parent, "keywords", ())):
                yield f"{found.place}: this call already passes {new}."
        elif isinstance(node, ast.Attribute):
            for owner in subject.infer(node.value, scope) or ():
                if isinstance(owner, ModuleRef) and (other := resolver.member(owner, new)):
                    yield f"{found.place}: {new} is already {_described(other)}."
        elif _binds_or_reads(subject, found):
            old = subject.lookup(scope)
            other = resolver.lookup(new, scope)
            if other and _is_nearer(other, old, scope) and not _is_alias(subject, other):
                yield f"{found.place}: {new} is already {_described(other)}."
            if scope.is_module and not scope.module.embedded:
                package = module_at(found.text.path)
                if child := subject.index.layout.child(package, new):
                    yield f"{found.place}: {new} is already {_described(child)}."


def _captured(subject: Subject, new: str, uses: list[Occurrence]) -> Iterator[str]:
    """A use of the new name would come to mean the subject."""
    project, resolver = subject.index.project, subject.index.resolver
    paths = {found.text.path for found in uses}
    if subject.is_global:
        paths |= {*project.starring}
    texts = filter(None, (project.text(p) for p in sorted(paths) if project.mentions(p, new)))
    for found in (found for text in texts for found in occurrences_in(project, text, new)):
        if found.kind != "code" or not isinstance(found.node, ast.Name):
            continue
        old = subject.lookup(found.scope)
        other = resolver.lookup(new, found.scope, found.node)
        if not (old and subject.carries(old)):
            continue
        if not other and found.scope.module.scope.stars:
            yield f"{found.place}: {new} here comes from an `import *`."
        elif other and _hides(old, other, found) and not _is_alias(subject, other):
            yield f"{found.place}: {new} here is {_described(other)}, and would be hidden."


def _among_exports(subject: Subject, new: str) -> Iterator[str]:
    """A package would offer two things under the new name, one of them by `import *`."""
    project, resolver = subject.index.project, subject.index.resolver
    packages = (path for path in project.starring if path.endswith("__init__.py"))
    starring = packages if subject.is_global else ()
    for module in (m for m in map(project.module, starring) if m and m.scope.stars):
        other = resolver.lookup(new, module.scope)
        is_taken = isinstance(other, Symbol) and not _is_alias(subject, other)
        if other and is_taken and subject.carries(subject.lookup(module.scope)):
            yield f"{module.place(module.scope.stars[0])}: {new} is already {_described(other)}."


def _spare_keywords(subject: Subject, new: str) -> Iterator[str]:
    """A keyword that now goes to the function's `**` would come to fill the parameter."""
    function = subject.symbol.scope
    if subject.is_parameter and signature(function).kwarg and subject.name in by_keyword(function):
        for found in occurrences(subject.index.project, new):
            match found.chain[-2:]:
                case (ast.Call() as call, ast.keyword()) if found.kind == "code":
                    if on_keyword(subject, call, found.scope) is Answer.YES:
                        yield f"{found.place}: this call already passes {new}."


def _hides(old: Value, other: Value, found: Occurrence) -> bool:
    """Whether `old`, once it has the name of `other`, is the one that this place would find."""
    if not (isinstance(old, Symbol) and isinstance(other, Symbol)):
        return True
    ours, theirs = _depth(old, found.scope), _depth(other, found.scope)
    module = found.scope.module
    if ours != theirs or old.module is module or other.module is not module or not other.bindings:
        return ours <= theirs
    # A star import replaces only what was bound before it.
    bound = module.span(other.bindings[0].node)
    return any(module.span(star) > bound for star in module.scope.stars)


def _out_of_reach(subject: Subject, new: str, uses: list[Occurrence]) -> Iterator[str]:
    """Leading underscores would keep the new name from where the old one is used."""
    hides_from_star = new.startswith("_") and not subject.name.startswith("_")
    becomes_mangled = is_mangled(new) and not subject.name.startswith("__")
    for found in uses:
        if becomes_mangled and enclosing_class(found.scope) is not enclosing_class(
            subject.symbol.scope
        ):
            yield f"{found.place}: inside a class, Python spells {new} differently."
        elif hides_from_star and isinstance(found.node, ast.Name):
            old = subject.lookup(found.scope)
            source = old.module if isinstance(old, Symbol) else None
            if source and source.path != found.text.path and source.exports is None:
                yield f"{found.place}: `import *` would not bring {new} here."


def _binds_or_reads(subject: Subject, found: Occurrence) -> bool:
    if isinstance(found.node, ast.alias):
        return import_ends(subject, found)[1]
    return not isinstance(found.node, ast.MatchClass)


def _is_alias(subject: Subject, other: Value) -> bool:
    """`from yard import weigh as measure` already gives the subject its new name."""
    if not isinstance(other, Symbol) or not other.bindings:
        return False
    sources = (subject.index.resolver.imported(binding, other.module) for binding in other.bindings)
    return all(map(subject.carries, sources))


def _is_nearer(other: Value, old: Value | None, scope: Scope) -> bool:
    if not (isinstance(other, Symbol) and isinstance(old, Symbol)):
        return False
    return _depth(other, scope) <= _depth(old, scope)


def _depth(symbol: Symbol, scope: Scope) -> int:
    """How many scopes out the symbol is found. A star import counts as the module's own."""
    visible = list(scope.visible())
    return visible.index(symbol.scope) if symbol.scope in visible else len(visible) - 1


def _described(value: Value) -> str:
    match value:
        case Symbol():
            return f"the one from {value.place}"
        case External(dotted):
            return dotted
    return f"the module {value.bases[0]}"
