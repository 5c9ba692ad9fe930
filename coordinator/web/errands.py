"""Commands that the page starts: children that run our own CLI, and outlive the server."""

import secrets
import signal
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from msgspec import Struct

from coordinator.project import Project
from shippies.errors import Refused

CLI = (sys.executable, "-P", "-c", "from coordinator.cli import main; main()")
"""`-P` keeps the checkout, which may have a `coordinator` of its own, off the import path."""
LOG_SHOWN = 4000


class Form(Struct, frozen=True, forbid_unknown_fields=True):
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

    def start(self, form: Form) -> str:
        folder, command = self._new_folder(), form.command
        texts = [form.text] if form.text.strip() else []
        options = [] if command in ("plan", "check", "explain") else [*self.confinement]
        if command in ("check", "run", "scaffold"):
            file = folder / ("spec.md" if command == "scaffold" else "plan.yaml")
            file.write_text(form.text, encoding="utf-8")
            texts = [str(file)]
        if form.benchmark:
            options.append(f"--benchmark={form.benchmark}")
        return self._spawn(folder, command, *options, "--json", "--", *texts, *form.paths)

    def go_on(self, command: Literal["resume", "review"], run: str) -> str:
        return self._spawn(self._new_folder(), command, *self.confinement, "--json", run)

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
        folder = self.folder / secrets.token_hex(6)
        folder.mkdir(parents=True)
        return folder

    def _spawn(self, folder: Path, *arguments: str) -> str:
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
