"""One case done by another tool, in the current folder: `peers.py TOOL PACKAGE CASE_JSON`.

It is a script with no imports from this project, so that its start-up is the tool's own.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

Json = Any
SERVERS = {"ty": ("ty", "server"), "basedpyright": ("basedpyright-langserver", "--stdio")}
CAPABILITIES = {
    "workspace": {
        "workspaceEdit": {"documentChanges": True},
        "fileOperations": {"willRename": True},
    }
}


def with_rope(sources: Path, subject: Json, to: str) -> None:
    from rope.base.project import Project
    from rope.refactor.move import create_move
    from rope.refactor.rename import Rename

    project = Project(".", ropefolder=None, ignore_syntax_errors=True, source_folders=sources.parts)
    project.ignored.set_patterns([".venv", ".git", "*.pyc"])
    file = project.get_resource(subject["path"])
    lines = file.read().split("\n")[: subject["line"] - 1]
    offset = sum(len(line) + 1 for line in lines) + subject["column"]
    target = sources.joinpath(*to.split("."))
    if subject["kind"] == "symbol":
        target.with_suffix(".py").touch()
        project.do(create_move(project, file, offset).get_changes(project.get_file(f"{target}.py")))
    elif subject["line"]:
        project.do(Rename(project, file, offset).get_changes(to, in_hierarchy=True))
    elif subject["name"].rpartition(".")[0] == to.rpartition(".")[0]:
        module = file.parent if subject["kind"] == "package" else file
        project.do(Rename(project, module).get_changes(target.name))
    else:
        make_package(target.parent)
        project.do(create_move(project, file).get_changes(project.get_folder(str(target.parent))))


def make_package(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "__init__.py").touch()


class Server:
    """Just enough of a language server's client, so that the product's own is not measured."""

    def __init__(self, name: str) -> None:
        program, *args = SERVERS[name]
        command = [str(Path(sys.executable).with_name(program)), *args]
        self.process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        root = Path.cwd().as_uri()
        folders = [{"uri": root, "name": "project"}]
        self.ask(
            "initialize",
            processId=os.getpid(),
            rootUri=root,
            workspaceFolders=folders,
            capabilities=CAPABILITIES,
        )
        self.send(method="initialized", params={})

    def send(self, **message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> Json:
        headers = dict(line.split(b": ") for line in iter(self.header, b""))
        return json.loads(self.process.stdout.read(int(headers[b"Content-Length"])))

    def header(self) -> bytes:
        return bytes(self.process.stdout.readline().strip())

    def ask(self, method: str, **params: Json) -> Json:
        self.send(id=method, method=method, params=params)
        while "method" in (message := self.receive()):
            if "id" in message:
                self.send(id=message["id"], result=None)
        if not message.get("result"):
            sys.exit(f"{method}: {message.get('error', 'no result')}")
        return message["result"]

    def open(self, file: Path) -> None:
        document = {"uri": file.as_uri(), "languageId": "python", "version": 1}
        params = {"textDocument": {**document, "text": file.read_text()}}
        self.send(method="textDocument/didOpen", params=params)

    def await_diagnostics(self) -> None:
        while (message := self.receive()).get("method") != "textDocument/publishDiagnostics":
            if "id" in message:
                self.send(id=message["id"], result=None)


def with_server(name: str, sources: Path, subject: Json, to: str) -> None:
    if subject["kind"] == "symbol":
        sys.exit("The protocol has no request that moves a symbol.")
    file = Path(subject["path"]).resolve()
    server = Server(name)
    try:
        server.open(file)
        if name == "basedpyright":
            # Until it has checked a file, it answers from that file alone.
            server.await_diagnostics()
        if subject["line"]:
            position = {"line": subject["line"] - 1, "character": subject["column"]}
            place = {"textDocument": {"uri": file.as_uri()}, "position": position}
            apply(server.ask("textDocument/rename", **place, newName=to))
            return
        old = file.parent if subject["kind"] == "package" else file
        new = sources.joinpath(*to.split(".")).with_suffix(old.suffix).resolve()
        make_package(new.parent)
        files = [{"oldUri": old.as_uri(), "newUri": new.as_uri()}]
        apply(server.ask("workspace/willRenameFiles", files=files))
        old.rename(new)
    finally:
        server.process.kill()


def apply(edit: Json) -> None:
    by_uri = defaultdict(list, edit.get("changes") or {})
    for change in edit.get("documentChanges") or ():
        by_uri[change["textDocument"]["uri"]] += change["edits"]
    for uri, edits in by_uri.items():
        file = Path(unquote(urlparse(uri).path))
        if file.is_relative_to(Path.cwd()) and ".venv" not in file.parts:
            file.write_text(edited(file.read_text(), edits))


def edited(text: str, edits: list[Json]) -> str:
    units = text.encode("utf-16-le")
    lengths = [len(line.encode("utf-16-le")) + 2 for line in text.split("\n")]

    def offset(position: Json) -> int:
        return sum(lengths[: position["line"]]) + 2 * int(position["character"])

    spans = {(offset(e["range"]["start"]), offset(e["range"]["end"]), e["newText"]) for e in edits}
    for start, end, new in sorted(spans, reverse=True):
        units = units[:start] + new.encode("utf-16-le") + units[end:]
    return units.decode("utf-16-le")


if __name__ == "__main__":
    tool, package, request = sys.argv[1:]
    case = json.loads(request)
    if tool == "rope":
        with_rope(Path(package).parent, **case)
    else:
        with_server(tool, Path(package).parent, **case)
