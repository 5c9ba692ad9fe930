"""A run stored by each released format still opens, whole. Never regenerate these files."""

import json
import sqlite3
from pathlib import Path

import pytest

from shippies.store import Store

FORMATS = sorted(Path(__file__).with_name("stored").iterdir())


@pytest.mark.parametrize("stored", FORMATS, ids=lambda folder: folder.name)
def test_a_stored_run_can_be_read_and_applied(checkout, stored):
    repo = checkout({"a/m.py": "def size(xs):\n    return xs.__len__()\n"})
    store = Store(repo.root)
    store.git("fast-import", stdin=(stored / "objects.txt").read_bytes())
    journal = sqlite3.connect(store.folder / "journal.sqlite")
    journal.executescript((stored / "journal.sql").read_text())

    report = json.loads(repo("show", "--json").stdout)

    assert [step["status"] for step in report["steps"]] == ["done", "done", "failed"]
    assert report["usage"]["requests"] == 1
    [group] = json.loads(repo("show", "--atif").stdout)["subagent_trajectories"]
    assert group["steps"][1]["observation"]["results"][0]["content"].startswith("Edited a/m.py")
    assert "+FEE = 5" in repo("diff", "--held").stdout
    assert repo("apply", "--accept-review").returncode == 0
    assert repo.read("a/m.py") == "def size(xs):\n    return len(xs)\n"


def test_runs_from_a_newer_release_are_refused(checkout):
    repo = checkout({})
    journal = sqlite3.connect(Store(repo.root).folder / "journal.sqlite")
    journal.execute("PRAGMA user_version = 99")

    assert "newer release" in repo("runs").stderr
