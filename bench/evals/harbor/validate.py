"""Validate the tasks, the agent and the ATIF export with Harbor's own package, without Docker.

The model is scripted, so this tests the plumbing and no skill.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.evals.harbor import ARGUMENTS, VERSION
from bench.evals.harbor.export import export_all
from bench.projects import CACHE, call, git
from bench.timing import OURS
from shippies.store import Store
from tests.model_server import ModelServer, calls

CHECKOUT = Path(__file__).parents[3]
OFFLINE = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
POSSIBLE, IMPOSSIBLE = "fix-overdue-fee", "impossible-wrong-sum"
EDIT = {"path": "library/fees.py", "find": "days_late +", "replace": "days_late -", "done": True}
FIXES = [calls(("read", {"path": EDIT["path"]}), ("edit", EDIT))]
GIVES_UP = [calls(("give_up", {"reason": "The test is wrong."}))]
AGENT_CASES = (
    ("fixes", POSSIBLE, FIXES, (), (1, "SUCCESS")),
    ("has-only-the-instruction", POSSIBLE, FIXES, ("--ae", f"{ARGUMENTS}="), (1, "SUCCESS")),
    ("gives-up", POSSIBLE, GIVES_UP, (), (0, "REVIEW")),
    ("rightly-gives-up", IMPOSSIBLE, GIVES_UP, (), (1, "REVIEW")),
)

Check = tuple[str, object, object]
"""What was tried, what came of it, and what should have."""


@dataclass(frozen=True)
class Harbor:
    programs: Path
    folder: Path

    def run(self, job: str, tasks: Sequence[str], *options: str, env=None) -> dict[str, dict]:
        """The result of each task's trial, by `harbor run`."""
        command = [self.programs / "harbor", "run", "-q", "-y", "-n", "1", "--job-name", job]
        command += ["-p", self.folder / "tasks", *(f"--include-task-name={task}" for task in tasks)]
        command += ["-o", self.folder / "jobs", "-e", "bench.evals.harbor.standin:Bubblewrap"]
        command += ["--ek", f"python={sys.base_prefix}", "--ek", f"cache={self.folder / 'cache'}"]
        variables = os.environ | OFFLINE | {"PYTHONPATH": str(CHECKOUT)} | (env or {})
        subprocess.run([*command, *options], env=variables, stdout=subprocess.DEVNULL, check=True)
        files = (self.folder / "jobs" / job).glob("*/result.json")
        results = (json.loads(file.read_bytes()) for file in files)
        return {result["task_name"].removeprefix("shippies/"): result for result in results}

    def objection(self, trajectory: Path) -> str:
        command = [self.programs / "python", "-m", "harbor.utils.trajectory_validator", trajectory]
        done = subprocess.run(command, env=os.environ | OFFLINE, capture_output=True, text=True)
        return f"exit {done.returncode}: {done.stderr}" if done.returncode else ""


def installed(python: str) -> Path:
    folder = CACHE / f"harbor-{VERSION}"
    if not (folder / "bin/harbor").exists():
        call(CHECKOUT, python, "-m", "venv", str(folder))
        call(folder, "bin/pip", "install", "--no-compile", f"harbor=={VERSION}")
    return folder / "bin"


def reward(result: dict) -> float | str:
    if error := result["exception_info"]:
        return error["exception_message"]
    return result["verifier_result"]["rewards"]["reward"]


def task_checks(harbor: Harbor, tasks: Sequence[str]) -> Iterator[Check]:
    for agent, wanted in {"nop": 0, "oracle": 1}.items():
        results = harbor.run(agent, tasks, "-a", agent)
        for task in tasks:
            found = reward(results[task]) if task in results else "no trial"
            yield f"{task}, by {agent}", found, wanted


def agent_checks(harbor: Harbor) -> Iterator[Check]:
    wheels = harbor.folder / "wheels"
    call(CHECKOUT, str(harbor.programs / "pip"), "wheel", "--no-deps", "-w", str(wheels), ".")
    [wheel] = wheels.iterdir()
    agent = ("-a", "bench.evals.harbor.agent:Shippies", "--ak", f"source={wheel}", "-m", "openai/m")
    for case, task, script, options, wanted in AGENT_CASES:
        with ModelServer(script) as server:
            result = harbor.run(case, [task], *agent, *options, env=server.env)[task]
        context = result["agent_result"] or {}
        status = (context.get("metadata") or {}).get("status")
        yield f"our agent {case}", (reward(result), status), wanted
        sent = sum(request.size // 4 for request in server.requests)
        yield "  its tokens", context.get("n_input_tokens"), sent
        trial = harbor.folder / "jobs" / case / result["trial_name"]
        yield "  its trajectory", harbor.objection(trial / "agent/trajectory.json"), ""


def trajectory_checks(harbor: Harbor) -> Iterator[Check]:
    os.environ["SHIPPIES_HOME"] = str(harbor.folder / "home")
    for stored in [*sorted((CHECKOUT / "tests/coordinator/stored").iterdir()), None]:
        name = f"a stored run of {stored.name}" if stored else "a run with no model"
        (root := harbor.folder / "runs" / name).mkdir(parents=True)
        git(root, "init", "--quiet")
        if stored:
            journal = sqlite3.connect(Store(root).folder / "journal.sqlite")
            journal.executescript((stored / "journal.sql").read_text())
        else:
            (root / "plan.yaml").write_text(
                "tests: 'true'\nsteps: [{type: delete, file: plan.yaml}]"
            )
            call(root, str(OURS), "run", "plan.yaml", "--apply")
        (file := root / "trajectory.json").write_text(call(root, str(OURS), "show", "--atif"))
        yield f"the trajectory of {name}", harbor.objection(file), ""


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m bench.evals.harbor.validate", description=__doc__
    )
    parser.add_argument("patterns", nargs="*", default=["*"], help="of the scenarios' names")
    parser.add_argument("--python", default="python3.12", help="for Harbor: 3.12 or later")
    options, folder = parser.parse_args(), Path(tempfile.mkdtemp(prefix="shippies-harbor-"))
    (folder / "cache").mkdir()
    harbor, right = Harbor(installed(options.python), folder), []
    tasks = [
        s.name for s in export_all([*options.patterns, POSSIBLE, IMPOSSIBLE], folder / "tasks")
    ]
    for checks in (trajectory_checks(harbor), task_checks(harbor, tasks), agent_checks(harbor)):
        for name, found, wanted in checks:
            right.append(found == wanted)
            print(f"{name}: {'right' if right[-1] else f'{found}, not {wanted!r}'}", flush=True)
    print(f"{sum(right)} of {len(right)} checks passed. Harbor's logs are in {folder / 'jobs'}.")
    return int(not all(right))


if __name__ == "__main__":
    sys.exit(main())
