"""Who may use the page: this machine, with the token, from the page's own origin."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
"""Any port, since a tunnel may change it."""
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def objection(connection: HTTPConnection, token: str) -> str:
    host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
    if not HOST.fullmatch(host):
        return "This page answers only as 127.0.0.1 or localhost."
    if origin not in (None, f"http://{host}"):
        return "This page takes no requests from other sites."
    # The token is no cookie, since a browser would send that to every port of this machine.
    given = connection.query_params.get("token", "")
    public = connection.scope["path"].startswith(("/assets/", "/moved"))
    if not public and not secrets.compare_digest(given.encode(), token.encode()):
        return "The access token is missing or wrong. Open the address that `ui` printed."
    return ""


def guarded(app: ASGIApp, token: str) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answer = app
        if reason := objection(HTTPConnection(scope), token):
            answer = PlainTextResponse(reason, 403) if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, send_with_headers)

    return guard
