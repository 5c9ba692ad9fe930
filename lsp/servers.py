"""Which language server answers for a file, and a safe place for it to work."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from lsp.environment import interpreter, keyless
from lsp.python.layout import MANIFESTS, SUFFIXES
from lsp.python.project import Project
from shippies.config import Config, Server
from shippies.errors import Rejected
from shippies.scope import directory
from shippies.tree import LINK, File

if TYPE_CHECKING:
    from lsp.client import Client

KNOWN = (
    Server(
        ("typescript-language-server", "--stdio"),
        (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"),
        {
            "disableAutomaticTypingAcquisition": True,
            # Its quick second server would answer from one file until the project has loaded.
            "tsserver": {"useSyntaxServer": "never"},
        },
    ),
    Server(("gopls",), (".go",)),
    Server(
        ("rust-analyzer",),
        (".rs",),
        {
            "cargo": {"buildScripts": {"enable": False}},
            "procMacro": {"enable": False},
            "checkOnSave": False,
        },
    ),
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

    def client(self, path: str) -> Client:
        from lsp.client import Client
        from lsp.connection import Connection, Launch

        named = self.named_for(path)
        if not named and not path.endswith(SUFFIXES):
            usual = [f"install {s.command[0]}, or " for s in KNOWN if path.endswith(s.extensions)]
            advice = f"{''.join(usual)}name one under [servers] in your config."
            raise Rejected(f"{path}: no language server for this kind of file; {advice}")
        server = named or self._ty()
        if server.command not in self._clients:
            # ty writes nothing. Others leave caches and lock files, so they get a copy.
            folder = (not named and self.project.tree.folder) or self._export(whole=bool(named))
            connection = Connection(
                Launch(server.command, folder.resolve(), keyless(), server.options)
            )
            self._stack.push_async_callback(connection.close)
            self._clients[server.command] = Client(connection, self.project)
        return self._clients[server.command]

    def _ty(self) -> Server:
        from ty import find_ty_bin

        layout, python = self.project.layout, interpreter(self.root).program
        roots = sorted(layout.roots, key=lambda root: (root not in layout.declared, root))
        # With our roots first, an installed copy of the project does not stand in for it.
        settings = {"root": [f"./{root}" for root in roots], "python": str(python)}
        options = {"configuration": {"environment": settings}, "diagnosticMode": "openFilesOnly"}
        return Server((str(find_ty_bin()), "server"), SUFFIXES, {**options, "ty": options})

    def _export(self, *, whole: bool) -> Path:
        tree = self.project.tree
        folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="shippies-")))
        paths = [p for p in tree.paths if whole or p.endswith((*SUFFIXES, *MANIFESTS))]
        for path, data in tree.read_many(p for p in paths if tree.mode(p) != LINK).items():
            File(data).write(folder / path)
        for package in (directory(path) for path in paths if path.endswith("package.json")):
            installed, link = (top / package / "node_modules" for top in (self.root, folder))
            if installed.is_dir() and not link.exists():
                _mirror(installed, link, self.root, folder)
        return folder


@asynccontextmanager
async def open_servers(project: Project, root: Path, config: Config) -> AsyncIterator[Servers]:
    async with AsyncExitStack() as stack:
        yield Servers(project, root, config, stack)


def _mirror(installed: Path, link: Path, root: Path, export: Path) -> None:
    """Link each installed package. One that is a link into the workspace leads into the export."""
    link.mkdir()
    for entry in installed.iterdir():
        target = entry.resolve()
        if entry.name.startswith("@") and not entry.is_symlink():
            _mirror(entry, link / entry.name, root, export)
        elif target.is_relative_to(root) and "node_modules" not in target.relative_to(root).parts:
            (link / entry.name).symlink_to(export / target.relative_to(root))
        elif not entry.name.startswith("."):
            (link / entry.name).symlink_to(target)
