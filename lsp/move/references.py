"""The places where a word names something that a module holds."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from lsp.move.prefilter import may_refer
from lsp.python.layout import ModuleRef
from lsp.python.module import Module
from lsp.python.nodes import REFLECTION, last_name
from lsp.python.occurrences import Occurrence, is_history, occurrences_in
from lsp.python.resolve import Resolver, Value
from lsp.python.scopes import Binding, Symbol
from lsp.text import Text

QUOTED_IMPORT = re.compile(r"from +([\w.]+) +import +\(?(?:\w+(?: as \w+)?, *)*$")
SPHINX = re.compile(r"(?:\.\. +auto(?!module)\w+:: *|:(?:func|class|exc|data|obj|meth|attr):`~?)$")
DECLARATION = re.compile(r"^( *)\.\. +(?:py:)?(?:function|class|data|exception|decorator):: *$")
URL = re.compile(r"https?://\S*$")


@dataclass(frozen=True, eq=False)
class Reference:
    found: Occurrence
    value: Value | None = None
    """The first hop of what the word means."""
    owner: Value | None = None
    """What it is taken from, if that is written: the `a` of `a.b` or of `from a import b`."""
    owner_node: ast.expr | None = None

    @property
    def is_quoted_import(self) -> bool:
        """`from a import b`, in a script or a string that is not parsed as code."""
        return self.found.kind != "code" and bool(QUOTED_IMPORT.search(self.found.before))

    @property
    def is_dotted_text(self) -> bool:
        is_text = self.found.kind != "code" and not (self.owner_node or self.is_quoted_import)
        return is_text and self.owner is not None

    @property
    def lone_import_start(self) -> int | None:
        """Where a quoted import starts, if it takes this name alone."""
        found, statement = self.found, QUOTED_IMPORT.search(self.found.before)
        is_last = not re.match(r"( as \w+)?,", found.after)
        is_alone = statement and statement[0].endswith("import ") and is_last
        return found.start - len(statement[0]) if statement and is_alone else None

    @property
    def start(self) -> int:
        """Where the dotted text begins."""
        found = self.found
        return found.start - (len(qualifier_of(found)) + 1 if found.qualifier else 0)

    def is_conjured(self, resolver: Resolver) -> bool:
        """Code takes it from a module of the project that has no such name until it runs."""
        found = self.found
        if self.value or found.kind != "code" or not found.text.path.endswith(".py"):
            return False
        if self.owner:
            is_read = not isinstance(getattr(found.node, "ctx", None), ast.Store)
            return is_read and isinstance(self.owner, ModuleRef)
        known = resolver.dotted(".".join([*found.qualifier, "_"]), found.text.path)
        return 0 < len(known) < len(found.qualifier) and isinstance(known[-1], ModuleRef)

    def is_fetched_from(self, holder: str) -> bool:
        """Whether it is taken from what `import_module(holder)` or the like gave."""
        node, module = self.owner_node, self.found.module
        if self.value or not node or not module:
            return False
        values: list[ast.expr | None] = [node]
        for scope in self.found.scope.visible() if isinstance(node, ast.Name) else ():
            values += [binding.value for binding in scope.bindings.get(module.code(node), ())]
        call = re.compile(rf"""(?:import\w*\(|modules\[)["']{re.escape(holder)}["']""")
        return any(call.search(module.code(value)) for value in values if value)


def references(resolver: Resolver, word: str, holder: str) -> Iterator[Reference]:
    """The occurrences of `word` in each file where it may mean an attribute of a module.

    `holder` is the dotted name of the module that has it.
    """
    for text in resolver.project.containing(word):
        if not is_history(text.path) and may_refer(resolver, text, word, holder):
            yield from _references_in(resolver, text, word)


def borrowers(resolver: Resolver, module: Module, name: str) -> Iterator[Reference]:
    """The places in other files that mean the variable `name` of `module`."""
    project, leaf = resolver.project, resolver.layout.name(module.path).rpartition(".")[2]
    link = r"[.:]|, ['\"]| as | import (?:\*|[^\n(]*|\([^)]*)"
    taken = re.compile(rf"\b{re.escape(leaf)}\b(?:{link})(?:{name}\b|(?<=[* ]))")
    for path in project.data:
        is_near = path != module.path and project.mentions(path, leaf)
        text = project.text(path) if is_near and project.mentions(path, name) else None
        if text and taken.search(text.content):
            every = _references_in(resolver, text, name)
            yield from (r for r in every if r.value == Symbol(module.scope, name))


def _references_in(resolver: Resolver, text: Text, word: str) -> Iterator[Reference]:
    for found in occurrences_in(resolver.project, text, word):
        if found.kind == "code":
            yield _in_code(resolver, found)
        elif not URL.search(found.before):
            yield _in_text(resolver, found, word)


def _in_code(resolver: Resolver, found: Occurrence) -> Reference:
    assert found.module
    match found.node, found.parent:
        case ast.Name() as name, _:
            return Reference(found, resolver.reference(name, found.scope))
        case ast.Attribute(owner, word), _:
            return _taken_from(resolver, found, owner, word)
        case ast.alias() as alias, ast.ImportFrom() as statement:
            if found.start == found.module.span(alias)[0]:
                value = resolver.imported(Binding(alias, statement), found.module)
                return Reference(found, value, resolver.layout.source(found.text.path, statement))
    return Reference(found)


def _in_text(resolver: Resolver, found: Occurrence, word: str) -> Reference:
    match found.parent:
        case ast.Call(function, [owner_node, ast.Constant(value) as second, *_]):
            if second is found.node and value == word and REFLECTION.fullmatch(last_name(function)):
                return _taken_from(resolver, found, owner_node, word)
    if quoted := QUOTED_IMPORT.search(found.before):
        module = resolver.layout.imported(found.text.path, quoted[1])
        return Reference(found, resolver.member(module, word), module)
    if found.lead.endswith(".") and not found.lead.endswith("~."):
        return Reference(found)
    qualifier = qualifier_of(found).replace(":", ".") if found.qualifier else ""
    owner = _named(resolver, qualifier, found) if qualifier else None
    if not owner and (current := _current_module(found)):
        owner = _named(resolver, f"{current}.{qualifier}".rstrip("."), found)
    owner = resolver.follow(owner)
    return Reference(found, resolver.member(owner, word), owner)


def qualifier_of(found: Occurrence) -> str:
    """The dotted name before the word, less any `scheme:` or `key:` that comes first."""
    written = found.text.content[found.dotted[0] : found.start - 1]
    scheme, colon, rest = written.partition(":")
    return rest if colon and "." not in scheme else written


def _current_module(found: Occurrence) -> str:
    """The module in which Sphinx looks up the reference at this place, if it is one."""
    if found.kind != "docs":
        return ""
    lead, directive = found.lead, found.text.content[: found.start].rpartition(".. ")[2]
    is_entry = lead.isspace() and directive.startswith("autosummary::")
    is_entry &= not found.text.after(found.dotted[1]).strip()
    is_looked_up = is_entry or SPHINX.search(lead) or DECLARATION.search(lead)
    return found.current_module if is_looked_up else ""


def _named(resolver: Resolver, dotted: str, found: Occurrence) -> Value | None:
    head, *rest = dotted.split(".")
    if module := resolver.layout.find(dotted, found.text.path):
        return module
    values = resolver.dotted(dotted, found.text.path)
    if not values and found.kind in ("docs", "docstring", "comment"):
        alias = resolver.conventional(head, found.text.path)
        values = resolver.members(alias, rest) if alias else []
    return values[-1] if len(values) > len(rest) else None


def _taken_from(resolver: Resolver, found: Occurrence, node: ast.expr, word: str) -> Reference:
    owner = resolver.resolve(node, found.scope)
    return Reference(found, resolver.member(owner, word), owner, node)
