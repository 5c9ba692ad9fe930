import pytest

from shippies.config import Config
from shippies.plan import types
from shippies.store import Store
from shippies.suite import Suite
from shippies.tree import File
from shippies.workspace import Workspaces


class Project:
    def __init__(self, root, tests):
        self.root, self.store = root, Store(root)
        self.base = self.store.snapshot()
        self.suite = Suite(types.Tests(**tests), Workspaces(self.store, Config()))

    async def run(self, edits=None, *, untrusted=False, **options):
        files = {p: None if t is None else File(t.encode()) for p, t in (edits or {}).items()}
        commit = self.store.commit(self.base, files)
        return await self.suite.run(commit, untrusted=untrusted, **options)

    async def statuses(self, edits=None, **options):
        results = await self.run(edits, **options)
        return {test: outcome.status for test, outcome in results.outcomes.items()}


@pytest.fixture
def project(make_repo):
    def make(files, *commands, **tests):
        return Project(make_repo(files), {"command": commands, **tests})

    return make
