"""Commands that the page starts: children that run our own CLI, and outlive the server."""

import secrets
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from msgspec import Struct

from coordinator.project import Project
from shippies.errors import Refused

CLI = (sys.executable, "-P", "-c", "from coordinator.cli import main; main()")
"""`-P` keeps the checkout, which may have a `coordinator` of its own, off the import path."""
LOG_SHOWN = 4000
SECONDS_KEPT = 600


class Order(Struct, frozen=True, forbid_unknown_fields=True):
    """What the page's form asks for."""

    command: Literal["plan", "check", "run", "fix", "feature", "scaffold", "optimize", "explain"]
    text: str = ""
    """The instruction, or the plan."""
    paths: tuple[str, ...] = ()
    benchmark: str = ""


class News(Struct, frozen=True):
    code: int | None
    """`None` while it runs."""
    output: str
    log: str
    run: str | None


@dataclass(frozen=True)
class Errand:
    process: subprocess.Popen[bytes]
    folder: Path
    earlier_runs: frozenset[str]


class Errands:
    def __init__(self, project: Project) -> None:
        self.project, self.folder = project, project.store.folder / "page"
        self.confinement = [] if project.sandbox else ["--no-sandbox"]
        self.started: dict[str, Errand] = {}

    def order(self, order: Order) -> str:
        folder, command = self._new_folder(), order.command
        texts = [order.text] if order.text.strip() else []
        options = [] if command in ("plan", "check", "explain") else [*self.confinement]
        if command in ("check", "run", "scaffold"):
            file = folder / ("spec.md" if command == "scaffold" else "plan.yaml")
            file.write_text(order.text, encoding="utf-8")
            texts = [str(file)]
        if order.benchmark:
            options.append(f"--benchmark={order.benchmark}")
        return self._start(folder, command, *options, "--json", "--", *texts, *order.paths)

    def go_on(self, command: Literal["resume", "review"], run: str) -> str:
        return self._start(self._new_folder(), command, *self.confinement, "--json", run)

    def news(self, name: str) -> News:
        errand, journal = self._find(name), replace(self.project).journal
        code = errand.process.poll()
        output, log = (
            (errand.folder / stream).read_text(errors="replace").replace(f"{errand.folder}/", "")
            for stream in ("stdout", "stderr")
        )
        new = map(journal.open, set(journal.runs()) - errand.earlier_runs)
        run = next((run.id for run in new if run.process == errand.process.pid), None)
        return News(code, output, log[-LOG_SHOWN:], run)

    def cancel(self, name: str) -> None:
        self._find(name).process.send_signal(signal.SIGINT)

    def _find(self, name: str) -> Errand:
        if name not in self.started:
            raise Refused("The server was restarted. If a run began, it is in the list of runs.")
        return self.started[name]

    def _new_folder(self) -> Path:
        for errand in list(self.started.values()):
            ended = errand.process.poll() is not None
            if ended and time.time() - (errand.folder / "stdout").stat().st_mtime > SECONDS_KEPT:
                shutil.rmtree(self.started.pop(errand.folder.name).folder)
        folder = self.folder / secrets.token_hex(6)
        folder.mkdir(parents=True)
        return folder

    def _start(self, folder: Path, *arguments: str) -> str:
        if any("\0" in text or len(text.encode()) > 100_000 for text in arguments):
            raise Refused("An instruction must be text of at most 100,000 bytes.")
        earlier_runs = frozenset(replace(self.project).journal.runs())
        with (folder / "stdout").open("wb") as out, (folder / "stderr").open("wb") as err:
            process = subprocess.Popen(
                [*CLI, *arguments],
                cwd=self.project.root,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        self.started[folder.name] = Errand(process, folder, earlier_runs)
        return folder.name
