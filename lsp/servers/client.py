"""What a language server can be asked. Places go in and come out as offsets into a file's text."""

import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pygls.uris import to_fs_path

from lsp.python.project import Project
from lsp.servers.connection import Connection, Json
from lsp.text import Text, spliced
from shippies.errors import Rejected
from shippies.scope import lineage
from shippies.source import Source
from shippies.tree import Change, Edits, File, Tree

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
LANGUAGES = {
    "py": "python",
    "pyi": "python",
    "rs": "rust",
    "rb": "ruby",
    "cs": "csharp",
    "kt": "kotlin",
    **dict.fromkeys(("ts", "mts", "cts"), "typescript"),
    **dict.fromkeys(("js", "mjs", "cjs"), "javascript"),
    "tsx": "typescriptreact",
    "jsx": "javascriptreact",
    "h": "c",
    "cc": "cpp",
    "hpp": "cpp",
}


@dataclass(frozen=True)
class Location:
    text: Text
    offset: int


@dataclass(frozen=True)
class Declaration:
    names: tuple[str, ...]
    """Its own, after those of the declarations that hold it."""
    at: Location


@dataclass(frozen=True)
class Diagnostic:
    at: Location
    message: str
    is_error: bool


def position(text: Text, offset: int, encoding: str) -> Json:
    codec, width = CODECS[encoding]
    line = text.line(offset) - 1
    units = len(text.before(offset).encode(codec)) // width
    return {"line": line, "character": units}


def offset_of(text: Text, at: Json, encoding: str) -> int:
    """A column beyond the line means its end."""
    if at["line"] >= len(text.starts):
        return len(text.content)
    codec, width = CODECS[encoding]
    start: int = text.starts[at["line"]]
    head = text.after(start).encode(codec)[: at["character"] * width]
    return start + len(head.decode(codec, errors="ignore"))


class Client:
    def __init__(self, connection: Connection, project: Project) -> None:
        self.connection, self.project = connection, project
        self.folder = connection.launch.folder

    @property
    def encoding(self) -> str:
        return str(self.connection.capabilities.get("positionEncoding") or "utf-16")

    def show(self, text: Text) -> Json:
        """Open a file. Some servers answer only in part for files that are not open."""
        suffix = text.path.rpartition(".")[2]
        self.connection.show(self._uri(text.path), LANGUAGES.get(suffix, suffix), text.content)
        return {"uri": self._uri(text.path)}

    def follow(self, edits: Edits) -> None:
        """Go on with the edited tree. The folder stays, so a removed file is shown empty."""
        self.project = self.project.after(edits)
        for path in edits:
            self.show(self.project.text(path) or Text(path, Source(path, "")))

    async def definitions(self, at: Location) -> list[Location | None]:
        """None stands for one outside the project."""
        found = await self._ask("definition", at)
        return list(map(self._location, [found] if isinstance(found, dict) else found or ()))

    async def references(self, at: Location) -> list[Location]:
        found = await self._ask("references", at, context={"includeDeclaration": True})
        return [location for one in found or () if (location := self._location(one))]

    async def hover(self, at: Location) -> str:
        contents = (await self._ask("hover", at) or {}).get("contents", [])
        parts = contents if isinstance(contents, list) else [contents]
        return "\n".join(part if isinstance(part, str) else part["value"] for part in parts)

    async def declarations(self, text: Text) -> list[Declaration]:
        params = {"textDocument": self.show(text)}
        found = await self.connection.request("textDocument/documentSymbol", params)
        return list(self._declarations(found or (), text, ()))

    async def search(self, query: str) -> list[Declaration]:
        found = await self.connection.request("workspace/symbol", {"query": query})
        return list(self._declarations(found or (), None, ()))

    async def diagnostics(self, text: Text) -> list[Diagnostic]:
        connection, document = self.connection, self.show(text)
        await connection.ready()
        if connection.capabilities.get("diagnosticProvider"):
            reply = await connection.request("textDocument/diagnostic", {"textDocument": document})
            found = reply.get("items", [])
        else:
            await connection.ready(lambda: document["uri"] in connection.published)
            found = connection.published.get(document["uri"], [])
        return [
            Diagnostic(self._start(text, d["range"]), d["message"], d.get("severity", 1) == 1)
            for d in found
        ]

    async def rename(self, at: Location, new: str) -> Change:
        edit = await self._ask("rename", at, newName=new) or {}
        steps = edit.get("documentChanges") or [
            {"textDocument": {"uri": uri}, "edits": edits}
            for uri, edits in (edit.get("changes") or {}).items()
        ]
        edits: dict[str, File | None] = {}
        moves: dict[str, str] = {}
        for step in steps:
            now = self.project.tree.after(edits)
            if step.get("kind") == "rename":
                moves |= (moved := self._moves(step, now))
                edits |= dict.fromkeys(moved) | {to: now.file(old) for old, to in moved.items()}
            else:
                edits |= self._edits(step, now)
        return Change(edits, moves=moves)

    def _moves(self, step: Json, tree: Tree) -> dict[str, str]:
        """It may name a folder. Nothing is overwritten, whatever it asks."""
        old, new = self._own(step["oldUri"]), self._own(step["newUri"])
        moves = {path: new + path[len(old) :] for path in _under(old, tree)}
        if not moves or any(path in tree for path in moves.values()):
            raise Rejected(f"{self.connection.name} would move {old} onto {new}.")
        return moves

    def _edits(self, step: Json, tree: Tree) -> Edits:
        path = self._own(step.get("textDocument", step)["uri"])
        if step.get("kind") == "delete":
            return dict.fromkeys(_under(path, tree))
        if step.get("kind") == "create":
            is_kept = path in tree and not (step.get("options") or {}).get("overwrite")
            return {} if is_kept else {path: File(b"")}
        if path not in tree:  # The server made it, in its copy.
            return {}
        text = Text(path, Source.decode(path, tree.read(path)))
        spans = [(*self._span(text, edit["range"]), edit["newText"]) for edit in step["edits"]]
        return {path: tree.revised(path, text.source.encode(spliced(text, spans)))}

    async def _ask(self, method: str, at: Location, **more: Json) -> Json:
        document = self.show(at.text)
        await self.connection.ready()
        params = {"textDocument": document, "position": position(at.text, at.offset, self.encoding)}
        return await self.connection.request(f"textDocument/{method}", params | more)

    def _declarations(
        self, symbols: Iterable[Json], text: Text | None, outer: tuple[str, ...]
    ) -> Iterator[Declaration]:
        for symbol in symbols:
            names = (*outer, *filter(None, [symbol.get("containerName")]), symbol["name"])
            if "location" in symbol:
                at = self._location(symbol["location"])
            else:
                at = self._start(text, symbol["selectionRange"]) if text else None
            if at:
                # The older form of reply gives only where the whole declaration starts.
                offset = next((o for o in at.text.find(names[-1]) if o >= at.offset), at.offset)
                yield Declaration(names, Location(at.text, offset))
            yield from self._declarations(symbol.get("children") or (), text, names)

    def _uri(self, path: str) -> str:
        return (self.folder / path).as_uri()

    def _path(self, uri: str) -> str | None:
        path = Path(posixpath.normpath(to_fs_path(uri) or "/"))
        is_inside = self.folder in path.parents
        return path.relative_to(self.folder).as_posix() if is_inside else None

    def _own(self, uri: str) -> str:
        path = self._path(uri)
        if not path or {".git", "node_modules"} & {*path.split("/")}:
            raise Rejected(f"{self.connection.name} would change {uri}, outside the project.")
        return path

    def _location(self, found: Json) -> Location | None:
        path = self._path(found.get("uri") or found["targetUri"])
        text = self.project.text(path) if path else None
        span = found.get("targetSelectionRange") or found.get("range")
        return (self._start(text, span) if span else Location(text, 0)) if text else None

    def _span(self, text: Text, span: Json) -> tuple[int, int]:
        start, end = (offset_of(text, span[side], self.encoding) for side in ("start", "end"))
        return start, end

    def _start(self, text: Text, span: Json) -> Location:
        return Location(text, self._span(text, span)[0])


def _under(name: str, tree: Tree) -> list[str]:
    return [path for path in tree.paths if name in lineage(path)]
