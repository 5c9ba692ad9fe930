import subprocess
import sys
from dataclasses import dataclass
from textwrap import dedent

import pytest

from shippies.plan.types import Move
from shippies.syntax import broken
from shippies.tree import Change, Tree
from tests.lsp.refactoring import carry_out_on


@dataclass
class Moved:
    change: Change
    tree: Tree
    folders: object

    def __getitem__(self, path):
        return self.tree.read(path).decode()

    @property
    def findings(self):
        return [f"{finding.file}:{finding.line}" for finding in self.change.findings]

    def run(self, code):
        """What Python prints for `code`, run at the root of the moved tree."""
        folder = self.folders.mktemp("moved")
        for path in self.tree.paths:
            self.tree.file(path).write(folder / path)
        command = [sys.executable, "-SB", "-c", code]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()


@pytest.fixture
def moved(tmp_path_factory):
    def make(files, **keys):
        tree = Tree.of(
            {p: dedent(v) if v[:1] == " " else v for p, v in files.items() if v is not None}
        )
        change = carry_out_on(Move(**keys), tree)
        assert not broken(tree, change.edits)
        return Moved(change, tree.after(change.edits), tmp_path_factory)

    return make
