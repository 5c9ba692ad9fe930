"""Symbol lookup, for the command line and for sub-agents."""

import ast
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path

from anyio import to_thread
from msgspec import Struct

from lsp.python.index import Index
from lsp.python.locate import is_python, locate, parts_of
from lsp.python.nodes import DEFINITIONS
from lsp.python.project import Project
from lsp.python.scopes import Binding, Symbol
from lsp.servers import Servers, open_servers
from lsp.text import Text
from lsp.uses.find import aliases, find_uses
from lsp.uses.subject import Answer, Subject, those
from shippies.config import Config
from shippies.errors import Rejected
from shippies.tree import Tree

ONLY_IMPORTS = re.compile(rb"\s*(?:from|import) [^;\r]*\r?")


class Place(Struct, frozen=True):
    path: str
    line: int
    column: int
    """Both are counted from 1, the column in characters."""
    name: str
    """The symbol, as a step would name it."""
    code: str
    """The line itself."""
    certain: bool = True
    """False for a use that can be neither proved nor ruled out."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.code}{'' if self.certain else '  (undecided)'}"


class Lookup:
    """A name is dotted, `path::Name` or bare. One that means nothing is Rejected."""

    def __init__(self, index: Index, servers: Servers) -> None:
        self.index, self.servers = index, servers

    async def find(self, name: str) -> list[Place]:
        """The definitions whose name holds `name`, in any case. Exact ones come first."""
        found = await to_thread.run_sync(lambda: list(self._python_definitions(name)))
        found += await self._other_definitions(name)
        matching = (place for place in found if name.lower() in place.name.lower())
        return sorted(matching, key=lambda place: (not _ends_with(place.name, name), place.path))

    async def definition(self, name: str) -> list[Place]:
        return [place for full in await self._meant(name) for place in await self._definition(full)]

    async def references(self, name: str) -> list[Place]:
        """Definitions included."""
        found = [p for full in await self._meant(name) for p in await self._references(full)]
        return sorted(set(found), key=lambda place: (place.path, place.line, place.column))

    async def _meant(self, name: str) -> list[str]:
        """A full name means itself. `Name` and `Class.name` mean every definition that ends so."""
        if "::" in name or ("." in name and self.index.layout.find(name.partition(".")[0])):
            return [name]
        places = [place for place in await self.find(name) if _ends_with(place.name, name)]
        if not places:
            raise Rejected(f"nothing in the project defines {name}.")
        return list(dict.fromkeys(place.name for place in places))

    async def _definition(self, name: str) -> list[Place]:
        if not is_python(name):
            at = await self.servers.declared(name)
            return [_place(at.text, at.offset, name)]
        symbol = await to_thread.run_sync(locate, self.index.classes, name)
        return [self._defined(symbol, binding) for binding in self._bindings(symbol)]

    async def _references(self, name: str) -> list[Place]:
        if not is_python(name):
            at = await self.servers.declared(name)
            client, _ = await self.servers.opened(at, parts_of(name)[-1])
            return [_place(one.text, one.offset, name) for one in await client.references(at)]
        subject = Subject(self.index, await to_thread.run_sync(locate, self.index.classes, name))
        uses = await find_uses(subject, self.servers)
        for alias in aliases(subject, those(uses, Answer.YES)):
            uses |= await find_uses(alias, self.servers)
        return [
            _place(found.text, found.start, name, certain=answer is Answer.YES)
            for found, answer in uses.items()
            if answer in (Answer.YES, Answer.MAYBE)
        ]

    def _python_definitions(self, query: str) -> Iterator[Place]:
        project, word = self.index.project, parts_of(query)[-1].lower()
        likely = (path for path, data in project.code.items() if _may_bind(data, word.encode()))
        for module in filter(None, map(project.module, likely)):
            for scope in (s for s in module.scopes() if s.is_module or s.is_class):
                names = dict.fromkeys([*scope.bindings, *self.index.classes.fields(scope)])
                for symbol in (Symbol(scope, name) for name in names if word in name.lower()):
                    own = (b for b in self._bindings(symbol) if not isinstance(b.node, ast.alias))
                    yield from (self._defined(symbol, binding) for binding in list(own)[:1])

    async def _other_definitions(self, query: str) -> list[Place]:
        project, servers = self.index.project, self.servers
        word = parts_of(query)[-1].lower().encode()
        paths = (p for p in project.data if p not in project.code and servers.named_for(p))
        texts = filter(None, (project.text(p) for p in paths if word in project.data[p].lower()))
        return [
            _place(text, found.at.offset, f"{text.path}::{'.'.join(found.names)}")
            for text in texts
            for found in await (await servers.client(text.path)).declarations(text)
            if word in found.names[-1].lower().encode()
        ]

    def _bindings(self, symbol: Symbol) -> list[Binding]:
        fields = self.index.classes.fields(symbol.scope).get(symbol.name, [])
        return symbol.bindings or [binding for binding, _ in fields[:1]]

    def _defined(self, symbol: Symbol, binding: Binding) -> Place:
        module, layout = symbol.module, self.index.layout
        start = module.span(binding.node)[0]
        if isinstance(binding.node, (*DEFINITIONS, ast.Attribute)):
            start = next(at for at in module.text.find(symbol.name) if at > start)
        dotted = layout.name(module.path)
        is_clear = len(layout.homonyms(dotted)) == 1 and dotted.replace(".", "_").isidentifier()
        prefix = f"{dotted}." if is_clear else f"{module.path}::"
        return _place(module.text, start, prefix + symbol.qualname)


@asynccontextmanager
async def open_lookup(tree: Tree, root: Path, config: Config) -> AsyncIterator[Lookup]:
    """Cheap: nothing is read and no server starts until it is needed."""
    project = Project(tree)
    async with open_servers(project, root, config) as servers:
        yield Lookup(Index(project, root), servers)


def _place(text: Text, offset: int, name: str, *, certain: bool = True) -> Place:
    start, end = text.line_span(offset)
    code = text.content[start:end].strip()[:200]
    return Place(text.path, text.line(offset), offset - start + 1, name, code, certain)


def _ends_with(full: str, name: str) -> bool:
    return full == name or full.endswith((f".{name}", f"::{name}"))


def _may_bind(code: bytes, word: bytes) -> bool:
    """Whether a name that holds `word` is more than imported and called. It saves a parse."""
    if word not in (code := code.lower()):
        return False
    lines = (line for line in code.split(b"\n") if word in line)
    bound = re.compile(rb"\b(?:def|class)\b|%s\w*+(?!\()" % re.escape(word))
    return any(bound.search(line) and not ONLY_IMPORTS.fullmatch(line) for line in lines)
