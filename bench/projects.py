"""Real projects from PyPI, each set up as a developer's checkout.

`python -m bench.projects NAME` prints the folder. The first call downloads the pinned sdist,
commits it and installs it, editable, in an ignored `.venv`. A later call discards every change.
"""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(tempfile.gettempdir(), "shippies-bench")
BASE = "refs/bench/base"
"""Made last, so a checkout that has it is whole."""
PYTEST = ".venv/bin/python -m pytest -q"
PYTEST_PINS = "pytest==8.4.1 iniconfig==2.1.0 packaging==25.0 pluggy==1.6.0 pygments==2.19.2"
IGNORED = "\n/.venv/\n*.egg-info/\n__pycache__/\n.pytest_cache/\n"
IDENTITY = ("-c", "user.name=Bench", "-c", "user.email=bench@example.invalid")


@dataclass(frozen=True)
class Project:
    name: str
    version: str
    sha256: str
    package: str
    """The folder of its top-level package."""
    tests: str = PYTEST
    dependencies: str = PYTEST_PINS


PROJECTS = {
    project.name: project
    for project in (
        Project(
            "click",
            "8.2.1",
            "27c491cc05d968d271d5a1db13e3b5a184636d9d930f148c50b038f0d0646202",
            "src/click",
            # That test needs `less`, and races with it on a busy machine.
            f"{PYTEST} --deselect tests/test_utils.py::test_echo_via_pager",
        ),
        Project(
            "django",
            "5.2.20",
            "37a2895b4039ad388ffc8fb62603aba497b0c2fe884eb40ead3e8ad7a3ccad57",
            "django",
            ".venv/bin/python tests/runtests.py --parallel 1 admin_docs aggregation_regress"
            " backends db_functions expressions foreign_object middleware model_fields"
            " model_formsets nested_foreign_keys prefetch_related queries schema"
            " serializers.test_xml template_tests.filter_tests template_tests.syntax_tests"
            " template_tests.test_autoreloader utils_tests",
            "asgiref==3.9.1 docutils==0.21.2 jinja2==3.1.6 markupsafe==3.0.2 sqlparse==0.5.3"
            " tzdata==2025.2",
        ),
        Project(
            "h11",
            "0.16.0",
            "4e35b956cf45792e4caa5885e69fba00bdbc6ffafbfa020300e549b208ee5ff1",
            "h11",
        ),
        Project(
            "marshmallow",
            "4.0.0",
            "3b6e80aac299a7935cfb97ed01d1854fb90b5079430969af92118ea1b12a8d55",
            "src/marshmallow",
            dependencies=f"{PYTEST_PINS} simplejson==4.3.0 tzdata==2025.2",
        ),
        Project(
            "mistune",
            "3.1.3",
            "a7035c21782b2becb6be62f8f25d3df81ccb4d6fa477a6525b15af06539f02a0",
            "src/mistune",
        ),
        Project(
            "networkx",
            "3.5",
            "d4c6f9cf81f52d69230866796b82afbccdec3db7ae4fbd1b65ea750feed50037",
            "networkx",
            f"{PYTEST} networkx",
        ),
        Project(
            "sqlparse",
            "0.5.3",
            "09f67787f56a0b16ecdbde1bfc7f5d9c3371ca683cfeaa8e6ff60b4807ec9272",
            "sqlparse",
        ),
        Project(
            "toolz",
            "1.0.0",
            "2c86e3d9a04798ac556793bced838816296a2f085017664e4995cb40a1047a02",
            "toolz",
        ),
    )
}


def checkout(project: Project, cache: Path = CACHE) -> Path:
    """The project's checkout, at its first commit."""
    root = cache.resolve() / f"{project.name}-{project.version}"
    if not (root / ".git" / BASE).exists():
        shutil.rmtree(root, ignore_errors=True)
        build(project, root)
    reset(root)
    return root


def reset(root: Path) -> None:
    git(root, "reset", "--quiet", "--hard", BASE)
    git(root, "clean", "-qffd")


def build(project: Project, root: Path) -> None:
    print(f"setting up {project.name} {project.version}", file=sys.stderr)
    root.mkdir(parents=True)
    call(root, sys.executable, "-m", "venv", ".venv")
    unpack(project, root)
    with (root / ".gitignore").open("a") as ignore:
        ignore.write(IGNORED)
    git(root, "init", "--quiet", "--initial-branch=main")
    git(root, "add", "--force", "--", ".", ":(exclude).venv")
    git(root, *IDENTITY, "commit", "--quiet", "--message", f"{project.name} {project.version}")
    pip(root, "install", "--no-deps", *project.dependencies.split(), "--editable", ".")
    git(root, "update-ref", BASE, "HEAD")


def unpack(project: Project, root: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pin = f"{project.name}=={project.version}"
        download = ("download", "--no-deps", "--no-binary", project.name, "--dest", scratch, pin)
        call(root, sys.executable, "-m", "pip", *download)
        (sdist,) = Path(scratch).iterdir()
        if hashlib.sha256(sdist.read_bytes()).hexdigest() != project.sha256:
            sys.exit(f"{sdist.name} does not have the pinned sha256.")
        with tarfile.open(sdist) as archive:
            archive.extractall(Path(scratch, "files"), filter="data")
        (top,) = Path(scratch, "files").iterdir()
        shutil.copytree(top, root, ignore=shutil.ignore_patterns("*.egg-info"), dirs_exist_ok=True)


def pip(root: Path, *args: str) -> None:
    call(root, ".venv/bin/python", "-m", "pip", *args)


def git(root: Path, *args: str) -> str:
    return call(root, "git", "-c", f"core.hooksPath={os.devnull}", *args)


def call(root: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed in {root}:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=PROJECTS)
    parser.add_argument("--cache", type=Path, default=CACHE)
    arguments = parser.parse_args()
    print(checkout(PROJECTS[arguments.name], arguments.cache))
