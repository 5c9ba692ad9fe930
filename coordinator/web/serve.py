"""Listen on loopback, say where, and serve until interrupted."""

import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn

from coordinator.project import Project
from coordinator.web.access import guarded
from coordinator.web.address import LOOPBACK, Address
from coordinator.web.routes import application
from shippies.errors import Refused


def serve(project: Project, port: int, *, open_browser: bool) -> None:
    folder = project.store.folder / "page"
    folder.mkdir(mode=0o700, exist_ok=True)
    last = Address.read(folder / "address.json")
    listeners = _listen(port, last.port)
    address = Address(listeners[0].getsockname()[1], last.key)
    address.write(folder / "address.json")
    print(address, flush=True)
    if open_browser:
        threading.Thread(target=_open, args=(folder / "open.html", address), daemon=True).start()
    config = uvicorn.Config(
        guarded(application(project, address), address.token),
        log_level="error",
        lifespan="off",
        proxy_headers=False,
        ws="websockets-sansio",
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=2,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run(listeners)


def _listen(port: int, last: int) -> list[socket.socket]:
    """On `port`, and if it is free on the last one too, where open pages are asking."""
    listeners = []
    if last not in (0, port):
        with suppress(OSError):
            listeners.append(socket.create_server((LOOPBACK, last)))
    try:
        return [socket.create_server((LOOPBACK, port)), *listeners]
    except OSError as error:
        raise Refused(f"Port {port} cannot be used: {error.strerror}. Choose another.") from None


def _open(file: Path, address: Address) -> None:
    """Through a private file, since other users can read a browser's command line."""
    file.write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
    webbrowser.open(file.as_uri())
