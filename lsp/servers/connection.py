"""The wire to one language server: its process, its time limits and its own requests."""

import asyncio
import logging
import os
import signal
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
from pygls.client import JsonRPCClient
from pygls.exceptions import JsonRpcException
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
    default_converter,
)
from pygls.uris import to_fs_path

from shippies.errors import Rejected, Unavailable

logging.getLogger("pygls").addHandler(logging.NullHandler())
logging.getLogger("pygls").propagate = False

Json = Any
TRY_AGAIN = (-32801, -32802)
"""The errors ContentModified and ServerCancelled."""
CAPABILITIES = {
    "general": {"positionEncodings": ["utf-32", "utf-8", "utf-16"]},
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        "workspaceEdit": {
            "documentChanges": True,
            "resourceOperations": ["create", "rename", "delete"],
        },
        # Its folder never changes, so a server need not watch it.
        "didChangeWatchedFiles": {"dynamicRegistration": True},
    },
    "window": {"workDoneProgress": True},
    "textDocument": {
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "hover": {"contentFormat": ["plaintext", "markdown"]},
        "publishDiagnostics": {"versionSupport": True},
        "diagnostic": {},
        "rename": {},
    },
}


@dataclass(frozen=True)
class Launch:
    """How to start a server."""

    command: Sequence[str]
    folder: Path
    env: Mapping[str, str]
    options: Mapping[str, Any]
    sandbox: Sequence[str] = ()
    """What goes before the command to confine it."""
    fds: Sequence[int] = ()


class Connection:
    """One server process, from `initialize` to `exit`. It is started again if it dies."""

    def __init__(self, launch: Launch, timeout: float = 60) -> None:
        self.launch, self.timeout = launch, timeout
        self.name = Path(launch.command[0]).name
        self.capabilities: dict[str, Json] = {}
        self.published: dict[str, list[Json]] = {}
        """The diagnostics of each document's present version, by its URI as we spell it."""
        self._documents: dict[str, Json] = {}
        self._working: set[str | int] = set()
        self._rpc: JsonRPCClient | None = None
        """Set once `initialize` is answered, since nothing else may be sent before."""
        self._starting = anyio.Lock()
        self._errors = b""

    async def request(self, method: str, params: Json) -> Json:
        """Rejected if the server refuses. Unavailable if it hangs, or dies twice."""
        return await self._patiently(method, lambda rpc: _send(rpc, method, params))

    async def ready(self, done: Callable[[], bool] = lambda: True) -> None:
        """Wait while the server reports work in progress. There is no signal that it is ready."""
        await self._patiently("initialize", lambda _: anyio.sleep(0))
        with anyio.move_on_after(self.timeout):
            while (self._working or not done()) and self._rpc and not self._rpc.stopped:
                await anyio.sleep(0.02)
        self._working.clear()  # Work that never ends is waited for only once.

    def show(self, uri: str, language: str, content: str) -> None:
        """Open a document, or bring an open one up to date."""
        known = self._documents.get(uri)
        if known and known["text"] == content:
            return
        version = known["version"] + 1 if known else 1
        document = {"uri": uri, "languageId": language, "version": version, "text": content}
        self._documents[uri] = document
        self.published.pop(uri, None)
        if known:
            changed = {
                "textDocument": {"uri": uri, "version": version},
                "contentChanges": [{"text": content}],
            }
            self._notify("textDocument/didChange", changed)
        else:
            self._notify("textDocument/didOpen", {"textDocument": document})

    async def close(self) -> None:
        with anyio.move_on_after(1, shield=True), suppress(JsonRpcException, RuntimeError, OSError):
            if self._rpc:
                await _send(self._rpc, "shutdown", None)
                self._notify("exit", None)
        await self._stop()

    def _notify(self, method: str, params: Json) -> None:
        if self._rpc and not self._rpc.stopped:
            self._rpc.protocol.notify(method, params)

    async def _patiently(
        self, method: str, ask: Callable[[JsonRPCClient], Awaitable[Json]]
    ) -> Json:
        has_died = False
        with anyio.move_on_after(self.timeout):
            while True:
                try:
                    async with self._starting:
                        rpc = self._rpc = self._rpc or await self._start()
                    return await ask(rpc)
                except JsonRpcException as error:
                    if error.code not in TRY_AGAIN:
                        raise Rejected(f"{self.name}: {error.message}") from None
                    await anyio.sleep(0.05)
                except (RuntimeError, ConnectionError):  # How pygls says that it exited.
                    await self._stop()
                    if has_died:
                        said = self._errors.decode(errors="replace").strip()
                        raise Unavailable(f"{self.name} keeps exiting. {said}") from None
                    has_died = True
        await self._stop()
        raise Unavailable(f"{self.name} did not answer {method} in {self.timeout:g} s.")

    async def _start(self) -> JsonRPCClient:
        launch, rpc = self.launch, JsonRPCClient(converter_factory=_plain_converter)
        for method, handler in self._handlers():
            rpc.feature(method)(handler)
        command, env, fds = (*launch.sandbox, *launch.command), launch.env, launch.fds
        try:
            await rpc.start_io(*command, cwd=launch.folder, env=env, pass_fds=fds, process_group=0)
        except OSError as error:
            raise Unavailable(f"{self.name} does not start: {error.strerror}.") from None
        assert rpc._server and rpc._server.stderr
        rpc._async_tasks.append(asyncio.create_task(self._drain(rpc._server.stderr)))
        hello = {
            # A server exits when it cannot find this process. A sandbox hides it, and ends with it.
            "processId": None if launch.sandbox else os.getpid(),
            "clientInfo": {"name": "shippies"},
            "rootUri": launch.folder.as_uri(),
            "workspaceFolders": self._folders(),
            "capabilities": CAPABILITIES,
            "initializationOptions": dict(launch.options),
        }
        try:
            self.capabilities = (await _send(rpc, "initialize", hello))["capabilities"]
        except BaseException:
            await _kill(rpc)
            raise
        rpc.protocol.notify("initialized", {})
        for document in self._documents.values():
            rpc.protocol.notify("textDocument/didOpen", {"textDocument": document})
        return rpc

    async def _stop(self) -> None:
        rpc, self._rpc = self._rpc, None
        self._working.clear()
        if rpc:
            await _kill(rpc)

    async def _drain(self, errors: asyncio.StreamReader) -> None:
        """A server blocks once nobody reads its log."""
        while chunk := await errors.read(1 << 16):
            self._errors = (self._errors + chunk)[-1000:]

    def _folders(self) -> Json:
        return [{"uri": self.launch.folder.as_uri(), "name": self.launch.folder.name}]

    def _handlers(self) -> Iterator[tuple[str, Callable[[Json], Json]]]:
        """pygls answers any other request with "method not found"."""

        def progress(params: Json) -> None:
            ended = params["value"].get("kind") == "end"
            (self._working.discard if ended else self._working.add)(params["token"])

        def publish(params: Json) -> None:
            # Two programs may escape one path differently.
            uri = Path(to_fs_path(params["uri"]) or "/").as_uri()
            if params.get("version") in (None, self._documents.get(uri, {}).get("version")):
                self.published[uri] = params["diagnostics"]

        def settings(params: Json) -> Json:
            return [_section(self.launch.options, item.get("section")) for item in params["items"]]

        yield "$/progress", progress
        yield "textDocument/publishDiagnostics", publish
        yield "workspace/configuration", settings
        yield "workspace/workspaceFolders", lambda params: self._folders()
        yield "workspace/applyEdit", lambda params: {"applied": False}
        yield "client/registerCapability", lambda params: None
        yield "client/unregisterCapability", lambda params: None
        yield "window/workDoneProgress/create", lambda params: None
        yield "window/showMessageRequest", lambda params: None


def _section(options: Json, dotted: str | None) -> Json:
    """`a.b` is a key of its own, or the `b` in `a`."""
    if not (dotted and isinstance(options, Mapping)):
        return None
    head, _, rest = dotted.partition(".")
    return options[dotted] if dotted in options else _section(options.get(head), rest)


async def _kill(rpc: JsonRPCClient) -> None:
    assert rpc._server
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(rpc._server.pid, signal.SIGKILL)
    with anyio.move_on_after(2, shield=True), suppress(EOFError):
        await rpc.stop()  # type: ignore[no-untyped-call]


async def _send(rpc: JsonRPCClient, method: str, params: Json) -> Json:
    if rpc.stopped:
        raise ConnectionError
    return await rpc.protocol.send_request_async(method, params)


def _plain_converter() -> Any:
    """Messages stay JSON. The typed ones reject a whole reply for one field they do not know."""
    converter = default_converter()  # type: ignore[no-untyped-call]
    for message, body in (
        (JsonRPCRequestMessage, "params"),
        (JsonRPCNotification, "params"),
        (JsonRPCResponseMessage, "result"),
    ):
        converter.register_structure_hook(
            message, lambda data, cls, body=body: cls(**{body: None, **data})
        )
    # JSON-RPC has no `"params": null`, and strict servers refuse it.
    for message in (JsonRPCRequestMessage, JsonRPCNotification):
        converter.register_unstructure_hook(message, _without_null)
    return converter


def _without_null(message: Any) -> Json:
    fields = {name: getattr(message, name, None) for name in ("jsonrpc", "id", "method", "params")}
    return {name: value for name, value in fields.items() if value is not None}
