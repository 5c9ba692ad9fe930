"""Runs on real workers, through a real Temporal server and a bare remote."""

import json
import re
import signal
import threading
from collections import Counter

import anyio
import pytest
from temporalio.client import Client

from tests.cluster import Cluster, until
from tests.model_server import KEY, ModelServer, calls

SIZE = "def size(xs):\n    return xs.__len__()\n"
TEST = """from importlib import import_module


def test_size():
    for n in range({count}):
        assert import_module(f"d{{n:02}}.m").size([1, 2]) == 2
"""
TASK = {"id": "port", "type": "task", "prompt": "Use len().", "where": "$X.__len__()"}
SECRET = "made-up-7Hq2-of-the-worker"


@pytest.fixture
def cluster_of(address, make_repo, tmp_path):
    made = []

    def make(count, files=None, **plan):
        sources = {f"d{n:02}/m.py": SIZE for n in range(count)}
        sources |= {"tests/test_all.py": TEST.format(count=count)}
        sources["plan.yaml"] = json.dumps({"steps": [TASK], **plan})
        made.append(Cluster(address, make_repo(sources | (files or {})), tmp_path))
        return made[0]

    yield make
    for cluster in made:
        cluster.__exit__()


def file_of(request):
    return re.search(r"Matches: ([\w/.]+)", request.text)[1]


def ports(request):
    if not request.tools:
        return json.dumps({"pattern": "$X.__len__()", "to": "len($X)"})
    edit = {"path": file_of(request), "find": "xs.__len__()", "replace": "len(xs)", "done": True}
    return calls(("edit", edit))


class Stalling:
    """Each group reads its file and then edits it. The first edit of d01 waits to be let go."""

    def __init__(self):
        self.reached, self.go = threading.Event(), threading.Event()
        self.asked = Counter()

    def __call__(self, request):
        file, turn = file_of(request), "edit" if request.messages[-1]["role"] == "tool" else "read"
        self.asked[file[:3], turn] += 1
        if turn == "read":
            return calls(("read", {"path": file}))
        if file == "d01/m.py" and not self.reached.is_set():
            self.reached.set()
            self.go.wait(120)
        return ports(request)


def report_of(process):
    process.wait(180)
    assert process.out.read_text(), process.err.read_text()
    return json.loads(process.out.read_text())


def replies_pushed(cluster):
    logs = [f"{ref}:log" for ref in cluster.refs if not ref.endswith(("/main", "/base"))]
    return cluster.git("show", *logs).count(b'"Replied"')


async def histories(address):
    client = await Client.connect(address)
    found = [history async for history in client.list_workflows().map_histories()]
    return b"".join(event.SerializeToString() for history in found for event in history.events)


def test_workers_learn_one_rule_share_a_gate_and_keep_their_secrets(cluster_of, address):
    leak = f"def test_leak():\n    assert not {SECRET[::-1]!r}[::-1]\n"
    tests = {"shards": 2, "known_failures": ["tests/test_leak.py::test_leak"]}
    cluster = cluster_of(20, {"tests/test_leak.py": leak}, tests=tests)

    with ModelServer(ports) as model:
        run = cluster.start("run", "plan.yaml", "--apply", "--json", *cluster.options)
        run.wait_for("no worker is listening")
        for _ in range(2):
            cluster.worker(model.env | {"DEPLOY_TOKEN": SECRET})
        report = report_of(run)

    assert report["status"] == "SUCCESS", report
    assert all("len(xs)" in file.read_text() for file in cluster.root.glob("d*/m.py"))
    assert (len(model.requests), report["usage"]["requests"]) == (4, 4)
    assert "Gate: 2 tests, 1 failed" in run.err.read_text()
    assert cluster.refs == ["refs/heads/main"]
    pushed = cluster.git("cat-file", "--batch-all-objects", "--batch")
    assert b"[masked]" in pushed
    assert SECRET.encode() not in pushed and KEY.encode() not in pushed
    seen = anyio.run(histories, address)
    assert b"shippies-work" in seen and b"len(" not in seen and b"test_size" not in seen


def test_a_killed_worker_costs_only_the_request_that_was_under_way(cluster_of):
    cluster, script = cluster_of(2), Stalling()
    with ModelServer(script) as model:
        doomed = cluster.worker(model.env)
        run = cluster.start("run", "plan.yaml", "--json", *cluster.options)
        run.wait_for("port:d00: changed")
        until(lambda: script.reached.is_set() and replies_pushed(cluster) == 3)

        doomed.kill()
        script.go.set()
        cluster.worker(model.env)
        report = report_of(run)

    assert (report["status"], report["usage"]["requests"]) == ("SUCCESS", 4)
    assert script.asked - Counter(script.asked.keys()) == {("d01", "edit"): 1}
    assert cluster.refs == ["refs/heads/main"]


def test_resume_takes_what_workers_finished_for_a_killed_coordinator(cluster_of):
    cluster, script = cluster_of(2), Stalling()
    with ModelServer(script) as model:
        worker = cluster.worker(model.env)
        run = cluster.start("run", "plan.yaml", *cluster.options).wait_for("port:d00: changed")
        until(lambda: script.reached.is_set() or run.poll() is not None)

        run.kill()
        run.wait()
        resumed = cluster.start("resume", "--json").wait_for("Collecting")
        script.go.set()
        report = report_of(resumed)

    assert (report["status"], report["usage"]["requests"], len(model.requests)) == ("SUCCESS", 4, 4)
    assert worker.err.read_text().count("port:d01") == 1
    assert cluster.refs == ["refs/heads/main"]


def test_ctrl_c_calls_the_jobs_off_and_keeps_the_paid_replies(cluster_of):
    cluster, script = cluster_of(2), Stalling()
    with ModelServer(script) as model:
        cluster.worker(model.env, "--jobs", "1")
        run = cluster.start("run", "plan.yaml", *cluster.options)
        until(lambda: script.reached.is_set() or run.poll() is not None)

        run.send_signal(signal.SIGINT)
        assert run.wait(60) == 130, run.err.read_text()
        assert cluster.refs == ["refs/heads/main"]
        # The worker's one place is free again, though its request was never answered.
        report = report_of(cluster.start("resume", "--json"))
        script.go.set()

    assert (report["status"], script.asked["d01", "read"]) == ("SUCCESS", 1)


def test_the_budget_holds_across_workers(cluster_of):
    cluster = cluster_of(4)
    with ModelServer(ports) as model:
        for _ in range(2):
            cluster.worker(model.env)
        options = ["--json", "--jobs", "4", "--max-tokens", "3000", *cluster.options]
        capped = report_of(cluster.start("run", "plan.yaml", *options))

    usage = capped["usage"]
    assert (capped["status"], usage["requests"]) == ("REVIEW", len(model.requests))
    assert 0 < usage["requests"] < 4 and usage["input_tokens"] + usage["output_tokens"] <= 3000
    assert "of 3,000 tokens" in json.dumps(capped)


def test_a_workers_limit_on_requests_holds_for_all_of_its_jobs_together(cluster_of, home):
    (home / ".config/shippies").mkdir(parents=True)
    (home / ".config/shippies/config.toml").write_text("[limits]\nmodel_calls = 1\n")
    cluster = cluster_of(3)
    with ModelServer(ports, delay=1) as model:
        cluster.worker(model.env)
        report = report_of(cluster.start("run", "plan.yaml", "--json", *cluster.options))

    assert (report["status"], model.most_at_once) == ("SUCCESS", 1)


def test_a_worker_without_a_model_ends_the_run_with_its_reason(cluster_of):
    cluster = cluster_of(1)
    worker = cluster.worker({})

    report = report_of(cluster.start("run", "plan.yaml", "--json", *cluster.options))

    assert report["status"] == "ERROR"
    assert re.search(r"On the worker .*needs a model", json.dumps(report))
    assert cluster.refs == ["refs/heads/main"]
    worker.terminate()
    assert worker.wait(60) == 130, worker.err.read_text()


def test_a_culprit_is_found_on_workers_whose_isolation_is_reported(cluster_of):
    good = {"id": "good", "type": "create", "file": "new.py", "content": "x = 1\n"}
    bad = {"id": "bad", "type": "edit", "file": "d00/m.py", "find": "xs.__len__()", "replace": "0"}
    cluster = cluster_of(1, steps=[good, bad])
    (cluster.root / "untracked.txt").write_text("asked for")
    cluster.worker({"SHIPPIES_ISOLATION": "none"})

    report = report_of(cluster.start("run", "plan.yaml", "--json", "--push-all", *cluster.options))

    assert [step["status"] for step in report["steps"]] == ["done", "failed"]
    assert (report["status"], report["isolation"]) == ("REVIEW", "none")
