"""Which language server answers for a file."""

from __future__ import annotations

import posixpath
import shutil
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from lsp.environment import interpreter, keyless
from lsp.python.layout import MANIFESTS, SUFFIXES
from lsp.python.locate import parts_of
from lsp.python.project import Project
from lsp.text import Text
from shippies.config import Config, Server
from shippies.errors import Absent, Rejected, did_you_mean
from shippies.scope import directory as directory
from shippies.tree import LINK as LINK
from shippies.tree import File as File

if TYPE_CHECKING:
    from lsp.servers.client import Client, Location
    from lsp.servers.connection import Launch

TYPESCRIPT = Server(
    ("typescript-language-server", "--stdio"),
    (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"),
    {
        "disableAutomaticTypingAcquisition": True,
        # Its quick second server would answer from one file until the project has loaded.
        "tsserver": {"useSyntaxServer": "never"},
    },
)
NO_BUILD = {
    "cargo": {"buildScripts": {"enable": False}},
    "procMacro": {"enable": False},
    "checkOnSave": False,
}
KNOWN = (
    TYPESCRIPT,
    Server(("gopls",), (".go",)),
    Server(("rust-analyzer",), (".rs",), {**NO_BUILD, "rust-analyzer": NO_BUILD}),
    Server(("clangd",), (".c", ".h", ".cc", ".cpp", ".hpp")),
)


class Servers:
    """Each is started when it is first asked, and ends with `open_servers`."""

    def __init__(self, project: Project, root: Path, config: Config, stack: AsyncExitStack) -> None:
        self.project, self.root, self.config, self._stack = project, root, config, stack
        self._clients: dict[tuple[str, ...], Client] = {}

    def named_for(self, path: str) -> Server | None:
        """The user's choice, else a well-known server that is on PATH."""
        for server in self.config.servers.values():
            if path.endswith(tuple(f".{suffix.lstrip('.')}" for suffix in server.extensions)):
                return server
        known = (server for server in KNOWN if path.endswith(server.extensions))
        return next((server for server in known if shutil.which(server.command[0])), None)

    async def client(self, path: str) -> Client:
        from lsp.servers.client import Client
        from lsp.servers.connection import Connection

        named = self.named_for(path)
        if not named and not path.endswith(SUFFIXES):
            usual = [f"install {s.command[0]}, or " for s in KNOWN if path.endswith(s.extensions)]
            advice = f"{''.join(usual)}name one under [servers] in your config."
            raise Rejected(f"{path}: no language server for this kind of file; {advice}")
        key = named.command if named else ()
        if key not in self._clients:
            connection = Connection(await self._launch(named))
            self._stack.push_async_callback(connection.close)
            self._clients[key] = Client(connection, self.project)
        return self._clients[key]

    async def declared(self, symbol: str) -> Location:
        """Where `path::Outer.Name` is declared."""
        path, _, dotted = symbol.partition("::")
        text = self.project.text(posixpath.normpath(path))
        if not text:
            hint = did_you_mean(path, self.project.tree.paths)
            raise Absent(f"{symbol}: there is no file {path}.{hint}")
        names = tuple(parts_of(dotted))
        known = await (await self.client(text.path)).declarations(text)
        found = [d for d in known if d.names == names]
        found = found or [d for d in known if d.names[-len(names) :] == names]
        if len(meant := {".".join(d.names) for d in found}) > 1:
            raise Rejected(f"{symbol} may be {' or '.join(sorted(meant))}. Say which.")
        if not found:
            hint = did_you_mean(dotted, (".".join(d.names) for d in known))
            raise Absent(f"{symbol}: {path} has no {dotted!r}.{hint}")
        return found[0].at

    async def opened(self, at: Location, word: str) -> tuple[Client, list[Text]]:
        """The server for a place, with each of its files that holds `word` open."""
        client, server = await self.client(at.text.path), self.named_for(at.text.path)
        texts = [t for t in self.project.containing(word) if self.named_for(t.path) == server]
        for text in texts:
            client.show(text)
        return client, texts

    async def _launch(self, named: Server | None) -> Launch:
        from lsp.servers.connection import Launch
        from lsp.servers.surroundings import confined, copy

        server, tree = named or self._ty(), self.project.tree
        # ty writes nothing and runs nothing. Others leave caches and lock files.
        if not named and tree.folder:
            return Launch(server.command, tree.folder.resolve(), keyless(), server.options)
        private = TemporaryDirectory(prefix="shippies-", ignore_cleanup_errors=True)
        folder = Path(self._stack.enter_context(private), "tree").resolve()
        paths = [p for p in tree.paths if named or p.endswith((*SUFFIXES, *MANIFESTS))]
        installed = copy(tree, paths, self.root, folder)
        launch = Launch(server.command, folder, keyless(), server.options)
        if not named or named in self.config.servers.values():
            return launch
        return await self._stack.enter_async_context(confined(launch, self.root, installed))

    def _ty(self) -> Server:
        from ty import find_ty_bin

        layout, python = self.project.layout, interpreter(self.root).program
        roots = sorted(layout.roots, key=lambda root: (root not in layout.declared, root))
        # With our roots first, an installed copy of the project does not stand in for it.
        settings = {"root": [f"./{root}" for root in roots], "python": str(python)}
        options = {"configuration": {"environment": settings}, "diagnosticMode": "openFilesOnly"}
        return Server((str(find_ty_bin()), "server"), SUFFIXES, {**options, "ty": options})


@asynccontextmanager
async def open_servers(project: Project, root: Path, config: Config) -> AsyncIterator[Servers]:
    async with AsyncExitStack() as stack:
        yield Servers(project, root, config, stack)
