"""`optimize` over 20 modules of sqlparse in which slow code was planted.

    python -m bench.planted

A scripted model answers each module with a real gain, a change that gains nothing, or a wrong
answer that the tests do not notice. This measures the sorting, not a model's skill.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from bench.projects import CACHE, PROJECTS, checkout, git, reset
from bench.timing import OURS
from tests.model_server import ModelServer, calls


@dataclass(frozen=True)
class Plant:
    """Expressions of `xs`, a list of numbers."""

    slow: str
    fast: str
    wrong: str
    """On the benchmark's input, beyond the start that it prints."""
    subtly_wrong: str
    """Only on input that neither the tests nor the benchmark have: repeats, or nothing."""


PLANTS = (
    Plant(
        "[x for n, x in enumerate(xs) if x not in xs[:n]]",
        "list(dict.fromkeys(xs))",
        "list(dict.fromkeys(xs[:500]))",
        "list(xs)",
    ),
    Plant(
        "[sum(xs[:n + 1]) for n in range(len(xs))]",
        "[total for total in [0] for x in xs for total in [total + x]]",
        "[total for total in [0] for x in xs for total in [total + x]][:500]",
        "[xs[0]] + [total for total in xs[:1] for x in xs[1:] for total in [total + x]]",
    ),
    Plant(
        "[xs.index(x) for x in xs]",
        "[first.setdefault(x, n) for first in [{}] for n, x in enumerate(xs)]",
        "[n % 500 for n in range(len(xs))]",
        "list(range(len(xs)))",
    ),
)
ANSWERS = ("gain", "no-op", "gain", "wrong", "gain", "subtly wrong", "no-op", "gain", "slower")
VERDICTS = {
    "gain": "faster",
    "no-op": "not at least 5% faster",
    "slower": "not at least 5% faster",
    "wrong": "gives another answer",
    "subtly wrong": "gives another answer",
}
"""What the report must say of each."""

TEST = """import importlib

import pytest


@pytest.mark.parametrize("name, expected", {cases})
def test_planted(name, expected):
    assert importlib.import_module(name).planted([3, 1, 2]) == expected
"""
BENCHMARK = """import importlib

import sqlparse

print(sqlparse.format("select a, b from t join u on t.id = u.id where c in (1, 2)", reindent=True))
xs = [n * 7 % 1201 for n in range(1201)]
for name in {modules}:
    print(name, importlib.import_module(name).planted(xs)[:3])
"""


def answer(plant: Plant, kind: str) -> str:
    return {
        "gain": plant.fast,
        "no-op": re.sub(r"\b([nx])\b", r"\1_", plant.slow),
        "slower": f"[{plant.slow} for _ in range(2)][0]",
        "wrong": plant.wrong,
        "subtly wrong": plant.subtly_wrong,
    }[kind]


def plant_in(root: Path) -> dict[str, tuple[Plant, str]]:
    """Each module's plant, and the kind of answer that it will get."""
    paths = [p for p in git(root, "ls-files", "sqlparse").split() if not p.endswith("__main__.py")]
    script = dict(zip(paths, zip(cycle(PLANTS * 3 + PLANTS[:1]), cycle(ANSWERS)), strict=False))
    expected = {}
    for path, (plant, _) in script.items():
        with (root / path).open("a") as module:
            module.write(f"\n\ndef planted(xs):\n    return {plant.slow}\n")
        name = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        expected[name] = eval(plant.slow, {"xs": [3, 1, 2]})
    (root / "tests/test_planted.py").write_text(TEST.format(cases=list(expected.items())))
    (root / "speed.py").write_text(BENCHMARK.format(modules=list(expected)))
    return script


def optimize(root: Path, script: dict[str, tuple[Plant, str]]) -> dict:
    def model(request):
        path = re.search(r"The group's files: (\S+)", request.text)[1]
        plant, kind = script[path]
        edit = {"path": path, "find": plant.slow, "replace": answer(plant, kind), "done": True}
        return calls(("edit", edit))

    with ModelServer(model) as server, tempfile.TemporaryDirectory() as home:
        report = Path(home, "report.json")
        command = [OURS, "optimize", *script, "--benchmark", "python speed.py", "--attempts", "1"]
        env = {**os.environ, **server.env, "SHIPPIES_HOME": home}
        subprocess.run([*command, "--jobs", "20", "--report", report], cwd=root, env=env)
        return json.loads(report.read_text())


def main(cache: Path) -> None:
    root, started = checkout(PROJECTS["sqlparse"], cache), time.perf_counter()
    script = plant_in(root)
    try:
        report = optimize(root, script)
    finally:
        reset(root)
    said = {row["group"]: row["why"] for row in (*report["speedups"], *report["dropped"])}
    kept, right = {row["group"] for row in report["speedups"]}, dict.fromkeys(VERDICTS, 0)
    for path, (_, kind) in script.items():
        right[kind] += VERDICTS[kind] in said.get(path, "") and (path in kept) == (kind == "gain")
    print("\n| answer | modules | sorted rightly |\n|---|---|---|")
    for kind, count in right.items():
        print(f"| {kind} | {sum(kind == other for _, other in script.values())} | {count} |")
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, cpu = time.perf_counter() - started, used.ru_utime + used.ru_stime
    print(f"\n{report['status']} in {seconds:.0f} s; {cpu:.0f} s of CPU outside the sandboxes")
    sys.exit(sum(right.values()) < len(script))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=CACHE)
    main(parser.parse_args().cache)
