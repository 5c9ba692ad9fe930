"""The time and memory of every command, on a small and on a large real repository.

The model is scripted and answers at once, so each figure is the command's own cost.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.projects import PYTEST, PYTEST_PINS, Project, checkout
from bench.timing import OURS
from bench.usage import used
from tests.model_server import ModelServer, calls

REWRITE = {"type": "rewrite", "pattern": "len($X) == 0", "to": "len($X) < 1"}
QUESTION = "How is the input checked?"


@dataclass(frozen=True)
class Work:
    project: Project
    symbol: str
    files: tuple[str, str]
    """For a task with two groups."""

    def plan(self, *steps: dict) -> str:
        return json.dumps({"tests": self.project.tests, "steps": steps})

    @property
    def mechanical(self) -> str:
        rename = {"type": "rename", "symbol": self.symbol, "to": "renamed"}
        return self.plan(REWRITE | {"optional": True}, rename)

    @property
    def task(self) -> str:
        return self.plan({"type": "task", "prompt": "Tidy.", "paths": self.files, "split": "file"})

    def script(self, request):
        if QUESTION in request.text:
            return f"See {self.files[0]}:1."
        if found := re.search(r"The group's files: (\S+)", request.text):
            notes = {"path": f"{found[1]}.md", "content": "Notes.\n", "done": True}
            return calls(("create", notes))
        return json.dumps({"steps": json.loads(self.mechanical)["steps"]})


WORK = {
    "pyflakes": Work(
        Project(
            "pyflakes",
            "3.2.0",
            "1c61603ff154621fb2a9172037d84dca3500def8c8b630657d1701f026f8af3f",
            "pyflakes",
            f"{PYTEST} pyflakes/test/test_imports.py",
        ),
        "pyflakes.checker.getNodeName",
        ("pyflakes/api.py", "pyflakes/reporter.py"),
    ),
    "sympy": Work(
        Project(
            "sympy",
            "1.13.3",
            "b27fd2c6530e0ab39e275fc9b683895367e51d5da91baa8d3d64db2565fec4d9",
            "sympy",
            f"{PYTEST} sympy/utilities/tests/test_misc.py",
            f"{PYTEST_PINS} mpmath==1.3.0 hypothesis==6.130.0 attrs==25.3.0"
            " sortedcontainers==2.4.0",
        ),
        "sympy.utilities.misc.filldedent",
        ("sympy/utilities/misc.py", "sympy/utilities/source.py"),
    ),
}


def commands(work: Work) -> Iterator[list[str]]:
    yield from (["--help"], ["doctor"], ["check", "../plan.yaml"])
    yield from (["run", "../plan.yaml"], ["run", "../plan.yaml"])
    yield from (["show"], ["diff"], ["runs"], ["apply", "--accept-review"], ["undo"])
    yield from (["run", "../task.yaml", "--sample", "1"], ["resume"])
    yield from (["symbol", question, work.symbol] for question in ("definition", "references"))
    yield ["symbol", "find", work.symbol.rpartition(".")[2]]
    yield from (["explain", QUESTION], ["plan", "Rename it.", "-o", "../drafted.yaml"], ["clean"])


def seconds_to_serve(root: Path, env: dict[str, str]) -> float:
    start = time.perf_counter()
    command = [OURS, "ui", "--no-open"]
    with subprocess.Popen(command, cwd=root, env=env, stdout=subprocess.PIPE) as server:
        assert server.stdout.readline().startswith(b"http")
        seconds = time.perf_counter() - start
        server.terminate()
    return seconds


def measure(work: Work, only: list[str]) -> None:
    root, name = checkout(work.project), work.project.name
    with ModelServer(work.script) as server, tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "plan.yaml").write_text(work.mechanical)
        Path(scratch, "task.yaml").write_text(work.task)
        env = os.environ | server.env | {"SHIPPIES_HOME": f"{scratch}/home"}
        env.pop("PYTHONDONTWRITEBYTECODE", None)

        def row(label: str, command: list, codes: tuple[int, ...] = (0,)) -> None:
            usage = used(command, root, env=env, codes=codes)
            figures = f"{usage.wall:.2f} | {usage.cpu:.2f} | {usage.own_cpu:.2f}"
            print(f"| {name} | {label} | {figures} | {usage.megabytes:.0f} |", flush=True)

        used(work.project.tests.split(), root, env=env)  # A developer's checkout has its bytecode.
        row("the tests alone", work.project.tests.split())
        for words in (words for words in commands(work) if not only or words[0] in only):
            arguments = [word.replace("../", f"{scratch}/") for word in words]
            label = " ".join(words[:2]).replace("../", "")
            row(label, [OURS, *arguments], codes=(0, 1))
        print(f"| {name} | ui, until it serves | {seconds_to_serve(root, env):.2f} | | | |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.commands", description=__doc__)
    parser.add_argument("--projects", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--only", nargs="+", default=[], metavar="COMMAND")
    options = parser.parse_args()
    print("| project | command | wall s | CPU s | its own CPU s | its MB |\n" + "|---" * 6 + "|")
    for name in options.projects:
        measure(WORK[name], options.only)


if __name__ == "__main__":
    main()
