"""What the manual says, where that needs the package index. `make examples` runs this file."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manual import follow

ROOT = Path(__file__).parents[1]
PAGES = sorted(ROOT.glob("examples/*/README.md"))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The real one, for its registry settings and caches. Nothing of ours is kept there."""
    for name in ("SHIPPIES_HOME", "UV_TOOL_DIR", "UV_TOOL_BIN_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.parent.name)
def test_an_example_does_what_it_shows(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    follow(page, tmp_path)


def test_the_readmes_way_to_install_gives_the_command(tmp_path):
    install = re.search(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    subprocess.run(install, shell=True, cwd=ROOT, check=True)
    subprocess.run([tmp_path / "UV_TOOL_BIN_DIR/shippies-coord", "--version"], check=True)
