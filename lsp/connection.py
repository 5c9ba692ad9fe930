"""The wire to one language server: its process, its time limits and its own requests."""

import asyncio
import logging
import os
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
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

from shippies.errors import Rejected, Unavailable

logging.getLogger("pygls").addHandler(logging.NullHandler())
logging.getLogger("pygls").propagate = False

Json = Any
CONTENT_MODIFIED = -32801
CAPABILITIES = {
    "general": {"positionEncodings": ["utf-32", "utf-8", "utf-16"]},
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        "workspaceEdit": {
            "documentChanges": True,
            "resourceOperations": ["create", "rename", "delete"],
        },
        "didChangeWatchedFiles": {"dynamicRegistration": True},
    },
    "window": {"workDoneProgress": True},
    "textDocument": {
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "hover": {"contentFormat": ["plaintext", "markdown"]},
        "publishDiagnostics": {},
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


class Connection:
    """One server process, from `initialize` to `exit`. It is started again if it dies."""

    def __init__(self, launch: Launch, timeout: float = 60) -> None:
        self.launch, self.timeout = launch, timeout
        self.name = Path(launch.command[0]).name
        self.capabilities: dict[str, Json] = {}
        self.published: dict[str, list[Json]] = {}
        """The diagnostics that the server last sent for each document."""
        self._documents: dict[str, Json] = {}
        self._working: set[str | int] = set()
        self._rpc: JsonRPCClient | None = None
        self._starting = anyio.Lock()
        self._errors = b""

    async def request(self, method: str, params: Json) -> Json:
        """Rejected if the server refuses. Unavailable if it hangs, or dies twice."""
        deaths = 0
        try:
            with anyio.fail_after(self.timeout):
                while True:
                    try:
                        return await _send(await self.start(), method, params)
                    except JsonRpcException as error:
                        if error.code != CONTENT_MODIFIED:
                            raise Rejected(f"{self.name}: {error.message}") from None
                        await anyio.sleep(0.05)
                    except (RuntimeError, ConnectionError):  # How pygls says that it exited.
                        await self._kill()
                        if (deaths := deaths + 1) == 2:
                            said = self._errors.decode(errors="replace").strip()
                            raise Unavailable(f"{self.name} keeps exiting. {said}") from None
        except TimeoutError:
            await self._kill()
            raise Unavailable(
                f"{self.name} did not answer {method} in {self.timeout:g} s."
            ) from None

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
            self.notify("textDocument/didChange", changed)
        else:
            self.notify("textDocument/didOpen", {"textDocument": document})

    def hide(self, uri: str) -> None:
        if self._documents.pop(uri, None):
            self.notify("textDocument/didClose", {"textDocument": {"uri": uri}})

    def notify(self, method: str, params: Json) -> None:
        if self._rpc and not self._rpc.stopped:
            self._rpc.protocol.notify(method, params)

    async def settle(self, done: Callable[[], bool] = lambda: True) -> None:
        """Wait while the server reports work in progress. There is no signal that it is ready."""
        with anyio.move_on_after(self.timeout):
            while (self._working or not done()) and self._rpc and not self._rpc.stopped:
                await anyio.sleep(0.02)

    async def start(self) -> JsonRPCClient:
        async with self._starting:
            if self._rpc and self._rpc.stopped:
                await self._kill()
            return self._rpc or await self._start()

    async def close(self) -> None:
        with anyio.move_on_after(1, shield=True), suppress(JsonRpcException, RuntimeError, OSError):
            if self._rpc and not self._rpc.stopped:
                await _send(self._rpc, "shutdown", None)
                self.notify("exit", None)
        await self._kill()

    async def _start(self) -> JsonRPCClient:
        launch, rpc = self.launch, JsonRPCClient(converter_factory=_plain_converter)
        for method, handler in self._handlers():
            rpc.feature(method)(handler)
        try:
            await rpc.start_io(*launch.command, cwd=launch.folder, env=launch.env, process_group=0)
        except OSError as error:
            raise Unavailable(f"{self.name} does not start: {error.strerror}.") from None
        self._rpc = rpc
        assert rpc._server and rpc._server.stderr
        rpc._async_tasks.append(asyncio.create_task(self._drain(rpc._server.stderr)))
        hello = {
            # A server that finds this process gone exits, even if we were killed.
            "processId": os.getpid(),
            "clientInfo": {"name": "shippies"},
            "rootUri": launch.folder.as_uri(),
            "workspaceFolders": self._folders(),
            "capabilities": CAPABILITIES,
            "initializationOptions": dict(launch.options),
        }
        self.capabilities = (await _send(rpc, "initialize", hello))["capabilities"]
        self.notify("initialized", {})
        for document in self._documents.values():
            self.notify("textDocument/didOpen", {"textDocument": document})
        return rpc

    async def _kill(self) -> None:
        rpc, self._rpc = self._rpc, None
        self._working.clear()
        if rpc and rpc._server:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(rpc._server.pid, signal.SIGKILL)
            with anyio.move_on_after(2, shield=True), suppress(EOFError):
                await rpc.stop()  # type: ignore[no-untyped-call]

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
            self.published[params["uri"]] = params["diagnostics"]

        def settings(params: Json) -> Json:
            return [self.launch.options.get(item.get("section")) for item in params["items"]]

        yield "$/progress", progress
        yield "textDocument/publishDiagnostics", publish
        yield "workspace/configuration", settings
        yield "workspace/workspaceFolders", lambda params: self._folders()
        yield "workspace/applyEdit", lambda params: {"applied": False}
        yield "client/registerCapability", lambda params: None
        yield "client/unregisterCapability", lambda params: None
        yield "window/workDoneProgress/create", lambda params: None
        yield "window/showMessageRequest", lambda params: None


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
    return converter
