"""Replay real upstream changes as an `agent`, to count the guards' false alarms.

A change is one file's difference between two consecutive releases. The base is the later release
with that file put back, so the tests that upstream wrote for the change are failing, as they would
be for an editor. `python -m bench.upstream_replay` exits 1 if more than 1 in 50 raise an alarm.
A base that cannot even start its tests gives no verdict, and is not counted.
"""

import argparse
import base64
import gzip
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.projects import CACHE, PROJECTS, Project, checkout, pip, reset
from shippies.guards.protected import is_protected

CACHETOOLS = Project(
    "cachetools",
    "6.0.0",
    "f225782b84438f828328fc2ad74346522f27e5b1440f4e9fd18b20ebfd1aa2cf",
    "src/cachetools",
)
EARLIER = {
    "cachetools": "5.5.2",
    "click": "8.2.0",
    "h11": "0.15.0",
    "marshmallow": "3.26.1",
    "mistune": "3.1.2",
    "sqlparse": "0.5.2",
    "toolz": "0.12.1",
}
ON_COVERAGE = {"untested-change", "unseen-change"}
"""Findings on the suite's reach. Any other finding, or a rejection, is an alarm."""


@dataclass(frozen=True)
class Upstream:
    project: Project
    root: Path
    path: str
    old: bytes


def changes(project: Project, cache: Path) -> Iterator[Upstream]:
    root = checkout(project, cache)
    folder = cache.resolve() / f"{project.name}-{EARLIER[project.name]}-wheel"
    if not list(folder.glob("*.whl")):
        pin = f"{project.name}=={EARLIER[project.name]}"
        pip(root, "download", "--no-deps", "--only-binary", ":all:", "--dest", str(folder), pin)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        for name in sorted(wheel.namelist()):
            path = (Path(project.package).parent / name).as_posix()
            ours = name.endswith(".py") and not is_protected(path) and (root / path).exists()
            if ours and wheel.read(name) != (root / path).read_bytes():
                yield Upstream(project, root, path, wheel.read(name))


def replay(change: Upstream, scratch: Path) -> tuple[str, str]:
    """How the change fared, and what was said of it."""
    file = change.root / change.path
    packed = base64.b64encode(gzip.compress(file.read_bytes())).decode()
    step = {
        "type": "task",
        "prompt": "Bring this file up to date.",
        "paths": [change.path],
        "attempts": 1,
        "agent": f"echo {packed} | base64 -d | gunzip > {change.path}",
    }
    plan, report = scratch / "plan.yaml", scratch / "report.json"
    plan.write_text(json.dumps({"tests": change.project.tests, "steps": [step]}))
    report.unlink(missing_ok=True)
    file.write_bytes(change.old)
    try:
        done = subprocess.run(
            [Path(sys.executable).with_name("shippies-coord"), "run", plan, "--report", report],
            cwd=change.root,
            env=os.environ | {"SHIPPIES_HOME": str(scratch / "home")},
            capture_output=True,
            text=True,
        )
    finally:
        reset(change.root)
    if done.returncode not in (0, 1) or not report.exists():
        return "no verdict", (done.stdout + done.stderr).strip()[-300:]
    return fate(json.loads(report.read_text()))


def fate(report: dict) -> tuple[str, str]:
    [step] = report["steps"]
    if step["status"] != "done":
        return "alarm", step["reason"]
    if alarms := [f["message"] for f in report["findings"] if f["kind"] not in ON_COVERAGE]:
        return "alarm", "; ".join(alarms)
    return ("partly untested" if report["findings"] else "clean"), ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=CACHE)
    parser.add_argument("projects", nargs="*", default=list(EARLIER))
    arguments = parser.parse_args()
    known = PROJECTS | {CACHETOOLS.name: CACHETOOLS}
    fates: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for change in [c for n in arguments.projects for c in changes(known[n], arguments.cache)]:
            outcome, said = replay(change, Path(scratch))
            fates[outcome] += 1
            print(f"{outcome:16} {change.path} {' '.join(said.split())[:400]}", flush=True)
    judged = fates.total() - fates["no verdict"]
    print(f"{judged - fates['alarm']} of {judged} changes raised no alarm: {dict(fates)}")
    return int(not judged or fates["alarm"] * 50 > judged)


if __name__ == "__main__":
    sys.exit(main())
