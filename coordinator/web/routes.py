"""The page's API. Each request opens the journal for itself, in a thread."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeVar

import anyio
import msgspec
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket, WebSocketDisconnect

from coordinator import deliver
from coordinator.encoding import to_json
from coordinator.journal import Run
from coordinator.journal.events import Approved, Drafted
from coordinator.project import Project
from coordinator.report import overview
from coordinator.report.description import description
from coordinator.review import decisions
from coordinator.review.reading import reading
from coordinator.review.split import apply_by_owner
from coordinator.web import feed
from coordinator.web.address import Address
from coordinator.web.errands import Errands, Form
from shippies.errors import Refused, Unavailable, first

T = TypeVar("T")

STATIC = Path(__file__).with_name("static")
SECONDS_BETWEEN_LOOKS = 0.2
GONE = 4404


class GateAgain(msgspec.Struct, frozen=True):
    commit: str
    only: tuple[str, ...] = ()


class Apply(msgspec.Struct, frozen=True):
    commit: str
    to: Literal["tree", "branch", "owners"] = "tree"
    branch: str = ""
    accept_review: bool = False
    include_held: bool = False


@dataclass
class Call:
    project: Project
    address: Address
    errands: Errands
    request: Request
    data: bytes

    @cached_property
    def run(self) -> Run:
        return self.project.journal.open(self.request.path_params["run"])

    def body(self, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self.data, type=kind)
        except msgspec.DecodeError as error:
            raise Refused(f"The request is not understood: {error}") from None


def runs(call: Call) -> object:
    return list(map(overview, call.project.journal.open_all()))[::-1]


def home(call: Call) -> object:
    project, address = call.project, call.address
    latest = project.journal.runs()[-1:]
    return {
        "project": project.root.name,
        "latest": latest,
        "key": address.key,
        "port": address.port,
    }


def detail(call: Call) -> object:
    where = call.request.path_params
    event = call.project.journal.event(where["run"], where["seq"])
    return feed.detail(event) if event else ""


def approve(call: Call) -> object:
    decisions.approve(call.run, call.body(Approved))
    return call.run.seq


def draft(call: Call) -> object:
    decisions.draft(call.project, call.run, call.body(Drafted))
    return call.run.seq


def decide(call: Call) -> object:
    asked = call.body(GateAgain)
    decisions.decide_as_drafted(call.project, call.run, asked.only, asked.commit)
    return call.errands.go_on("review", call.run.id)


def apply(call: Call) -> object:
    asked, project, run = call.body(Apply), call.project, call.run
    if not asked.commit:
        raise Refused("An approval must name the tree that it is for.")
    approval = deliver.Approval(asked.accept_review, asked.include_held, asked.commit)
    if asked.to == "tree":
        return deliver.message(deliver.apply(project, run, approval))
    to_branches = apply_by_owner if asked.to == "owners" else deliver.apply_to_branch
    return deliver.message(anyio.run(to_branches, project, run, approval, asked.branch))


API: dict[str, Callable[[Call], object]] = {
    "GET /home": home,
    "GET /runs": runs,
    "GET /runs/{run}/reading": lambda call: reading(call.project.store, call.run.state),
    "GET /runs/{run}/description": lambda call: description(call.project.store, call.run),
    "GET /runs/{run}/events/{seq:int}": detail,
    "POST /runs/{run}/approve": approve,
    "POST /runs/{run}/draft": draft,
    "POST /runs/{run}/decide": decide,
    "POST /runs/{run}/apply": apply,
    "POST /runs/{run}/undo": lambda call: deliver.undo(call.project, call.run),
    "POST /runs/{run}/stop": lambda call: decisions.stop(call.run, call.body(str)),
    "POST /runs/{run}/resume": lambda call: call.errands.go_on("resume", call.run.id),
    "POST /errands": lambda call: call.errands.start(call.body(Form)),
    "GET /errands/{id}": lambda call: call.errands.news(call.request.path_params["id"]),
    "POST /errands/{id}/cancel": lambda call: call.errands.cancel(call.request.path_params["id"]),
}


def application(project: Project, address: Address) -> Starlette:
    errands = Errands(project)

    def route(line: str, handler: Callable[[Call], object]) -> Route:
        async def endpoint(request: Request) -> Response:
            call = Call(replace(project), address, errands, request, await request.body())
            return await anyio.to_thread.run_sync(_answer, handler, call)

        method, path = line.split()
        return Route(f"/api{path}", endpoint, methods=[method])

    async def stream(socket: WebSocket) -> None:
        await socket.accept()
        with suppress(WebSocketDisconnect):
            await _stream(replace(project), socket)

    return Starlette(
        routes=[
            Route("/", lambda _: FileResponse(STATIC / "index.html")),
            Route("/moved", lambda _: JSONResponse(address.notice)),
            Mount("/assets", StaticFiles(directory=STATIC / "assets")),
            WebSocketRoute("/api/runs/{run}/after/{seq:int}", stream),
            *(route(line, handler) for line, handler in API.items()),
        ]
    )


def _answer(handler: Callable[[Call], object], call: Call) -> Response:
    try:
        return Response(to_json(handler(call)), media_type="application/json")
    except Exception as error:
        cause = first(error)
        if not isinstance(cause, Refused | Unavailable | OSError):
            raise
        return PlainTextResponse(str(cause), 409 if isinstance(cause, Refused) else 503)


async def _stream(project: Project, socket: WebSocket) -> None:
    """The events after the page's last one, then each new one, until the page leaves."""
    try:
        run = await anyio.to_thread.run_sync(project.journal.open, socket.path_params["run"])
    except Refused:
        await socket.close(GONE)
        return
    follower = feed.Follower(run, socket.path_params["seq"])
    while run.folder.exists():
        if news := await anyio.to_thread.run_sync(follower.news):
            await socket.send_text(news)
        with anyio.move_on_after(SECONDS_BETWEEN_LOOKS):
            await socket.receive_text()  # The page says nothing, so this ends only by raising.
    await socket.close(GONE)
