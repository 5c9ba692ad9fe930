import subprocess
import sys
import sysconfig

import pytest

from shippies.config import Config
from shippies.sandbox import Access, launch
from shippies.store import Store
from shippies.tree import File
from shippies.workspace import Workspaces


@pytest.fixture(autouse=True)
def bytecode_is_written(monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.delenv("PYTHONPYCACHEPREFIX", raising=False)


def force(request, monkeypatch):
    if cause := launch.fault(request.param):
        pytest.skip(cause)
    monkeypatch.setenv("SHIPPIES_ISOLATION", request.param)
    return request.param


@pytest.fixture(params=["bubblewrap", "landlock", "none"])
def isolation(request, monkeypatch):
    return force(request, monkeypatch)


@pytest.fixture(params=["bubblewrap", "landlock"])
def confined(request, monkeypatch):
    return force(request, monkeypatch)


@pytest.fixture(params=["bubblewrap"])
def mounted(request, monkeypatch):
    return force(request, monkeypatch)


class Project:
    """A checkout, and the workspaces of its current run."""

    def __init__(self, root):
        self.root = root

    def sh(self, script):
        argv = ["bash", "-ec", script]
        return subprocess.run(argv, cwd=self.root, check=True, stdout=subprocess.PIPE).stdout

    def add_venv(self, pth=""):
        self.sh(f"{sys.executable} -m venv --without-pip .venv")
        [site] = self.root.glob(".venv/lib/python*/site-packages")
        (site / "project.pth").write_text(f"{sysconfig.get_path('purelib')}\n{pth}\n")
        return site

    def start(self, **config):
        self.store = Store(self.root)
        self.base = self.store.snapshot()
        sandbox = launch.choose_isolation() != "none"
        self.workspaces = Workspaces(self.store, Config(**config), sandbox=sandbox)
        return self

    def lease(self, trust="user", *, edits=None, network=None, setup=""):
        files = {p: t if t is None else File(t.encode()) for p, t in (edits or {}).items()}
        commit = self.store.commit(self.base, files)
        return self.workspaces.lease(commit, Access(trust, network), setup)

    async def run(self, command, trust="user", **options):
        async with self.lease(trust, **options) as workspace:
            return await workspace.run(command, timeout=60)

    async def output(self, command, trust="user", **options):
        done = await self.run(f"set -e\n{command}", trust, **options)
        assert done.code == 0, done.output
        return done.output.strip()

    async def changes(self, command, trust="user", **options):
        async with self.lease(trust, **options) as workspace:
            done = await workspace.run(f"set -e\n{command}", timeout=60)
            assert done.code == 0, done.output
            return await workspace.capture()


@pytest.fixture
def project(make_repo):
    return lambda files={}: Project(make_repo({"app/a.py": "N = 1\n"} | files))
