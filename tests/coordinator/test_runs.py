"""A run's life: interrupted, resumed, reused, and applied to a branch."""

import json
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.coordinator.conftest import COMMAND

SIZE = "def size(xs):\n    return xs.__len__()\n"
FILES = {
    "a/m.py": SIZE,
    "b/m.py": SIZE,
    "conf.txt": "top = 1\n\n\n\n\nbottom = 1\n",
    "tests/test_m.py": "import a.m, b.m\n\n\ndef test_size():\n"
    "    assert a.m.size([1]) == b.m.size([1])\n",
}
PORT = "sed -i 's/xs.__len__()/len(xs)/' $SHIPPIES_FILES"
EDIT = {"id": "top", "type": "edit", "file": "conf.txt", "find": "top = 1", "replace": "top = 2"}


def task(agent, **keys):
    return {"type": "task", "prompt": "Use len.", "where": "$X.__len__()", "agent": agent, **keys}


def calls(counter):
    return int(urlopen(counter).read()) - 1


def sleepers(mark):
    return (
        subprocess.run(["pgrep", "-cfx", f"sleep {mark}"], capture_output=True).stdout.strip()
        != b"0"
    )


@pytest.mark.parametrize(
    "ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name
)
def test_an_ended_run_leaves_no_child_and_resumes_without_redoing_work(checkout, counter, ending):
    repo, mark = checkout(FILES), f"90.{ending:02}1"
    first = task(f"curl -s {counter}; {PORT}", id="first", paths=["a"])
    second = task(
        f"[ $(curl -s {counter}) = 2 ] && sleep {mark}; {PORT}", paths=["b"], needs=["first"]
    )
    child = subprocess.Popen([COMMAND, "run", repo.plan([first, second])], cwd=repo.root)
    while not sleepers(mark):
        assert child.poll() is None
        time.sleep(0.05)
    assert "under way" in repo("resume").stderr

    child.send_signal(ending)

    assert child.wait() == (-ending if ending == signal.SIGKILL else 130)
    assert json.loads(repo("runs", "--json").stdout)[0]["status"] == "INTERRUPTED"
    assert not sleepers(mark)
    assert repo("resume").returncode == 0
    assert calls(counter) == 3


def test_a_sample_is_resumed_and_a_second_run_reuses_accepted_changes(checkout, counter):
    repo, steps = checkout(FILES), [task(f"curl -s {counter}; {PORT}", paths=["a", "b"])]

    sample = repo.run(steps, "--sample", "1")
    assert [group["status"] for group in sample["groups"]] == ["done", "stopped"]
    assert repo("resume").returncode == 0
    (repo.root / "b/m.py").write_text(f"# Sizes.\n{SIZE}")
    assert repo.run(steps)["status"] == "SUCCESS"
    assert repo.run(steps, "--fresh")["status"] == "SUCCESS"

    assert calls(counter) == 2 + 1 + 2


def test_a_change_that_was_sent_back_is_not_reused(checkout, counter):
    repo, steps = checkout(FILES), [task(f"curl -s {counter}; {PORT}", id="port", paths=["a"])]
    repo.run(steps)
    assert repo("review", "--send-back", "port:a", "--comment", "Not so.").returncode == 0

    repo.run(steps)

    assert calls(counter) == 3


def test_a_branch_has_a_commit_a_step_and_none_of_the_users_own_work(checkout):
    repo = checkout(FILES | {".gitattributes": "*.txt text eol=crlf\n"})
    repo.sh("rm conf.txt; git checkout -q .; sed -i 's/bottom = 1/bottom = 7/' conf.txt")
    repo.sh("echo 'x.__len__()' > a/mine.py")
    rewrite = {"id": "len", "type": "rewrite", "pattern": "$X.__len__()", "to": "len($X)"}
    repo.run([EDIT, rewrite], name="tidy")
    before = repo.sh("git status --porcelain")

    done = repo("apply", "--branch", "tidy")

    assert done.returncode == 0
    assert "Running the tests again, without your uncommitted a/mine.py and 1 more" in done.stderr
    assert repo.sh("git log --format=%s main..tidy").splitlines() == [
        "tidy: Rewrite $X.__len__() to len($X)",
        "tidy: Edit conf.txt",
    ]
    assert repo.sh("git diff --name-only main tidy").split() == ["a/m.py", "b/m.py", "conf.txt"]
    assert repo.sh("git show tidy:conf.txt | tr '\\r' R") == "top = 2\n\n\n\n\nbottom = 1"
    assert repo.sh("git status --porcelain") == before
    assert "exists already" in repo("apply", "--branch", "tidy").stderr


def test_the_step_that_needs_a_model_is_named(checkout):
    repo = checkout(FILES)

    done = repo("run", repo.plan([EDIT, {"id": "port", "type": "task", "prompt": "Port it."}]))

    assert done.returncode == 2
    assert done.stderr.startswith("The step port has no agent, so it needs a model")


def test_a_branch_that_is_red_without_the_users_work_is_refused(checkout):
    repo = checkout(FILES)
    (repo.root / "mine.py").write_text("N = 1\n")
    repo.run(
        [{"type": "edit", "file": "a/m.py", "find": "def size", "replace": "import mine\ndef size"}]
    )

    done = repo("apply", "--branch", "tidy")

    assert (done.returncode, repo.sh("git branch --list tidy")) == (2, "")
    assert "No module named 'mine'" in done.stderr


def test_check_shows_the_diff_and_the_groups_and_leaves_no_run(checkout):
    repo = checkout(FILES)
    command = {"type": "command", "run": "cp conf.txt copy.txt"}

    done = repo("check", repo.plan([EDIT, command, task("false", id="port")]))

    assert done.returncode == 0
    assert done.stdout.count("+top = 2") == 2
    assert "hands out 2 files in 2 groups: a, b" in done.stdout
    assert repo("runs").stdout == "No runs yet.\n"
    assert repo("check", repo.plan([EDIT, EDIT | {"id": "again"}])).returncode == 1


def test_a_commands_output_cannot_control_the_terminal(checkout):
    repo = checkout(FILES)
    done = repo("run", repo.plan([{"type": "command", "run": r"printf '\033[2Jgone'; false"}]))
    assert "gone" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr


def test_the_demo_holds_back_one_directory_and_keeps_a_json_log(checkout, tmp_path, home):
    done = checkout({})("demo", str(tmp_path / "shop"))

    assert done.returncode == 0
    assert (
        "services/mail: tests/test_receipt.py::test_an_order_of_samples_is_free fails"
        in done.stdout
    )
    [log] = Path(home).rglob("log.jsonl")
    assert json.loads(log.read_text().splitlines()[-1])["verdict"]["status"] == "REVIEW"


def checked(repo, steps):
    return json.loads(repo("check", repo.plan(steps), "--json").stdout)


def test_an_optional_step_may_find_nothing_but_not_too_much(checkout):
    steps = [
        EDIT | {"id": "no-match", "find": "middle = 1"},
        {"type": "delete", "file": "gone.txt"},
        {"type": "create", "file": "a/m.py", "content": SIZE},
        {"type": "create", "file": "a/m.py", "content": ""},
        EDIT | {"find": "= 1"},
    ]

    preview = checked(checkout(FILES), [step | {"optional": True} for step in steps])

    assert [step["status"] for step in preview["steps"]] == ["done"] * 3 + ["failed"] * 2


def test_check_does_not_fail_a_step_that_builds_on_a_task(checkout):
    repo = checkout(FILES)
    later = EDIT | {"file": "a/m.py", "find": "len(xs)"}

    done = repo("check", repo.plan([task(PORT), later]))

    assert done.returncode == 0
    assert "unknown: it waits for a task" in done.stdout


def test_a_misspelt_path_is_a_finding(checkout):
    repo = checkout(FILES | {"billing/m.py": SIZE})
    rewrite = {"type": "rewrite", "pattern": "$X.__len__()", "to": "len($X)"}

    [finding] = repo.run([rewrite | {"paths": ["a", "biling"]}])["findings"]

    assert "'biling' in its `paths` holds no file. Did you mean 'billing'?" in finding["message"]


def test_no_file_is_created_in_another_repository(checkout):
    repo = checkout(FILES)
    repo.sh("git init -q vendor; touch vendor/x.py")

    [step] = checked(repo, [{"type": "create", "file": "vendor/x.py", "content": ""}])["steps"]

    assert "is in a submodule" in step["reason"]


def test_a_file_whose_name_is_not_utf_8_is_changed_like_any_other(checkout):
    repo = checkout(FILES | {"a/caf\udce9.py": SIZE})

    report = repo.run([task(PORT, paths=["a"], split="none")])

    assert report["steps"][0]["files"] == ["a/caf\udce9.py", "a/m.py"]
    assert r"caf\udce9.py" in repo("show").stdout


def test_the_diff_of_a_binary_file_can_be_applied(checkout):
    repo = checkout(FILES)
    repo.run([{"type": "command", "run": r"printf '\0\1' > x.bin"}])

    repo.sh(f"cd ..; {COMMAND} diff -C repo | git -C repo apply")

    assert repo.read("x.bin") == "\0\1"
    assert json.loads(repo("--json", "runs").stdout)[0]["status"] == "SUCCESS"


def test_a_branch_lacks_an_untracked_file_that_a_step_moved(checkout):
    repo = checkout(FILES | {"a/__init__.py": "", "tests/test_m.py": "def test_m():\n    pass\n"})
    repo.sh("echo 'from a.m import size' > a/mine.py; echo private > notes.txt")
    move = {"type": "move", "module": "a", "to": "c"}
    repo.run([move, {"type": "command", "run": "mv notes.txt b/"}])

    assert repo("apply", "--branch", "moved", "--accept-review").returncode == 0

    assert repo.sh("git ls-tree -r --name-only moved b c") == "b/m.py\nc/__init__.py\nc/m.py"


def test_a_branch_is_made_through_a_filter_that_is_a_script_of_the_project(checkout):
    repo = checkout(FILES | {".gitattributes": "conf.txt filter=up\n", "up.sh": "tr a-z A-Z\n"})
    repo.sh("git config filter.up.clean 'sh up.sh'; git add --renormalize .; git commit -qm up")
    repo.run([EDIT])

    assert repo("apply", "--branch", "up").returncode == 0

    assert repo.sh("git show up:conf.txt").startswith("TOP = 2")


def test_a_new_run_reuses_the_changes_of_one_that_reached_no_verdict(checkout, counter):
    repo = checkout(FILES)
    steps = [task(f"curl -s {counter}; {PORT}", paths=["a"])]
    repo.run(steps)
    [file] = Path.home().glob(".local/state/shippies/*/journal.sqlite")
    with closing(sqlite3.connect(file, isolation_level=None)) as journal:
        journal.execute("DELETE FROM events WHERE type = 'Judged'")

    assert repo.run(steps)["status"] == "SUCCESS"
    assert calls(counter) == 1


def test_a_task_on_tests_says_what_it_lacks(checkout):
    [step] = checked(checkout(FILES), [task(PORT, paths=["tests"])])["steps"]
    assert "may_edit_tests" in step["reason"]


@pytest.mark.parametrize("command", ["run", "check"])
def test_a_misspelt_skill_is_refused_before_any_work(checkout, command):
    repo = checkout(FILES)
    done = repo(command, repo.plan([task(PORT, skills=["migrate-apy"])]))
    assert done.returncode == 2
    assert (
        "plan.yaml:1: there is no skill 'migrate-apy'. Did you mean 'migrate-api'?" in done.stderr
    )


def test_groups_may_add_the_same_file_but_not_two_of_one_name(checkout):
    agent = f"{PORT}; echo ${{SHIPPIES_FILES/*m.py/same}} > a/NOTES.md"
    report = checkout(FILES | {"a/mm.py": SIZE, "a/z.py": SIZE}).run(
        [task(agent, paths=["a"], split="file")]
    )
    assert [group["status"] for group in report["groups"]] == ["done", "done", "blocked"]
    assert "a/NOTES.md" in report["groups"][2]["reason"]


def test_no_secret_is_left_beside_the_stored_runs(checkout, home):
    secret = "made-up-7c41d9e2"
    test = "def test_it():\n    assert not open('.env').read()\n"
    files = {".gitignore": ".env\n", ".env": f"API_KEY={secret}", "tests/test_env.py": test}
    checkout(FILES | files).run([EDIT])
    assert [f for f in home.rglob("*") if f.is_file() and secret.encode() in f.read_bytes()] == []


def test_the_diff_that_check_shows_is_one_that_git_applies(checkout):
    repo = checkout({"a/old.py": "A = 1\n" * 9, "b/é x.txt": "gone\n"})
    steps = [
        {"type": "move", "module": "a.old", "to": "b.é"},
        {"type": "create", "file": "a/new b.txt", "content": "new\n"},
        {"type": "delete", "file": "b/é x.txt"},
    ]
    diff = json.loads(repo("check", repo.plan(steps), "--json").stdout)["diff"]

    subprocess.run(["git", "apply"], input=diff, text=True, cwd=repo.root, check=True)

    assert (repo.read("b/é.py"), repo.read("a/new b.txt")) == ("A = 1\n" * 9, "new\n")
    assert not (repo.root / "a/old.py").exists() and not (repo.root / "b/é x.txt").exists()
