"""Reviewing a large run on Django: how much there is to read, and how soon it is on screen."""

import argparse
import os
import subprocess
import time
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser

from bench.browser import Server, chromium
from bench.projects import CACHE, PROJECTS, checkout
from bench.timing import OURS, compare
from coordinator.project import Project
from coordinator.review.reading import reading

PLAN = Path(__file__).with_name("plans") / "django.yaml"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.review", description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--cache", type=Path, default=CACHE, help="where the runs are kept")
    options = parser.parse_args()
    cache = options.cache.resolve()
    os.environ["SHIPPIES_HOME"] = str(cache / "review-home")
    django, demo = checkout(PROJECTS["django"], cache), cache / "review-demo"
    if not Project(django).journal.runs():
        subprocess.run([OURS, "run", PLAN], cwd=django)
    if not demo.exists():
        subprocess.run([OURS, "demo", demo], check=True)

    count_hunks(Project(django))
    with chromium() as browser:
        for title, side in (("starting `ui`", from_start), ("opening the address", from_opening)):
            print(f"\nTo the first diff on screen, from {title}:\n")
            roots = {"the demo's run": demo, "the run on Django": django}
            compare({name: partial(side, browser, r) for name, r in roots.items()}, options.repeats)


def count_hunks(project: Project) -> None:
    state = project.journal.open().state
    assert state.verdict, "The run has no verdict. Resume it."
    plain = project.store.diff(state.base, state.verdict.commit)
    hunks, files = plain.count(b"\n@@ -"), 1 + plain.count(b"\ndiff --git ")
    read = reading(project.store, state)
    cards = len(read.folds) + len(read.findings)
    print(f"The run is {state.verdict.status}. A plain diff has {hunks} hunks in {files} files.")
    print(f"The page has {len(read.folds)} shapes and {len(read.findings)} findings to read:")
    print(f"{hunks / cards:.1f} times fewer, or {hunks / len(read.folds):.1f} less the findings.")


def from_start(browser: Browser, root: Path) -> float:
    start = time.perf_counter()
    with Server(root) as server:
        return time.perf_counter() - start + first_diff(browser, server.address)


def from_opening(browser: Browser, root: Path) -> float:
    """On a new server each time, so that it has seen nothing of the run."""
    with Server(root) as server:
        time.sleep(1)
        return first_diff(browser, server.address)


def first_diff(browser: Browser, address: str) -> float:
    with browser.new_page() as page:
        start = time.perf_counter()
        page.goto(address, wait_until="commit")
        page.wait_for_function("() => document.querySelector('.diff .line')")
        return time.perf_counter() - start


if __name__ == "__main__":
    main()
