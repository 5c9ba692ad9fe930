"""Gains here are sleeps taken out, so large that no machine's noise bears on the outcome."""

import json
import re

import pytest

from tests.model_server import ModelServer, calls

SLOW = "import time\n\n\ndef double(xs):\n    time.sleep(0.3)\n    return [x * 2 for x in xs]\n"
TEST = "from {0}.m import double\n\n\ndef test_double():\n    assert double([1]) == [2]\n"
SPEED = "from a.m import double\n\nprint(double(list(range(99)))[:2])\n"
FILES = {"a/m.py": SLOW, "tests/test_a.py": TEST.format("a"), "speed.py": SPEED}
STEP = {"id": "fast", "type": "optimize", "benchmark": "python speed.py", "attempts": 1}
HURRY = "sed -i /sleep/d $SHIPPIES_FILES"
UNUSED = "\n\ndef spare(x):\n    return x + 1\n"
PRUNE = "sed -i '/def spare/,$d' a/m.py"


def test_each_module_is_judged_on_its_own_and_the_merged_result_again(checkout):
    files = {f"{name}/m.py": SLOW for name in "abcd"}
    files |= {f"tests/test_{name}.py": TEST.format(name) for name in "abcd"}
    script = "import runpy, sys\nprint(runpy.run_path(sys.argv[1])['double']([1, 5])[0])\n"
    project = checkout(files | {"speed.py": script})
    agent = f"""{HURRY}; case $SHIPPIES_FILES in
        c/*) sed -i 's/x \\* 2/x + 1/' c/m.py;; d/*) sed -i 's/x \\* 2/x/' d/m.py;; esac"""

    report = project.run([STEP | {"benchmark": "python speed.py $SHIPPIES_FILES", "agent": agent}])

    assert report["status"] == "SUCCESS"
    assert report["steps"][0]["files"] == ["a/m.py", "b/m.py"]
    assert [row["group"] for row in report["speedups"]] == ["a", "b"]
    assert all(1.05 <= row["low"] <= row["ratio"] <= row["high"] for row in report["speedups"])
    why = {row["group"]: row["why"] for row in report["dropped"]}
    assert "double() gives another answer" in why["c"]
    assert "test_double fails" in why["d"]
    assert [row["group"] for row in report["merged_speedups"]] == ["fast"]
    shown, described = project("show").stdout, project("show", "--markdown").stdout
    assert "kept: faster" in shown and "2 of 4 groups" in shown
    assert re.search(r"^\| `a` \| [\d.]+ s \| [\d.]+ s \| [\d.]+× .*kept: faster", described, re.M)


def test_a_small_share_is_measured_on_its_own_calls(checkout):
    files = {
        "a/m.py": SLOW.replace("0.3", "0.01"),
        "speed.py": f"{SPEED}import time; time.sleep(.3)",
    }

    report = checkout(FILES | files).run([STEP | {"agent": HURRY}])

    assert (report["status"], report["speedups"][0]["subject"]) == ("SUCCESS", "calls")


def test_a_cache_is_kept_for_a_human_to_judge(checkout):
    agent = f"{HURRY}; sed -i 's/(xs):/(xs, seen={{}}):/' a/m.py"

    report = checkout(FILES).run([STEP | {"agent": agent}])

    assert (report["status"], report["statuses"]) == ("REVIEW", {"fast": "done"})
    assert [(f["kind"], f["line"]) for f in report["findings"]] == [("new-state", 4)]


def test_the_editor_is_told_the_dead_code(checkout):
    project = checkout(FILES | {"a/m.py": SLOW + UNUSED})

    report = project.run([STEP | {"agent": "grep -A9 ^Dead; exit 1"}])

    assert "- a/m.py:9 spare" in report["steps"][0]["reason"]
    assert "double" not in report["steps"][0]["reason"]


def test_a_step_that_keeps_nothing_has_failed(checkout):
    project = checkout(FILES | {"a/size.py": "SIZE = 9\n"})

    report = project.run([STEP | {"agent": "sed -i s/9/1/ a/size.py"}])

    assert (report["status"], report["statuses"]) == ("REVIEW", {"fast": "failed"})
    assert "may read SIZE as data" in report["steps"][0]["reason"]


def test_a_benchmark_that_fails_on_the_base_is_told(checkout):
    report = checkout(FILES).run([STEP | {"benchmark": "echo broken; exit 4", "agent": HURRY}])

    assert "before any edit, the benchmark exited with 4:\nbroken" in report["steps"][0]["reason"]


def test_dead_code_needs_no_gain(checkout):
    report = checkout(FILES | {"a/m.py": SLOW + UNUSED}).run([STEP | {"agent": PRUNE}])

    assert (report["status"], report["speedups"][0]["why"]) == ("SUCCESS", "dead code")


def test_a_proof_can_be_gated_again_after_a_clean(checkout):
    project = checkout(FILES | {"a/m.py": SLOW + UNUSED})
    note = {"id": "note", "type": "create", "file": "note.txt", "content": "Faster.\n"}
    project.run([STEP | {"agent": f"{PRUNE}; {HURRY}"}, note])
    project("clean")

    report = json.loads(project("review", "--skip", "note", "--json").stdout)

    assert (report["error"], report["findings"]) == ("", [])
    assert report["steps"][0]["status"] == "done"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("b/use.py", "from a import m\n\n\ndef use():\n    return m.spare(1)\n"),
        ("b/use.py", "from a import m\n\n\ndef use(end):\n    return getattr(m, 'spa' + end)\n"),
        ("hooks.cfg", "[hooks]\nstart = a.m:spare\n"),
    ],
)
def test_code_with_a_reference_is_not_dead(checkout, path, text):
    project = checkout(FILES | {"a/m.py": SLOW + UNUSED, path: text})

    report = project.run([STEP | {"paths": ["a"], "agent": PRUNE}])

    assert f"spare is not dead code: see {path}:" in report["steps"][0]["reason"]


def test_removing_a_public_name_of_a_library_is_for_a_human(checkout):
    library = {"a/m.py": SLOW + UNUSED, "pyproject.toml": '[project]\nname = "a"\n'}

    report = checkout(FILES | library).run([STEP | {"agent": f"{PRUNE}; {HURRY}"}])

    assert [finding["kind"] for finding in report["findings"]] == ["untested-change"]


def test_a_bug_fix_needs_a_test_that_failed_before(checkout):
    test = "from a.m import double\n\n\ndef test_none():\n    assert double(None) == []\n"
    agent = f"sed -i 's/in xs/in xs or ()/' a/m.py; printf '{test}' > tests/test_none.py"

    report = checkout(FILES).run([STEP | {"agent": agent}])

    assert (report["status"], report["speedups"][0]["why"]) == ("SUCCESS", "bug fix")


def test_a_test_of_a_new_name_proves_no_bug(checkout):
    test = "from a import m\n\n\ndef test_new():\n    assert m.spare(1) == 2\n"
    agent = f"sed -i 's/x \\* 2/x + 1/' a/m.py; printf '{UNUSED}' >> a/m.py"

    report = checkout(FILES).run([STEP | {"agent": f"{agent}; printf '{test}' > tests/test_b.py"}])

    assert report["statuses"] == {"fast": "failed"}


def test_the_model_writes_a_workload_and_is_shown_only_what_is_hot(checkout, monkeypatch):
    project = checkout(FILES | {"speed.py": None, "b/cold.py": "def _spare(): ...\n_spare\n"})

    def model(request):
        if not request.tools:
            return f"```python\n{SPEED}```"
        return calls(("edit", {"path": "a/m.py", "find": "0.3", "replace": "0", "done": True}))

    with ModelServer(model) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        report = json.loads(project("optimize", "--json").stdout)

    assert (report["status"], report["speedups"][0]["group"]) == ("SUCCESS", "a/m.py")
    workload, edit = server.requests
    assert "exercises double" in workload.text
    assert "a/m.py:4 double()" in edit.text


def test_an_agent_with_no_benchmark_needs_a_model_to_write_one(checkout):
    assert checkout(FILES)("optimize", "--agent", HURRY).returncode == 2
