"""What `clean` and the default pruning drop, and what they never do."""

import json
import os
import subprocess

import pytest
from msgspec.structs import replace

from coordinator import deliver, retention
from coordinator.journal.events import Applied, Judged, Options, Started, Worked
from coordinator.parts import Part
from coordinator.project import Project
from coordinator.temporal.remote import Remote, remote_id
from coordinator.verdict import Verdict
from shippies.errors import Refused
from shippies.plan.types import Create, Plan
from shippies.store import Store
from shippies.tree import File
from tests.coordinator.test_runs import EDIT, FILES, PORT, task

PLAN = Plan(steps=(Create(id="add", file="new", content=""),))


@pytest.fixture
def project(make_repo):
    return Project(make_repo({}))


def finished(project, name, *, applied=False):
    """A SUCCESS that adds the file `name`."""
    run = project.journal.create(PLAN, base := project.store.snapshot())
    commit = project.store.commit(base, {name: File(name.encode())})
    part = Part("add", "", "done", parent=base, commit=commit, files=(name,))
    run.emit(Worked((part,)))
    run.emit(Judged(Verdict("SUCCESS", commit, commit, parts=(part,))))
    if applied:
        deliver.apply(project, run, deliver.Approval())
    return run


def spend(project, count):
    for _ in range(count):
        run = project.journal.create(PLAN, base := project.store.snapshot())
        run.emit(Judged(Verdict("REVIEW", base, base)))


def clean(project, *names):
    return retention.clean(project, names, everything=False)


def test_clean_keeps_work_that_is_neither_applied_nor_dismissed(checkout):
    repo = checkout(FILES)
    waiting = repo.run([task(PORT, paths=["a"])])["run"]
    spent, latest = (repo.run([EDIT | {"find": "absent"}])["run"] for _ in range(2))

    assert json.loads(repo("clean", "--json").stdout) == {
        "dropped": [spent],
        "kept": [waiting, latest],
    }
    assert repo("apply", waiting).returncode == 0
    assert "len(xs)" in repo.read("a/m.py")
    assert json.loads(repo("clean", waiting, "--json").stdout)["kept"] == [latest]


def test_clean_keeps_work_that_was_chosen_after_a_branch_was_made(checkout):
    repo = checkout(FILES)
    other = EDIT | {"id": "other", "file": "a/m.py", "find": "xs.__len__()", "replace": "len(xs)"}
    run = repo.run([EDIT, other])["run"]
    assert repo("apply", "--only", "top", "--branch", "first").returncode == 0
    repo("review", "--only", "other")
    repo.run([EDIT | {"find": "absent"}])

    assert run in json.loads(repo("clean", "--json").stdout)["kept"]


def test_the_latest_applies_can_be_undone_however_old_their_runs(project):
    oldest = finished(project, "oldest")
    first, *_ = [finished(project, f"file{n}", applied=True) for n in range(5)]
    deliver.apply(project, oldest, deliver.Approval())

    assert clean(project) == [first.id]

    deliver.undo(Project(project.root), oldest)
    assert not (project.root / "oldest").exists()


def test_a_run_whose_apply_was_killed_is_not_taken_for_applied(project, monkeypatch):
    monkeypatch.setattr(retention, "APPLIES_KEPT", 0)
    killed, whole = finished(project, "a"), finished(project, "b", applied=True)
    killed.emit(Applied(killed.state.verdict.commit, writing=True))
    spend(project, 1)

    assert clean(project) == [whole.id]


def test_a_blocked_change_of_a_model_is_work_too(project):
    run = finished(project, "a")
    blocked = replace(run.state.parts["add"], status="blocked", key="paid for")
    run.emit(Judged(Verdict("REVIEW", run.state.base, run.state.base, parts=(blocked,))))
    spend(project, 1)

    assert clean(project) == []


def test_spent_runs_and_their_objects_go_by_default(project):
    waiting = finished(project, "waiting")
    (project.root / "draft").write_text("seen by one run only")
    spend(project, 1)
    dropped = project.journal.open().state.base
    (project.root / "draft").unlink()
    for _ in range(29):
        spend(project, 1)
        retention.prune_if_due(project)

    assert len(project.journal.runs()) == 1 + retention.RUNS_KEPT + 1
    assert project.store.git("cat-file", "-t", dropped, ok=(128,)) == b""
    deliver.apply(Project(project.root), waiting, deliver.Approval())
    assert (project.root / "waiting").read_text() == "waiting"


def test_a_snapshot_after_a_pruning_is_whole(project):
    (project.root / "draft").write_text("seen by no run")
    base = project.store.snapshot()

    retention.prune(project)

    assert Store(project.root).tree(project.store.snapshot()).read("draft") == b"seen by no run"
    assert project.store.snapshot() == base


def test_nothing_is_pruned_while_a_run_is_claimed(project):
    spend(project, 30)
    with project.journal.open().claimed():
        retention.prune(project)
        with pytest.raises(Refused, match="under way"):
            clean(project)

    assert len(project.journal.runs()) == 30


def test_a_run_that_was_dropped_meanwhile_is_refused(project):
    run = finished(project, "a")
    clean(project, run.id)

    with pytest.raises(Refused, match="dropped"):
        deliver.apply(project, run, deliver.Approval())


def test_what_no_run_has_used_for_a_week_goes(project, make_repo):
    pool, other = project.store.folder / "workspaces", Store(make_repo({})).folder
    idle = [pool / "slots/1/lock", pool / "installed/old", other / "pruning.lock"]
    kept = [pool / "slots/0/lock", pool / "installed/new", other / "journal.sqlite"]
    unwanted = [other / "workspaces/any", pool / "bytecode/__pycache__/gone.cpython-311.pyc"]
    for file in (*idle, *kept, *unwanted):
        File(b"").write(file)
    for file in idle:
        os.utime(file, (0, 0))

    retention.prune(project)

    assert [file for file in (*idle[:2], *kept, *unwanted) if file.exists()] == kept


def test_dropping_a_killed_run_removes_its_refs_from_the_remote(project, tmp_path):
    subprocess.run(["git", "init", "-q", "--bare", tmp_path], check=True)
    run = project.journal.create(PLAN, project.store.snapshot())
    run.emit(Started(Options(temporal="a server", remote=str(tmp_path)), "none", {}))
    ours, theirs = (Remote(project.store, str(tmp_path), n) for n in (remote_id(run), "another"))
    for remote in (ours, theirs):
        remote.push("base", run.state.base)
    spend(project, 1)

    assert clean(project) == []
    assert clean(project, run.id) == [run.id]
    assert (list(ours.tips()), list(theirs.tips())) == ([], ["base"])


def test_what_a_test_wrote_is_gone_when_the_run_ends(checkout, home):
    test = "def test_it():\n    open('dump.bin', 'w').write('large')\n"
    assert checkout(FILES | {"tests/test_dump.py": test}).run([EDIT])["status"] == "SUCCESS"
    assert list(home.rglob("dump.bin")) == []
