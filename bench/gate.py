"""Whole runs on networkx, green and with a culprit, beside one run of its suite."""

import argparse
import json
import os
import shutil
import tempfile
from pathlib import Path

from bench.projects import CACHE, PROJECTS, checkout
from bench.timing import OURS, compare, timed

PLANS = Path(__file__).with_name("plans")
GUILTY = ["networkx/algorithms", "networkx/algorithms/approximation"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.gate", description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=CACHE, help="where the checkout is kept")
    options = parser.parse_args()
    project = PROJECTS["networkx"]
    root = checkout(project, options.cache)
    # A developer's checkout has bytecode, and so the bare suite is timed with it.
    timed(f"{project.tests} --collect-only", root)

    with tempfile.TemporaryDirectory() as scratch:
        home, report = Path(scratch, "home"), Path(scratch, "report.json")
        os.environ["SHIPPIES_HOME"] = str(home)

        def run(plan: str, held: list[str], *, first: bool = False) -> float:
            if first:
                shutil.rmtree(home, ignore_errors=True)
            seconds = timed([OURS, "run", PLANS / plan, "--report", report], root, code=bool(held))
            groups = json.loads(report.read_text())["groups"]
            assert [group["name"] for group in groups if group["status"] != "done"] == held
            return seconds

        sides = {
            "the suite alone": lambda: timed(project.tests, root),
            "green plan, first run": lambda: run("networkx-green.yaml", [], first=True),
            "green plan, later run": lambda: run("networkx-green.yaml", []),
            "plan with a culprit": lambda: run("networkx-culprit.yaml", GUILTY),
        }
        compare(sides, options.repeats)


if __name__ == "__main__":
    main()
