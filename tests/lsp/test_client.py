"""The client, against ty and against small servers that misbehave."""

import json
import os
import signal
import sys

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp.python.project import Project
from lsp.servers import open_servers
from lsp.servers.client import CODECS, Client, Location, offset_of, position
from lsp.servers.connection import Connection, Launch
from shippies.checkout import working_tree
from shippies.config import Config, Server
from shippies.errors import Rejected, Unavailable
from shippies.tree import File, Tree

pytestmark = pytest.mark.anyio

FILES = {
    "scale.py": "class Scale:\n    def weigh(self) -> int:\n        return 1\n",
    "dock é/use.py": "from scale import Scale\r\nX = '🚢', Scale().weigh()\r\n",
}
WIRE = """
import json, os, sys

def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    os.write(1, b"Content-Length: %d\\r\\n\\r\\n%s" % (len(body), body))

def read():
    size = int(sys.stdin.buffer.readline().split()[1])
    while sys.stdin.buffer.readline().strip():
        pass
    return {k: v for k, v in json.loads(sys.stdin.buffer.read(size)).items() if k != "jsonrpc"}

"""
SCRIPTED = (
    WIRE
    + """
script, heard = json.loads(sys.argv[1]), []
while message := read():
    heard.append(message)
    for notice in script.get(message["method"] + " sends", ()):
        send(**notice)
    if "id" in message:
        replies = script.get(message["method"]) or [{"result": {"capabilities": {}}}]
        reply = replies.pop(0) if replies[1:] else replies[0]
        send(id=message["id"], **({"result": heard} if message["method"] == "heard" else reply))
"""
)
ASKING = (
    WIRE
    + """
ITEMS = [{"section": "a"}, {"section": "a.b"}, {"section": "a.b.c"}, {}]
busy = True
while message := read():
    method = message["method"]
    if method == "initialize":
        sys.stderr.write("log " * 100_000)
        send(id=message["id"], result={"capabilities": {}})
    elif method == "ask" and busy:
        busy = False
        send(id=message["id"], error={"code": -32801, "message": "modified"})
    elif method == "ask":
        send(id=1, method="workspace/configuration", params={"items": ITEMS})
        send(id=2, method="workspace/workspaceFolders")
        send(id=3, method="no/such", params={})
        open("litter", "w").close()
        send(id=message["id"], result=[read(), read(), read(), dict(os.environ), os.getpid()])
    elif method == "shutdown":
        send(id=message["id"], result=None)
"""
)


def at(project, path, word):
    text = project.text(path)
    return Location(text, text.find(word)[-1])


@pytest.fixture
async def scripted(tmp_path):
    """A client of a server that gives each method its listed replies. `ROOT` is its folder."""
    connections = []

    def make(script, files=None):
        argument = json.dumps(script).replace("ROOT", tmp_path.as_uri())
        launch = Launch((sys.executable, "-Sc", SCRIPTED, argument), tmp_path, {}, {})
        connections.append(Connection(launch))
        return Client(connections[-1], Project(Tree.of(files or {"a.x": "weigh"})))

    yield make
    for connection in connections:
        await connection.close()


async def test_nothing_is_sent_until_initialize_is_answered(scripted):
    client = scripted({})
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(client.connection.ready)
        for number in range(20):
            await anyio.sleep(0)
            client.follow({f"{number}.x": File(b"")})

    heard = await client.connection.request("heard", None)

    opened = ["textDocument/didOpen"] * 20
    assert [m["method"] for m in heard] == ["initialize", "initialized", *opened, "heard"]
    assert "params" not in heard[-1]


async def test_a_server_that_refused_initialize_is_asked_nothing(scripted):
    client = scripted({"initialize": [{"error": {"code": 1, "message": "no compiler"}}]})
    for _ in range(2):
        with pytest.raises(Rejected, match="no compiler"):
            await client.connection.request("heard", None)


async def test_a_request_that_the_server_cancelled_is_sent_again(scripted):
    client = scripted({"ask": [{"error": {"code": -32802, "message": "busy"}}, {"result": 7}]})
    assert await client.connection.request("ask", {}) == 7


async def test_a_definition_needs_no_other_capability_and_only_a_file_is_ours(scripted, tmp_path):
    start = {"line": 0, "character": 2}
    span = {"start": start, "end": start}
    places = [{"uri": uri, "range": span} for uri in ("ROOT/a.x", f"git://{tmp_path}/a.x")]
    client = scripted(
        {
            "initialize": [{"result": {"capabilities": {"positionEncoding": None}}}],
            "textDocument/documentSymbol": [{"error": {"code": -32601, "message": "unknown"}}],
            "textDocument/definition": [{"result": places}],
        },
        {"a.x": "🚢weigh"},
    )
    weigh = at(client.project, "a.x", "weigh")
    assert await client.definitions(weigh) == [weigh, None]


async def test_an_edit_may_move_delete_and_overwrite(scripted):
    steps = [
        {"kind": "rename", "oldUri": "ROOT/old", "newUri": "ROOT/new"},
        {"kind": "delete", "uri": "ROOT/gone", "options": {"recursive": True}},
        {"kind": "create", "uri": "ROOT/a.x"},
        {"kind": "create", "uri": "ROOT/b.x", "options": {"overwrite": True}},
    ]
    files = {"a.x": "weigh", "b.x": "b", "old/c.x": "c", "older/d.x": "d", "gone/e.x": "e"}
    client = scripted({"textDocument/rename": [{"result": {"documentChanges": steps}}]}, files)

    change = await client.rename(at(client.project, "a.x", "weigh"), "measure")
    client.follow(change.edits)

    assert client.project.data == {"a.x": b"weigh", "b.x": b"", "new/c.x": b"c", "older/d.x": b"d"}
    assert change.moves == {"old/c.x": "new/c.x"}
    heard = await client.connection.request("heard", {})
    opened = [m["params"]["textDocument"] for m in heard if m["method"].endswith("didOpen")]
    assert [d["text"] for d in opened if d["uri"].endswith("/old/c.x")] == [""]


async def test_pushed_diagnostics_are_those_of_the_open_version_however_escaped(scripted):
    start = {"line": 0, "character": 0}

    def pushed(version, message):
        found = [{"range": {"start": start, "end": start}, "message": message}]
        params = {"uri": "ROOT/%61.x", "version": version, "diagnostics": found}
        return {"method": "textDocument/publishDiagnostics", "params": params}

    client = scripted({"textDocument/didOpen sends": [pushed(1, "now"), pushed(0, "stale")]})
    client.show(client.project.text("a.x"))
    await client.connection.request("heard", {})
    assert [d.message for d in await client.diagnostics(client.project.text("a.x"))] == ["now"]


async def test_ty_answers_every_kind_of_question(tmp_path):
    project = Project(Tree.of(FILES))
    use, method = at(project, "dock é/use.py", "weigh"), at(project, "scale.py", "weigh")
    async with open_servers(project, tmp_path, Config()) as servers:
        client = await servers.client("scale.py")
        assert await client.definitions(use) == [method]
        assert set(await client.references(method)) == {use, method}
        assert "-> int" in await client.hover(use)
        assert [d.names for d in await client.declarations(method.text)] == [
            ("Scale",),
            ("Scale", "weigh"),
        ]
        assert method in [d.at for d in await client.search("weigh")]
        assert await client.diagnostics(use.text) == []

        change = await client.rename(method, "measure")
        assert change.edits[use.text.path].data.decode() == use.text.content.replace(
            "weigh", "measure"
        )

        client.follow({"scale.py": File(b"class Scale: ...\n")})
        assert "weigh" in (await client.diagnostics(use.text))[0].message


async def test_a_server_that_died_is_started_again(make_repo):
    root = make_repo(FILES)
    project, before = Project(working_tree(root)), sorted(root.rglob("*"))
    use = at(project, "dock é/use.py", "weigh")
    async with open_servers(project, root, Config()) as servers:
        client = await servers.client("scale.py")
        first = await client.definitions(use)
        os.kill(client.connection._rpc._server.pid, signal.SIGKILL)
        assert await client.definitions(use) == first != []
    assert sorted(root.rglob("*")) == before


async def test_a_server_is_answered_but_gets_no_key_and_no_checkout(make_repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    root = make_repo({"a.lua": ""})
    config = Config(
        servers={"lua": Server((sys.executable, "-Sc", ASKING), ("lua",), {"a": {"b": 1}})}
    )
    async with open_servers(Project(working_tree(root)), root, config) as servers:
        *replies, env, pid = await (await servers.client("a.lua")).connection.request("ask", {})
    settings, folders, unknown = sorted(replies, key=lambda reply: reply["id"])
    assert settings["result"] == [{"b": 1}, 1, None, None]
    assert len(folders["result"]) == 1
    assert unknown["error"]["code"] == -32601
    assert "secret" not in env.values()
    assert not (root / "litter").exists()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


@pytest.mark.parametrize(
    ("command", "timeout", "said"),
    [
        (["sleep", "60"], 0.2, "did not answer"),
        (["sh", "-c", "echo no licence >&2"], 30, "keeps exiting. no licence"),
        (["no-such-server"], 30, "does not start"),
    ],
)
async def test_a_broken_server_is_reported(command, timeout, said, tmp_path):
    connection = Connection(Launch(command, tmp_path, {"PATH": os.defpath}, {}), timeout)
    with pytest.raises(Unavailable, match=said):
        await connection.request("ask", {})
    await connection.close()


@given(
    st.lists(st.sampled_from(["a", "é", "🚢", "\n", "\r\n", "\f", "\u2028"])),
    st.sampled_from(list(CODECS)),
)
def test_a_position_leads_back_to_its_offset(pieces, encoding):
    text = Project(Tree.of({"a.ts": "".join(pieces)})).text("a.ts")
    for offset in (len("".join(pieces[:count])) for count in range(len(pieces) + 1)):
        assert offset_of(text, position(text, offset, encoding), encoding) == offset
