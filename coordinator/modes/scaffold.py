"""`scaffold`: a new repository with an empty environment, in which the spec is one feature."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from keyword import iskeyword
from pathlib import Path
from string import Template

from msgspec.structs import replace

from shippies.errors import Refused
from shippies.git import Git
from shippies.plan.types import Tests
from shippies.suite.commands import DEFAULT

SEED = Path(__file__).with_name("seed")
LONGEST_SPEC = 100_000
FILES = {
    ".gitignore": ".venv/\n__pycache__/\n.pytest_cache/\n*.egg-info/\n.env\n",
    # Apart from pyproject.toml, so that an editor may write all of that.
    "pytest.ini": "[pytest]\npythonpath = . src\ntestpaths = tests\n",
}
TEMPLATES = ("README.md", "pyproject.toml", "tests/test_imports.py")
INSTALL = """\
import glob, subprocess, sys, tomllib
file = tomllib.load(open("pyproject.toml", "rb"))
project = file.get("project", {})
lists = [*project.get("optional-dependencies", {}).values()]
lists += [project.get("dependencies", []), *file.get("dependency-groups", {}).values()]
names = [name for some in lists for name in some if isinstance(name, str)]
names = [name for name in names if name.partition("[")[0] != project.get("name")]
files = [f"--requirement={path}" for path in glob.glob("requirements*.txt")]
pip = [sys.executable, "-I", "-m", "pip", "install", "--quiet", "--no-compile", "--prefer-binary"]
sys.exit(subprocess.call([*pip, *files, "--", "pytest", *names]))
"""
SETUP = f"python -I -c {shlex.quote(INSTALL)}"
"""It installs the dependencies and not the project, so none of the project's code runs online."""
WISH = """\
{spec}

This is a new Python project. Its package is `{name}`, at the root. Declare in pyproject.toml \
every package that the code or the tests import, since no other is installed. With the code, \
say in README.md how to use it."""


def read_spec(given: str) -> str:
    """The text of the file that `given` names, or else `given` itself."""
    if os.path.isfile(given):
        try:
            with open(given, encoding="utf-8-sig") as file:
                given = file.read(LONGEST_SPEC + 1)
        except (OSError, UnicodeDecodeError) as error:
            raise Refused(f"{given} cannot be read as UTF-8 text: {error}.") from None
    elif re.fullmatch(r"\S*(/\S*|\.\w+)|.*\.(md|txt|rst)", given) and not re.search(
        r"\s.*\s", given
    ):
        raise Refused(f"There is no file {given}. Name the spec's file, or give it in words.")
    if not given.strip():
        raise Refused("The spec is blank. Say what the project should do.")
    if len(given) > LONGEST_SPEC:
        raise Refused(f"A spec may hold {LONGEST_SPEC:,} characters at most.")
    return given.strip()


def package_name(folder: Path) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", folder.name.lower()).strip("_")
    taken = iskeyword(name) or name in {*sys.stdlib_module_names, "tests", "test", "pytest", "src"}
    return name if name.isidentifier() and not taken else f"app_{name}".rstrip("_")


def isolated(tests: Tests) -> Tests:
    """Packages on the user's PYTHONPATH would stand in for dependencies that are not declared."""
    commands = tuple(f"export PYTHONPATH=; {command}" for command in tests.command or [DEFAULT])
    return replace(tests, command=commands, setup=SETUP)


def wish(spec: str, folder: Path) -> str:
    return WISH.format(spec=spec, name=package_name(folder))


@contextmanager
def new_repository(folder: Path) -> Iterator[None]:
    """An empty repository. Should the block fail, the folder is left as it was found."""
    was_there = os.path.lexists(folder)
    if was_there and (not folder.is_dir() or any(folder.iterdir())):
        raise Refused(f"{folder} exists already. Name a new folder, or an empty one.")
    try:
        folder.mkdir(exist_ok=was_there)
    except OSError as error:
        raise Refused(f"{folder} cannot be made: {error.strerror}.") from None
    try:
        Git(folder).without_config()("init", "--quiet", "--initial-branch=main")
        yield
    except BaseException:
        for made in (".git", ".venv", "tests"):
            shutil.rmtree(folder / made, ignore_errors=True)
        for made in (*FILES, *TEMPLATES):
            (folder / made).unlink(missing_ok=True)
        if not was_there:
            folder.rmdir()
        raise


def seed(folder: Path, spec: str) -> None:
    """The first commit, and an environment that holds nothing but pip."""
    facts = {"name": package_name(folder), "spec": spec}
    templates = {path: (SEED / f"{Path(path).name}.txt").read_text() for path in TEMPLATES}
    files = FILES | {path: Template(text).substitute(facts) for path, text in templates.items()}
    for path, text in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
    try:
        venv.create(folder / ".venv", symlinks=True, with_pip=True)
    except subprocess.CalledProcessError:
        raise Refused("This Python cannot make environments. Install python3-venv.") from None
    first_commit(folder, "Start the project")


def first_commit(folder: Path, message: str) -> None:
    git = Git(folder).without_config()
    git("add", "--all")
    author = ("-c", "user.name=Shippies", "-c", "user.email=shippies@localhost")
    git(*author, "commit", "--quiet", "--message", message)
