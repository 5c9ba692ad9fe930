import pytest

from coordinator.temporal.remote import Remote, locate, require_unfiltered
from coordinator.temporal.service import queues
from shippies.errors import Refused, Unavailable
from shippies.store import Store

STEPS = [{"type": "create", "file": "new.py", "content": "x = 1\n"}]
FILES = {"tests/test_it.py": "def test_it():\n    pass\n"}
NOBODY = "127.0.0.1:1"


@pytest.fixture
def repo(checkout):
    repo = checkout(FILES | {".gitattributes": "vault/** filter=crypt\n"})
    repo.sh("git init -q --bare ../remote.git")
    return repo


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo mine > notes.txt", "are untracked: notes.txt"),
        ("mkdir vault; echo a > vault/a; git add vault", "bypass their git filter: vault/a"),
    ],
)
def test_what_git_would_not_push_is_not_pushed_unasked(repo, script, said):
    repo.sh(script)

    done = repo("run", repo.plan(STEPS), "--temporal", NOBODY, "--remote", "../remote.git")

    assert (done.returncode, said in done.stderr, "--push-all" in done.stderr) == (2, True, True)
    assert repo.sh("git -C ../remote.git count-objects").startswith("0 objects")


def test_a_file_that_does_not_exist_yet_is_known_to_be_filtered(repo):
    with pytest.raises(Refused, match="vault/new"):
        require_unfiltered(Store(repo.root), ["new.py", "vault/new"])


@pytest.mark.parametrize("options", [["--temporal", NOBODY], ["--remote", "../remote.git"]])
def test_the_two_options_go_together(repo, options):
    done = repo("run", repo.plan(STEPS), *options)

    assert (done.returncode, "go together" in done.stderr) == (2, True)


def test_a_remote_is_a_url_a_folder_or_a_name(repo, monkeypatch):
    repo.sh("git remote add hub ../remote.git")
    monkeypatch.chdir(repo.root / "tests")
    folder = str(repo.root.parent / "remote.git")

    assert locate(repo.root, "hub") == locate(repo.root, "../../remote.git") == folder
    assert locate(repo.root, "git@example.invalid:a/b.git") == "git@example.invalid:a/b.git"
    with pytest.raises(Refused, match="no URL, no folder and no remote"):
        locate(repo.root, "origin")


@pytest.mark.parametrize("login", ["me:made-up", "made-up"])
def test_a_login_in_the_url_is_refused_and_not_repeated(repo, login):
    with pytest.raises(Refused, match="holds a login") as refusal:
        locate(repo.root, f"https://{login}@example.invalid/a.git")

    assert "made-up" not in str(refusal.value)


def test_spellings_of_one_remote_share_their_workers():
    spellings = ["git@h.invalid:a/b.git", "https://h.invalid/a/b/", "ssh://git@h.invalid/a/b.git"]

    assert len({queues(url) for url in spellings}) == 1
    assert queues("https://h.invalid/a/c") != queues("https://h.invalid/a/b")


def test_a_worker_that_was_replaced_or_called_off_cannot_write(repo):
    store = Store(repo.root)
    remote = Remote(store, str(repo.root.parent / "remote.git"), "run")
    order = remote.write("job", "", [b"order"], [store.snapshot()])
    latest = remote.write("job", order, [b"order", b"from the new worker"], [])

    with pytest.raises(Unavailable):
        remote.write("job", order, [b"order", b"from the old worker"], [])
    remote.delete({"job"})
    with pytest.raises(Unavailable):
        remote.write("job", latest, [b"order", b"from the new worker", b"late"], [])
    assert remote.tips() == {}


def test_a_dropped_connection_is_tried_again_a_few_times(repo, monkeypatch):
    tries, ssh = repo.root.parent / "tries", repo.root.parent / "ssh"
    ssh.write_text(f'#!/bin/sh\necho >> {tries}; [ $(wc -l < {tries}) = 3 ] && eval "$2"\n')
    ssh.chmod(0o755)
    monkeypatch.setenv("GIT_SSH", str(ssh))
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    monkeypatch.setattr("coordinator.temporal.remote.PAUSES", (0, 0))
    store = Store(repo.root)
    remote = Remote(store, f"host.invalid:{repo.root.parent}/remote.git", "run")

    remote.push("base", store.snapshot())
    with pytest.raises(Unavailable, match="cannot be used"):
        remote.tips()

    assert "refs/shippies/run/base" in repo.sh("git -C ../remote.git for-each-ref")
    assert len(tries.read_text()) == 6


def test_a_local_run_loads_nothing_of_temporal(repo, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")

    done = repo("run", repo.plan(STEPS))

    assert (done.returncode, "coordinator.run" in done.stderr) == (0, True)
    assert "temporalio" not in done.stderr and "coordinator.temporal" not in done.stderr
