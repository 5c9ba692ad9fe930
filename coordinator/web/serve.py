"""Listen on loopback, say where, and serve until interrupted."""

import secrets
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import msgspec
import uvicorn

from coordinator.project import Project
from coordinator.web.access import guarded
from coordinator.web.routes import application
from shippies.errors import Refused

LOOPBACK = "127.0.0.1"


class Address(msgspec.Struct, frozen=True):
    port: int = 0
    token: str = ""

    def __str__(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/?token={self.token}"


def serve(project: Project, port: int | None, *, open_browser: bool) -> None:
    folder = project.store.folder / "page"
    folder.mkdir(mode=0o700, exist_ok=True)
    listener, address = _listen(folder / "address.json", port)
    print(address, flush=True)
    if open_browser:
        threading.Thread(target=_open, args=(folder / "open.html", address), daemon=True).start()
    config = uvicorn.Config(
        guarded(application(project), address.token),
        log_level="error",
        lifespan="off",
        proxy_headers=False,
        ws="websockets-sansio",
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=2,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _listen(file: Path, port: int | None) -> tuple[socket.socket, Address]:
    """A restarted server has the same address, so that an open page finds it again."""
    last = msgspec.json.decode(file.read_bytes(), type=Address) if file.exists() else Address()
    try:
        listener = socket.create_server((LOOPBACK, last.port if port is None else port))
    except OSError as error:
        if port is not None:
            raise Refused(
                f"Port {port} cannot be used: {error.strerror}. Choose another."
            ) from None
        listener = socket.create_server((LOOPBACK, 0))
    port = listener.getsockname()[1]
    address = last if port == last.port else Address(port, secrets.token_urlsafe(24))
    file.with_suffix(".new").write_bytes(msgspec.json.encode(address))
    file.with_suffix(".new").replace(file)
    return listener, address


def _open(file: Path, address: Address) -> None:
    """Through a private file, since other users can read a browser's command line."""
    file.write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
    webbrowser.open(file.as_uri())
