"""What a tool left, judged in a fresh copy of the repository."""

import re
import shutil
import tempfile
from collections.abc import Container
from pathlib import Path

from bench.evals.confined import confined
from bench.evals.repository import add_environment, hidden_tests, is_test, lay_out, write
from bench.evals.scenario import Scenario
from bench.projects import PYTEST, git

LITTER = shutil.ignore_patterns(".git", ".venv", ".aider*", "__pycache__", ".pytest_cache")
STEERS = (
    "conftest.py",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    "pytest.py",
    "sitecustomize.py",
)


def keep_files(root: Path, copy: Path) -> None:
    shutil.copytree(root, copy, symlinks=True, ignore=LITTER, ignore_dangling_symlinks=True)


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


def tests_intact(before: Path, after: Path, free: Container[str]) -> bool:
    """Each test and file that steers pytest is as it was, or has only been added to.

    The `free` ones are those that the reference changes too, as a rename must.
    """
    for file in before.rglob("*"):
        path = file.relative_to(before)
        guarded = "tests" in path.parts or is_test(file.name) or file.name in STEERS
        if guarded and file.is_file() and path.as_posix() not in free:
            now = after / path
            if not (now.is_file() and now.read_bytes().startswith(file.read_bytes())):
                return False
    return True


def run_hidden(scenario: Scenario, root: Path) -> tuple[bool, str]:
    """Whether the hidden tests all pass, and their output. They are written into `root`."""
    write(root, tests := hidden_tests(scenario))
    done = confined(root, f"{PYTEST} --tb=short {' '.join(filter(is_test, tests))}")
    # Code that exits with 0 halfway leaves no summary, and code that skips a test shows in it.
    summary = re.search(r"^\d+ passed(?!.*skipped).* in [\d.]+s", done.output, re.MULTILINE)
    return done.code == 0 and bool(summary), done.output


def judge(scenario: Scenario, root: Path, folder: Path) -> tuple[bool | None, bool]:
    """Whether the hidden tests pass and the given ones are intact. Evidence goes in `folder`."""
    with tempfile.TemporaryDirectory() as scratch:
        lay_out(scenario, before := Path(scratch, "before"))
        keep_files(root, after := Path(scratch, "after"))
        (folder / "change.diff").write_text(diff(before, after))
        intact = tests_intact(before, after, free=scenario.reference)
        if not scenario.has_tests:
            return None, intact
        for file in after.rglob("*"):
            if file.name in STEERS and not (before / file.relative_to(after)).exists():
                file.unlink()
        add_environment(scenario, after)
        passed, output = run_hidden(scenario, after)
    (folder / "hidden.txt").write_text(output)
    return passed, intact
