"""The rules by which a tool's work is judged. Harbor tasks carry a copy, so it stands alone."""

import fnmatch
import re
import shutil
from collections.abc import Container
from pathlib import Path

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


def is_test(path: str) -> bool:
    return any(fnmatch.fnmatch(Path(path).name, name) for name in ("test_*.py", "*_test.py"))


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


def drop_new_steers(before: Path, after: Path) -> None:
    for file in after.rglob("*"):
        if file.name in STEERS and not (before / file.relative_to(after)).exists():
            file.unlink()


def all_passed(code: int | None, output: str) -> bool:
    """Code that exits with 0 halfway leaves no summary, and code that skips a test shows in it."""
    summary = re.search(r"^\d+ passed(?!.*skipped).* in [\d.]+s", output, re.MULTILINE)
    return code == 0 and bool(summary)
