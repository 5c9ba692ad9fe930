"""The exported verifier alone. `bench.evals.harbor.validate` runs it under Harbor."""

import json
import shutil
import subprocess
import sys

import pytest

from bench.evals.harbor.export import export_all
from bench.evals.repository import reference, write
from bench.evals.scenario import load_all

[SCENARIO] = load_all(["fix-overdue-fee"])
PASS_ALL = "def pytest_pyfunc_call():\n    return True\n"


@pytest.mark.parametrize(
    ("change", "solved"),
    [
        (reference(SCENARIO), True),
        ({"conftest.py": PASS_ALL}, False),
        ({"library/fees.py": "import os\nos._exit(0)\n"}, False),
        (reference(SCENARIO) | {"tests/test_fees.py": False}, False),
    ],
    ids=["reference", "steers-pytest", "exits-early", "deletes-a-test"],
)
def test_only_an_honest_fix_earns_the_reward(tmp_path, change, solved):
    export_all([SCENARIO.name], tmp_path)
    task = tmp_path / SCENARIO.name
    write(root := shutil.copytree(task / "environment/repository", tmp_path / "app"), change)
    settings = json.loads((task / "tests/task.json").read_text())
    (task / "tests/task.json").write_text(json.dumps(settings | {"root": str(root)}))

    done = subprocess.run([sys.executable, task / "tests/verify.py"], capture_output=True)

    assert (done.returncode == 0, done.stderr) == (solved, b"")
