"""The client, against ty and against small servers that misbehave."""

import os
import signal
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp.client import CODECS, Location, offset_of, position
from lsp.connection import Connection, Launch
from lsp.python.project import Project
from lsp.servers import open_servers
from shippies.checkout import working_tree
from shippies.config import Config, Server
from shippies.errors import Unavailable
from shippies.tree import File, Tree

pytestmark = pytest.mark.anyio

FILES = {
    "scale.py": "class Scale:\n    def weigh(self) -> int:\n        return 1\n",
    "dock é/use.py": "from scale import Scale\r\nX = '🚢', Scale().weigh()\r\n",
}
ASKING = """
import json, os, sys

def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    os.write(1, b"Content-Length: %d\\r\\n\\r\\n%s" % (len(body), body))

def read():
    size = int(sys.stdin.buffer.readline().split()[1])
    while sys.stdin.buffer.readline().strip():
        pass
    return {k: v for k, v in json.loads(sys.stdin.buffer.read(size)).items() if k != "jsonrpc"}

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
        send(id=1, method="workspace/configuration", params={"items": [{"section": "a"}, {}]})
        send(id=2, method="workspace/workspaceFolders")
        send(id=3, method="no/such", params={})
        open("litter", "w").close()
        send(id=message["id"], result=[read(), read(), read(), dict(os.environ), os.getpid()])
    elif method == "shutdown":
        send(id=message["id"], result=None)
"""


def at(project, path, word):
    text = project.text(path)
    return Location(text, text.find(word)[-1])


async def test_ty_answers_every_kind_of_question(tmp_path):
    project = Project(Tree.of(FILES))
    use, method = at(project, "dock é/use.py", "weigh"), at(project, "scale.py", "weigh")
    async with open_servers(project, tmp_path, Config()) as servers:
        client = servers.client("scale.py")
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

        client.follow(
            Project(project.tree.after({"scale.py": File(b"class Scale: ...\n")})), ["scale.py"]
        )
        assert "weigh" in (await client.diagnostics(use.text))[0].message


async def test_a_server_that_died_is_started_again(make_repo):
    root = make_repo(FILES)
    project, before = Project(working_tree(root)), sorted(root.rglob("*"))
    use = at(project, "dock é/use.py", "weigh")
    async with open_servers(project, root, Config()) as servers:
        client = servers.client("scale.py")
        first = await client.definitions(use)
        os.kill((await client.connection.start())._server.pid, signal.SIGKILL)
        assert await client.definitions(use) == first != []
    assert sorted(root.rglob("*")) == before


async def test_a_server_is_answered_but_gets_no_key_and_no_checkout(make_repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    root = make_repo({"a.lua": ""})
    config = Config(servers={"lua": Server((sys.executable, "-Sc", ASKING), ("lua",), {"a": 1})})
    async with open_servers(Project(working_tree(root)), root, config) as servers:
        *replies, env, pid = await servers.client("a.lua").connection.request("ask", {})
    settings, folders, unknown = sorted(replies, key=lambda reply: reply["id"])
    assert settings["result"] == [1, None]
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
