"""How time and memory grow with the number of groups and of files, on generated repositories.

Groups: a task with one edit in each directory, by a scripted model that answers at once, with
validators and the gate and no learnt rule. Files: a rewrite in one file of ten and a rename in one
of a hundred, run and then applied; a file holds 2 KB.
Every run starts with an empty store and no workspace.
"""

import argparse
import json
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import fanout
from bench.projects import BASE, CACHE, IDENTITY, PYTEST, git, reset
from bench.timing import OURS
from bench.usage import Usage, used
from tests.model_server import ModelServer

TASK = {"type": "task", "prompt": fanout.PROMPT, "where": "$X.__len__()", "induce": False}
MECHANICAL = [
    {"type": "rewrite", "pattern": "$X.__len__()", "to": "len($X)"},
    {"type": "rename", "symbol": "depot.tax.calc_tax", "to": "tax_on"},
]
TAX = "def calc_tax(amount):\n    return amount // 5\n"
ITEM = '''"""Item {number} of the depot."""

{head}LIMIT = {number}


def weight(parts):
    return {weight}


def price(amount):
    return amount + {tax}
{filler}'''
FILLER = '''

def stock_{n}(shelves, wanted):
    """How many of the wanted parts each shelf holds."""
    return {{shelf.name: sum(part in wanted for part in shelf.parts) for shelf in shelves}}
'''
TEST = """from depot.aisle000.shelf0.item000000 import price, weight


def test_item():
    assert (weight([1, 2]), price(10)) == (2, 12)
"""


def item(number: int) -> str:
    is_taxed = number % 100 == 0
    return ITEM.format(
        number=number,
        filler="".join(FILLER.format(n=n) for n in range(10)),
        head="from depot.tax import calc_tax\n\n" if is_taxed else "",
        weight="sum(parts)" if number % 10 else "parts.__len__()",
        tax="calc_tax(amount)" if is_taxed else "LIMIT",
    )


def build_depot(root: Path, files: int) -> None:
    fanout.build(root, 1)
    for number in range(files):
        shelf = root / f"depot/aisle{number // 500:03}/shelf{number // 50 % 10}"
        shelf.mkdir(parents=True, exist_ok=True)
        (shelf / f"item{number:06}.py").write_text(item(number))
    (root / "depot/tax.py").write_text(TAX)
    (root / "tests/test_depot.py").write_text(TEST)
    # One pack, as in a clone, and not a file for each object.
    git(root, "-c", "core.bigFileThreshold=1", "add", ".")
    git(root, *IDENTITY, "-c", "gc.auto=0", "commit", "--quiet", "--message", "Fill the depot")


def generated(build: Callable[[Path, int], None], name: str, size: int) -> Path:
    root = CACHE / "growth" / f"{name}-{size}"
    if not (root / ".git" / BASE).exists():
        shutil.rmtree(root, ignore_errors=True)
        build(root, size)
        git(root, "update-ref", BASE, "HEAD")
    reset(root)
    return root


def run_and_apply(root: Path, steps: list[dict], left: str) -> dict[str, Usage]:
    with ModelServer(fanout.for_us) as server, tempfile.TemporaryDirectory() as scratch:
        plan = Path(scratch, "plan.yaml")
        plan.write_text(json.dumps({"steps": steps, "tests": f"{PYTEST} tests"}))
        env = os.environ | server.env | {"SHIPPIES_HOME": f"{scratch}/home"}
        usage = {"run": used([OURS, "run", plan], root, env=env)}
        usage["apply"] = used([OURS, "apply"], root, env=env)
    used(["git", "grep", "--quiet", "-E", left], root, codes=(1,))
    return usage


def groups(size: int) -> dict[str, Usage]:
    return run_and_apply(generated(fanout.build, "groups", size), [TASK], "__len__")


def files(size: int) -> dict[str, Usage]:
    return run_and_apply(generated(build_depot, "files", size), MECHANICAL, "__len__|calc_tax")


def report(measure: Callable[[int], dict[str, Usage]], sizes: list[int]) -> None:
    first: dict[str, Usage] = {}
    for size in sizes:
        for command, now in measure(size).items():
            small = first.setdefault(command, now)
            print(
                f"| {size:,} {measure.__name__} | {command} | {now.wall:.1f} | {now.cpu:.1f} "
                f"| {now.own_cpu:.1f} | {now.megabytes:.0f} "
                f"| {now.wall / small.wall:.1f} | {now.cpu / small.cpu:.1f} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.growth", description=__doc__)
    parser.add_argument("--groups", type=int, nargs="*", default=[100, 1000])
    parser.add_argument("--files", type=int, nargs="*", default=[10_000, 100_000])
    options = parser.parse_args()
    print("| size | command | wall s | CPU s | coordinator's CPU s | its MB | wall × | CPU × |")
    print("|---" * 8 + "|")
    report(groups, options.groups)
    report(files, options.files)


if __name__ == "__main__":
    main()
