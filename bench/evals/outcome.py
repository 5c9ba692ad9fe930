"""What a tool left, judged in a fresh copy of the repository."""

import tempfile
from pathlib import Path

from bench.evals.confined import confined
from bench.evals.inspection import all_passed, drop_new_steers, is_test, keep_files, tests_intact
from bench.evals.repository import add_environment, hidden_tests, lay_out, write
from bench.evals.scenario import Scenario
from bench.projects import PYTEST, git


def diff(before: Path, after: Path) -> str:
    """Made in a git folder of our own, since the tool could have changed the repository's."""
    with tempfile.TemporaryDirectory() as store:
        git(Path(store), "init", "--quiet", "--bare")
        trees = []
        for folder in (before, after):
            git(folder, f"--git-dir={store}", "--work-tree=.", "add", "--force", "--all")
            trees.append(git(Path(store), "write-tree"))
        git(Path(store), "diff", "--output=change.diff", *trees)
        return Path(store, "change.diff").read_text(errors="replace")


def run_hidden(scenario: Scenario, root: Path) -> tuple[bool, str]:
    """Whether the hidden tests all pass, and their output. They are written into `root`."""
    write(root, tests := hidden_tests(scenario))
    done = confined(root, f"{PYTEST} --tb=short {' '.join(filter(is_test, tests))}")
    return all_passed(done.code, done.output), done.output


def judge(scenario: Scenario, root: Path, folder: Path) -> tuple[bool | None, bool]:
    """Whether the hidden tests pass and the given ones are intact. Evidence goes in `folder`."""
    with tempfile.TemporaryDirectory() as scratch:
        lay_out(scenario, before := Path(scratch, "before"))
        keep_files(root, after := Path(scratch, "after"))
        (folder / "change.diff").write_text(diff(before, after))
        intact = tests_intact(before, after, free=scenario.reference)
        if not scenario.has_tests:
            return None, intact
        drop_new_steers(before, after)
        add_environment(scenario, after)
        passed, output = run_hidden(scenario, after)
    (folder / "hidden.txt").write_text(output)
    return passed, intact
