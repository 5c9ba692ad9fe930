"""`check` of a rename and of a move on Django, beside basedpyright and rope, start-up included.

Needs basedpyright and rope installed. It measures time alone, not whether a result is right.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from bench.projects import CACHE, PROJECTS, checkout, reset
from bench.refactors.draw import Case, Definition, definitions
from bench.refactors.tools import ours, peer, plan_file

DJANGO = PROJECTS["django"]
RENAMES = (
    ("django.utils.functional", "cached_property", "memoized_property"),
    ("django.utils.text", "slugify", "to_slug"),
    ("django.template.autoreload", "reset_loaders", "reset_template_loaders"),
    ("django.db.models.fields", "Field.get_internal_type", "get_storage_type"),
)
MOVE = Case(Definition("module", "django.utils.text", "django/utils/text.py"), "django.core.text")


def rename_case(root: Path, module: str, name: str, to: str) -> Case:
    stem = module.replace(".", "/")
    path = f"{stem}/__init__.py" if (root / stem).is_dir() else f"{stem}.py"
    defined = definitions(module, path, (root / path).read_text())
    return Case(next(d for d in defined if d.name == f"{module}.{name}"), to)


def seconds(tool: str, root: Path, case: Case, scratch: Path) -> float:
    plan = plan_file(DJANGO, case, scratch)
    start = time.perf_counter()
    done = ours(root, "check", plan) if tool == "ours" else peer(tool, DJANGO, root, case)
    elapsed = time.perf_counter() - start
    # `check` may exit 1 for a finding, but then it has still shown the change.
    if done.returncode and case.to not in done.stdout:
        sys.exit(f"{tool} failed on {case.subject.name}:\n{done.stdout}{done.stderr}")
    if tool != "ours":
        reset(root)
    return elapsed


def compare(root: Path, case: Case, repeats: int, scratch: Path) -> None:
    tools = ("ours", "rope") if case is MOVE else ("ours", "basedpyright")
    times = defaultdict(list)
    for _ in range(repeats):
        for tool in tools:
            times[tool].append(seconds(tool, root, case, scratch))
    for tool, taken in times.items():
        median = statistics.median(taken)
        ratio = median / statistics.median(times["ours"])
        spread = f"{min(taken):.2f}–{max(taken):.2f}"
        print(f"| {case.subject.name} | {tool} | {median:.2f} | {spread} | {ratio:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.refactors.speed", description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--cache", type=Path, default=CACHE, help="where the checkout is kept")
    options = parser.parse_args()
    root = checkout(DJANGO, options.cache)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SHIPPIES_HOME"] = str(Path(scratch, "home"))
        print(
            f"first call, with no store yet: {seconds('ours', root, MOVE, Path(scratch)):.2f} s\n"
        )
        print("| subject | tool | median s | spread s | times ours |\n|---|---|---|---|---|")
        for case in (*(rename_case(root, *rename) for rename in RENAMES), MOVE):
            compare(root, case, options.repeats, Path(scratch))


if __name__ == "__main__":
    main()
