"""Faults of the surroundings, one quick case each. `bench/faults` brings on the real ones."""

import fcntl
import os
import signal
import subprocess
import sys

import anyio
import pytest

from coordinator.journal.events import Options, SentBack
from coordinator.project import Project
from coordinator.run import begin, drive
from shippies.delivery.branch import Head
from shippies.errors import Refused, Unavailable
from shippies.plan.types import Command, Plan
from shippies.store import Store, unused
from shippies.workspace import lease

PLAN = Plan(steps=(Command(id="write", run="false"),))


def test_a_command_that_fails_on_a_full_disk_is_not_blamed(make_repo, monkeypatch):
    project = Project(make_repo({"test_it.py": "def test_it():\n    pass\n"}))
    monkeypatch.setattr(lease, "LEAST_ROOM", 2**70)
    run = begin(project, PLAN, Options())

    verdict = anyio.run(drive, project, run, Options())

    assert (verdict.status, run.state.parts) == ("ERROR", {})
    assert "is full" in verdict.error


def test_a_full_journal_is_the_surroundings_fault(make_repo):
    run = begin(Project(make_repo({})), PLAN, Options())
    run.journal._sql("PRAGMA max_page_count = 1")

    with pytest.raises(Unavailable, match="disk is full"):
        run.emit(SentBack("write", "long" * 10_000))


def test_several_branches_are_made_together_or_not_at_all(make_repo):
    store = Store(make_repo({}))
    head = Head(store, store.snapshot())

    with pytest.raises(Refused, match="No branch was made"):
        head.publish({"first": head.id, "main/second": head.id})

    assert head.git.line("branch", "--list", "first") == ""


PRUNE = """
import pathlib, sys
from shippies.store import Store, unused

store = Store(pathlib.Path(sys.argv[1]))
with unused(store.folder) as lock:
    store.keep_only([], lock)
"""


def test_a_git_that_outlives_a_killed_pruning_keeps_runs_out(make_repo, tmp_path):
    store, pipe = Store(make_repo({})), tmp_path / "go"
    os.mkfifo(pipe)
    (tmp_path / "git").write_text(f"#!/bin/sh\nkill -9 $PPID; read line < {pipe}\n")
    (tmp_path / "git").chmod(0o755)
    env = os.environ | {"PATH": str(tmp_path)}
    killed = subprocess.run([sys.executable, "-c", PRUNE, store.root], env=env)
    assert killed.returncode == -signal.SIGKILL

    with pipe.open("w"), pytest.raises(BlockingIOError), unused(store.folder):
        pass


def test_no_snapshot_is_taken_in_the_middle_of_an_apply(make_repo, monkeypatch):
    store = Store(make_repo({}))
    flock = fcntl.flock
    monkeypatch.setattr(fcntl, "flock", lambda file, how: flock(file, how | fcntl.LOCK_NB))

    with store.lock("checkout"), pytest.raises(BlockingIOError):
        store.snapshot()
