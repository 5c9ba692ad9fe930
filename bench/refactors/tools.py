"""How each tool is given a case: through its own process, as a user would start it."""

import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from bench.projects import Project
from bench.refactors.draw import Case

OURS = "shippies-coord"


def plan_file(project: Project, case: Case, scratch: Path) -> Path:
    plan = scratch / "plan.yaml"
    plan.write_text(json.dumps({"tests": project.tests, "steps": [case.step]}))
    return plan


def ours(root: Path, *args: str | Path) -> subprocess.CompletedProcess[str]:
    command = [Path(sys.executable).with_name(OURS), *args]
    return subprocess.run(command, cwd=root, capture_output=True, text=True)


def peer(tool: str, project: Project, root: Path, case: Case) -> subprocess.CompletedProcess[str]:
    script = Path(__file__).with_name("peers.py")
    command = [sys.executable, "-P", str(script), tool, project.package, json.dumps(asdict(case))]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=600)
