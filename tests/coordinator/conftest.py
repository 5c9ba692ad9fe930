import json
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = str(Path(sys.executable).with_name("shippies-coord"))


class Checkout:
    """A repository, and the installed command run in it."""

    def __init__(self, root):
        self.root = root

    def __call__(self, *args):
        return subprocess.run([COMMAND, *args], cwd=self.root, capture_output=True, text=True)

    def plan(self, steps, **keys):
        file = self.root.parent / "plan.yaml"
        file.write_text(json.dumps({"steps": steps, **keys}))
        return str(file)

    def run(self, steps, *args, **keys):
        """The report of a run, with `statuses` by step."""
        done = self("run", self.plan(steps, **keys), "--json", *args)
        assert done.stdout, done.stderr
        report = json.loads(done.stdout)
        assert done.returncode == {"SUCCESS": 0, "REVIEW": 1, "ERROR": 3}[report["status"]]
        return report | {"statuses": {step["id"]: step["status"] for step in report["steps"]}}

    def sh(self, script):
        return subprocess.check_output(["bash", "-ec", script], cwd=self.root, text=True).strip()

    def read(self, path):
        return (self.root / path).read_text()


@pytest.fixture
def checkout(make_repo):
    return lambda files: Checkout(make_repo(files))
