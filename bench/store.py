"""The store's size over many runs that are all applied, and the CPU time that pruning adds.

Each run replaces a file of random bytes, which no delta or compression can shrink.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

from bench.projects import IDENTITY, git
from bench.timing import OURS, timed

CHANGE = 200_000
PLAN = {
    "tests": "true",
    "steps": [{"type": "command", "run": f"head -c {CHANGE} /dev/urandom > data.bin"}],
}
PARTS = ("git", "journal.sqlite*", "runs", "workspaces")


def build(root: Path, files: int) -> None:
    for number in range(files):
        (folder := root / f"part{number // 100}").mkdir(parents=True, exist_ok=True)
        (folder / f"module{number}.py").write_text(f"NUMBER = {number}\n" * 100)
    (root / "plan.yaml").write_text(json.dumps(PLAN))
    git(root, "init", "--quiet")
    git(root, "add", ".")
    git(root, *IDENTITY, "commit", "--quiet", "--message", "Begin")


def cpu_seconds(root: Path, home: Path, *args: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    timed([OURS, *args], root, env=os.environ | {"SHIPPIES_HOME": str(home)})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def print_sizes(when: str, home: Path) -> None:
    def megabytes(pattern: str) -> float:
        paths = list(home.glob(f"*/{pattern}"))
        return int(subprocess.check_output(["du", "-skc", os.devnull, *paths]).split()[-2]) / 1024

    sizes = list(map(megabytes, PARTS))
    print(f"| {when} |", *(f"{size:.1f} |" for size in (*sizes, sum(sizes))), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.store", description=__doc__)
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--files", type=int, default=200)
    options = parser.parse_args()
    print(f"| after | {' | '.join(PARTS)} | MB in all |\n{'|---' * (len(PARTS) + 2)}|")
    with tempfile.TemporaryDirectory() as temp:
        root, home = Path(temp, "project"), Path(temp, "home")
        build(root, options.files)
        pruning, others = [], []
        for number in range(1, options.runs + 1):
            seconds = cpu_seconds(root, home, "run", "plan.yaml", "--apply")
            (others if number % 10 else pruning).append(seconds)
            if number % 10 in (9, 0):
                print_sizes(f"{number} runs", home)
        cpu_seconds(root, home, "clean")
        print_sizes("`clean`", home)
    for name, seconds in (("a run that prunes", pruning), ("any other run", others)):
        print(f"\nMedian CPU seconds of {name}: {statistics.median(seconds):.2f}")


if __name__ == "__main__":
    main()
