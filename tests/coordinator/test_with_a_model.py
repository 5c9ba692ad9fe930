"""`run`, `plan` and `doctor` through the installed command, against a scripted model."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from shippies.plan.load import parse_plan
from shippies.tree import Tree
from subagents.excerpts import fenced_blocks
from subagents.planner import overreach
from tests.model_server import KEY, ModelServer, calls, error

SIZE = "def size(xs):\n    return xs.__len__()\n"
TEST = "from {0}.m import size\n\n\ndef test_size():\n    assert size([1, 2]) == 2\n"
TASK = "steps:\n  - {id: port, type: task, prompt: Use len()., where: $X.__len__()}\n"
RENAME = "steps:\n  - {type: rename, symbol: a.m.size, to: count}\n"


@pytest.fixture
def repo(make_repo):
    files = {f"{name}/m.py": SIZE for name in "abc"}
    files |= {f"tests/test_{name}.py": TEST.format(name) for name in "abc"}
    files |= {"vault.py": "size = 'combination'\n", "shippies.toml": "private = ['vault.py']"}
    return make_repo(files | {"plan.yaml": TASK})


def coord(repo, *args, env=None):
    env = os.environ | (env or {})
    return subprocess.run(
        ["shippies-coord", *args], cwd=repo, env=env, text=True, capture_output=True
    )


def ports(request):
    path = re.search(r"Matches: ([\w/.]+)", request.text)[1]
    return calls(
        ("edit", {"path": path, "find": "xs.__len__()", "replace": "len(xs)", "done": True})
    )


def test_a_run_that_stops_at_its_cap_resumes_and_pays_once_for_each_group(repo, home):
    with ModelServer(ports) as server:
        capped = coord(repo, "run", "plan.yaml", "--max-tokens", "2500", "--json", env=server.env)
        paid = len(server.requests)
        resumed = coord(repo, "resume", "--max-tokens", "99000", "--json", env=server.env)
    assert (capped.returncode, 0 < paid < 3) == (1, True), capped.stderr
    report = json.loads(resumed.stdout)
    assert (report["status"], report["usage"]["requests"], len(server.requests)) == (
        "SUCCESS",
        3,
        3,
    )
    assert not any(KEY.encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_a_wrong_key_ends_the_run_as_an_error(repo):
    with ModelServer(ports) as server:
        done = coord(repo, "run", "plan.yaml", env=server.env | {"OPENAI_API_KEY": "made-up-wrong"})
    assert done.returncode == 3
    assert "Check $OPENAI_API_KEY" in done.stdout + done.stderr
    assert "made-up-wrong" not in done.stdout + done.stderr


def test_the_planner_explores_and_repairs_its_plan_until_check_accepts_it(repo):
    script = [
        calls(("search", {"query": "size"})),
        RENAME.replace("rename", "renmae"),
        "steps:\n  - {type: command, run: touch made}",
        "steps:\n  - {type: edit, file: vault.py, find: size = 1, replace: x}",
        f"Here it is:\n```yaml\n{RENAME}```",
    ]
    with ModelServer(script) as server:
        done = coord(repo, "plan", "Rename `size` in a.", "-o", "new.yaml", env=server.env)
    assert (done.returncode, (repo / "new.yaml").read_text()) == (0, RENAME), done.stderr
    told = server.requests[-1].text
    assert "Did you mean 'rename'" in told
    assert "does not quote: touch made" in told
    assert "combination" not in told
    assert "edit" not in server.requests[0].tools


def test_a_model_with_no_tools_plans_from_the_overview(repo):
    with ModelServer([error(400, "does not support tools"), RENAME]) as server:
        done = coord(repo, "plan", "Rename `size` in a.", env=server.env)
    assert done.stdout == RENAME
    assert "a/m.py: def size(xs):" in server.requests[1].text


def test_no_file_is_written_or_overwritten_without_a_valid_plan(repo):
    with ModelServer(["steps: []"]) as server:
        taken = coord(repo, "plan", "Tidy.", "-o", "plan.yaml", env=server.env)
        assert (taken.returncode, server.requests) == (2, [])
        invalid = coord(repo, "plan", "Tidy.", "-o", "new.yaml", env=server.env)
    assert (invalid.returncode, (repo / "new.yaml").exists()) == (3, False)


@pytest.mark.parametrize(
    ("text", "is_allowed"),
    [
        ("steps: [{type: command, run: ruff format}]", True),
        ("steps: [{type: command, run: ruff}]", False),
        ("steps: [{type: task, prompt: x, agent: sh}]", False),
        ("steps: [{type: task, prompt: x, check: 'true'}]", False),
        ("format: sh\nsteps: [{type: task, prompt: x}]", False),
        ("tests: 'true'\nsteps: [{type: task, prompt: x}]", False),
        ("tests: {known_failures: [t]}\nsteps: [{type: task, prompt: x}]", False),
        ("steps: [{type: delete, file: tests/test_a.py}]", False),
        ("steps: [{type: create, file: conftest.py, content: x}]", False),
        ("steps: [{type: create, file: tests/test_new.py, content: x}]", True),
    ],
)
def test_what_a_models_plan_may_hold(text, is_allowed):
    tree = Tree.of({"tests/test_a.py": ""})
    assert (not list(overreach(parse_plan(text), "Tidy, then `ruff format`.", tree))) == is_allowed


@pytest.mark.parametrize("path", ["subagents/soul/planner.md", "skills/shippies/SKILL.md"])
def test_the_plans_that_we_show_to_models_are_valid(path):
    [example] = fenced_blocks((Path(__file__).parents[2] / path).read_text())
    assert len(parse_plan(example).steps) == 3


def checks_of(done):
    return {check["name"]: check for check in json.loads(done.stdout)["checks"]}


def test_doctor_says_what_is_missing_and_offers_presets(repo, tmp_path):
    (tmp_path / "codex").touch(0o755)
    done = coord(repo, "doctor", "--json", env={"PATH": f"{os.environ['PATH']}:{tmp_path}"})
    checks = checks_of(done)
    assert (done.returncode, checks["pytest"]["status"]) == (0, "ok")
    assert checks["model"]["status"] == "missing"
    assert "SHIPPIES_MODEL" in checks["model"]["remedy"]
    assert "CODEX_API_KEY" in json.loads(done.stdout)["agents"]["codex"]["grants"]["env"]


def test_doctor_names_a_git_that_is_too_old(tmp_path):
    script = '#!/bin/sh\ncase "$*" in *version) echo git version 2.31.9;; *) false; esac'
    (tmp_path / "git").write_text(script)
    (tmp_path / "git").chmod(0o755)
    done = coord(tmp_path, "doctor", "--json", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert checks_of(done)["git"]["remedy"] == "Install git 2.32 or later."


def test_doctor_works_outside_a_checkout(tmp_path):
    done = coord(tmp_path, "doctor")
    assert (done.returncode, "name one with -C" in done.stdout) == (2, True)


@pytest.mark.parametrize(
    ("answer", "uses_tools"), [(calls(("echo", {"word": "harbour"})), True), ("harbour", False)]
)
def test_doctor_picks_the_protocol_that_later_commands_use(repo, answer, uses_tools):
    with ModelServer([answer, RENAME]) as server:
        assert checks_of(coord(repo, "doctor", "--json", env=server.env))["model"]["status"] == "ok"
        coord(repo, "plan", "Rename it.", env=server.env)
    assert [bool(request.tools) for request in server.requests] == [True, uses_tools]


def test_a_rule_learnt_from_three_groups_does_all_that_it_can_of_the_rest(make_repo):
    names = [f"p{n:02}" for n in range(20)]
    files = {f"{name}/m.py": SIZE for name in names}
    files["p19/m.py"] = "def size(xs):\n    return xs.copy().__len__()\n"
    files["tests/test_all.py"] = "\n".join(
        TEST.format(name).replace("size", f"size_{name}").replace("import", "import size as")
        for name in names
    )
    rule = {"pattern": "xs.__len__()", "to": "len(xs)"}

    def script(request):
        if not request.tools:
            return json.dumps(rule)
        if "p19/m.py" not in request.text:
            return ports(request)
        edit = {"find": "xs.copy().__len__()", "replace": "len(xs)", "done": True}
        return calls(("edit", {"path": "p19/m.py", **edit}))

    repo = make_repo(files | {"plan.yaml": TASK})
    with ModelServer(script) as server:
        done = coord(repo, "run", "plan.yaml", "--json", env=server.env)
    report = json.loads(done.stdout)
    assert (report["status"], len(report["steps"][0]["files"])) == ("SUCCESS", 20)
    assert len(server.requests) == report["usage"]["requests"] == 3 + 1 + 1
    assert rule.items() <= report["rules"]["port"].items()
