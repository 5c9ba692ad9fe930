"""Random renames and moves on real projects: ours, rope's and ty's. Needs rope installed.

An outcome is `delivered` (the old name is gone, and as many tests pass as before), `reported`
(the tool itself said that it could not, or was not sure), `gate` (only our gate caught it),
`broken` (handed over with a red suite) or `not done` (nothing said, and the old name is there).
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.projects import CACHE, PROJECTS, checkout, reset
from bench.refactors.draw import Case, draw
from bench.refactors.judge import Judge
from bench.refactors.tools import ours, peer, plan_file

TUNED_ON = ("sqlparse", "toolz", "h11")
HELD_OUT = ("mistune", "marshmallow")
TOOLS = ("ours", "rope", "ty")
OUTCOMES = ("delivered", "reported", "gate", "broken", "not done")


@dataclass(frozen=True)
class Result:
    project: str
    tool: str
    step: dict[str, str]
    outcome: str
    findings: int
    said: str


def try_ours(judge: Judge, case: Case, scratch: Path) -> tuple[str, int, str]:
    plan, report = plan_file(judge.project, case, scratch), scratch / "report.json"
    report.unlink(missing_ok=True)
    run = ours(judge.root, "run", plan, "--report", report, "--apply")
    if not report.exists():
        return "not done", 0, run.stderr[-2000:]
    verdict = json.loads(report.read_text())
    (step,), findings = verdict["steps"], verdict["findings"]
    said = "\n".join([step.get("reason") or "", *map(json.dumps, findings)]).strip()
    if step["status"] != "done":
        # `check` runs no test, so what it objects to came from the step itself.
        check = ours(judge.root, "check", plan, "--json")
        findings = json.loads(check.stdout)["findings"]
        said = "\n".join([said, *map(json.dumps, findings)])
        return "reported" if check.returncode or findings else "gate", len(findings), said
    if verdict["status"] != "SUCCESS":
        ours(judge.root, "apply", "--accept-review")
    return judge.outcome(case), len(findings), said


def try_peer(tool: str, judge: Judge, case: Case) -> tuple[str, int, str]:
    done = peer(tool, judge.project, judge.root, case)
    if done.returncode:
        return "reported", 0, done.stderr.strip().rpartition("\n")[2]
    return judge.outcome(case), 0, ""


def measure(name: str, options: argparse.Namespace, scratch: Path) -> Iterator[Result]:
    project = PROJECTS[name]
    root = checkout(project, options.cache)
    judge = Judge(project, root)
    for case in draw(project, root, options.seed, options.renames, options.moves):
        for tool in options.tools:
            found = (
                try_ours(judge, case, scratch) if tool == "ours" else try_peer(tool, judge, case)
            )
            reset(root)
            yield Result(name, tool, case.step, *found)


def table(results: list[Result]) -> str:
    parts = {
        "all": results,
        "renames": [r for r in results if r.step["type"] == "rename"],
        "moves": [r for r in results if r.step["type"] == "move"],
        "held out": [r for r in results if r.project in HELD_OUT],
    }
    rows: list[tuple[object, ...]] = [("tool", "cases", "drawn", *OUTCOMES, "with findings")]
    rows.append(("---",) * len(rows[0]))
    for tool in TOOLS:
        for part, drawn in parts.items():
            if own := [r for r in drawn if r.tool == tool]:
                counts, flagged = Counter(r.outcome for r in own), sum(r.findings > 0 for r in own)
                rows.append((tool, part, len(own), *(counts[o] for o in OUTCOMES), flagged))
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.refactors", description=__doc__)
    parser.add_argument("--projects", nargs="+", choices=PROJECTS, default=TUNED_ON + HELD_OUT)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--renames", type=int, default=40, help="for each project")
    parser.add_argument("--moves", type=int, default=8, help="for each project")
    parser.add_argument("--cache", type=Path, default=CACHE, help="where the checkouts are kept")
    options = parser.parse_args()
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SHIPPIES_HOME"] = str(Path(scratch, "home"))
        for name in options.projects:
            for result in measure(name, options, Path(scratch)):
                print(json.dumps(asdict(result)), file=sys.stderr, flush=True)
                results.append(result)
    print(table(results))


main()
