"""One checkout with its store and its scripted editor, and the installed command run in it."""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.faults import shop
from bench.timing import OURS
from tests.model_server import ModelServer, calls

ISOLATIONS = ("bubblewrap", "landlock")
JOBS = 2
RUN = ("run", "../plan.json", "--jobs", str(JOBS))
PATIENCE = 600


@dataclass(frozen=True)
class Ended:
    code: int
    output: str


class Command(subprocess.Popen):
    def __init__(self, args: Sequence[str], cwd: Path, env: Mapping[str, str]) -> None:
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        streams = {"stdin": subprocess.DEVNULL, "stdout": self.log, "stderr": self.log}
        super().__init__([OURS, *args], cwd=cwd, env=env, start_new_session=True, **streams)

    def end(self) -> Ended:
        code = self.wait(PATIENCE)
        with self.log:
            self.log.seek(0)
            return Ended(code, self.log.read().decode(errors="replace"))

    def kill_group(self) -> None:
        if self.poll() is None:
            os.killpg(self.pid, signal.SIGKILL)
        self.end()


def group_in(request) -> str:
    return re.findall(r"(shop\d+)/orders\.py", request.text)[-1]


def port(request):
    edit = {"path": f"{group_in(request)}/orders.py", "find": shop.OLD, "replace": shop.NEW}
    return calls(("edit", edit | {"done": True}))


class Scene:
    """`work` and `state` hold the checkout and the store. Either may be a mount."""

    def __init__(self, folder: Path, isolation: str, server: ModelServer) -> None:
        self.folder, self.isolation, self.server = folder, isolation, server
        self.work, self.state = folder / "work", folder / "state"
        self.root = self.work / "shop"
        for name in ("work", "state", "home", "tmp"):
            (folder / name).mkdir()
        self.env = server.env | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder / "tmp"),
            "SHIPPIES_HOME": str(self.state / "runs"),
            "SHIPPIES_ISOLATION": isolation,
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }

    def __call__(self, *args: str) -> Ended:
        return self.start(*args).end()

    def start(self, *args: str, cwd: Path | None = None, **env: str) -> Command:
        return Command(args, cwd or self.root, self.env | env)

    def plan(self, steps: Sequence[dict], **keys: object) -> None:
        (self.work / "plan.json").write_text(json.dumps({"steps": steps, **keys}))

    @property
    def agent(self) -> str:
        """It pays for a request as the built-in editor does, and leaves a daemon."""
        body = json.dumps({"model": "agent", "messages": [{"content": "'$SHIPPIES_FILES'"}]})
        key = f"Authorization: Bearer {self.server.env['OPENAI_API_KEY']}"
        pay = f"curl -s -H '{key}' -d '{body}' {self.server.url}/chat/completions"
        return f"setsid sleep 600 & {pay}; sed -i 's/{shop.OLD}/{shop.NEW}/' $SHIPPIES_FILES"

    @property
    def paid(self) -> Counter[str]:
        """The requests for each group, as the server counted them."""
        return Counter(map(group_in, self.server.requests))

    def events(self, kind: str) -> list[dict]:
        """Read from a copy of the journal, so that the product finds its own as it was left."""
        with tempfile.TemporaryDirectory() as copy:
            for file in self.state.glob("runs/*/journal.sqlite*"):
                shutil.copy(file, copy)
            with closing(sqlite3.connect(Path(copy, "journal.sqlite"))) as journal:
                if not journal.execute("SELECT name FROM sqlite_master").fetchall():
                    return []
                rows = journal.execute("SELECT data FROM events WHERE type = ?", (kind,))
                return [json.loads(data) for (data,) in rows]

    @property
    def finished(self) -> set[str]:
        """The groups whose result, or whose paid reply, is stored."""
        parts = [part for event in self.events("Worked") for part in event["parts"]]
        replied = {event["group"].partition(":")[2] for event in self.events("Replied")}
        return replied | {part["name"] for part in parts if part["step"] == shop.TASK["id"]}

    def save(self) -> None:
        self._requests = list(self.server.requests)
        for part in (self.work, self.state):
            _replace(self.folder / "saved" / part.name, part)

    def restore(self) -> None:
        self.server.requests[:] = self._requests
        for part in (self.work, self.state):
            _replace(part, self.folder / "saved" / part.name)


def _replace(folder: Path, source: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    script = 'find "$1" -mindepth 1 -delete && cp -a "$2/." "$1"'
    subprocess.run(["sh", "-c", script, "sh", folder, source], check=True)


@contextmanager
def scene_of(isolation: str, editor: str = "agent", *more: dict) -> Iterator[Scene]:
    """The shop and its plan, with `more` steps. `editor` is `agent`, `model`, or empty for none."""
    with tempfile.TemporaryDirectory() as folder, ModelServer(port) as server:
        scene = Scene(Path(folder), isolation, server)
        shop.build(scene.root)
        tasks = {"agent": [shop.TASK | {"agent": scene.agent}], "model": [shop.TASK], "": []}
        # Most cases have an agent, and pytest's start-up would be half of their cost.
        runner = {"tests": shop.UNITTEST} if editor == "agent" else {}
        scene.plan([*shop.MECHANICAL, *tasks[editor], *more], **runner)
        scene.save()
        yield scene
