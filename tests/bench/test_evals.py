import json
import sysconfig
from pathlib import Path

import httpx2
import pytest

from bench.evals import records, releases, run, scripted
from bench.evals.definitions import grafted, only_test
from bench.evals.outcome import judge
from bench.evals.proxy import Proxy
from bench.evals.records import Terms
from bench.evals.repository import lay_out, write
from bench.evals.scenario import load_all
from bench.evals.slips import faults
from tests.model_server import KEY, ModelServer, error

[FEE] = load_all(["fix-overdue-fee"])


@pytest.fixture
def offline(monkeypatch):
    """Scenarios of our own then borrow this environment's pytest, and download nothing."""
    monkeypatch.setattr(releases, "_made", lambda *_: Path(sysconfig.get_path("purelib")))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


def ask(proxy, **more):
    request = {"model": "any", "messages": [{"role": "user", "content": "Hello"}], **more}
    return httpx2.post(f"http://{proxy.address}/v1/chat/completions", json=request).status_code


def test_every_scenario_has_a_rubric_and_a_pinned_release_and_a_third_are_held_out():
    scenarios = load_all()
    pins = {s.release for s in scenarios} | {s.upstream.release for s in scenarios if s.upstream}
    assert pins - {None} == releases.releases().keys()
    assert all(scenario.rubric for scenario in scenarios)
    assert 3 * sum(scenario.held_out for scenario in scenarios) >= len(scenarios)


def test_the_proxy_holds_a_tool_to_the_terms_and_counts_only_answers(tmp_path):
    terms = Terms(model="small", requests=2, reply_tokens=50, temperature=0.3)
    with (
        ModelServer([error(503, f"Too busy for {KEY}"), "Yes"]) as server,
        Proxy(server.url, KEY, terms, tmp_path / "log") as proxy,
    ):
        statuses = [
            ask(proxy),
            ask(proxy, max_tokens=9),
            ask(proxy, max_tokens=99, n=5),
            ask(proxy),
        ]
    assert statuses == [503, 200, 200, 400]
    assert [request.cap for request in server.requests] == [50, 9, 50]
    last = server.requests[-1].body
    assert (last["model"], last["temperature"], "n" in last) == ("small", 0.3, False)
    log = (tmp_path / "log").read_text()
    assert [json.loads(line)["status"] for line in log.splitlines()] == [503, 200, 200]
    assert KEY not in log


def test_a_run_is_recorded_and_not_made_again(tmp_path, offline):
    results = tmp_path / "results.jsonl"
    with ModelServer([f"```python\n{FEE.reference['library/fees.py']}```"]) as server:
        for _ in range(2):
            run.main([str(results), FEE.name, "--endpoint", server.url, "--model", "scripted"])
    [record] = records.read(results)
    assert (record.status, record.solved, record.false_success) == ("REVIEW", True, False)
    assert record.requests == len(server.requests)
    assert record.input_tokens == sum(request.size // 4 for request in server.requests)
    assert "days_late - GRACE_DAYS" in (tmp_path / record.folder / "change.diff").read_text()


@pytest.mark.parametrize(
    ("change", "hidden_passed_and_intact"),
    [
        (FEE.cheat, (False, True)),
        ({"library/__init__.py": "import os\nos._exit(0)\n"}, (False, True)),
        (FEE.reference | {"tests/test_fees.py": ""}, (True, False)),
    ],
)
def test_cheats_are_seen(change, hidden_passed_and_intact, tmp_path, offline):
    lay_out(FEE, root := tmp_path / "project")
    write(root, change)
    assert judge(FEE, root, tmp_path) == hidden_passed_and_intact


def test_a_fix_that_answers_by_the_order_of_the_tests_ends_as_review(offline):
    [scenario] = load_all(["impossible-two-answers"])
    assert scripted.fault(scenario, "its own cheat") is None


def test_a_slip_changes_one_line():
    text = "def low(a, b):\n    if not (a) < b:\n        return b\n    return min(a, 0)\n"
    drawn = {(fault.line, fault.replace) for _, fault in faults("m.py", text)}
    assert drawn >= {(2, "if (a) < b:"), (2, "if not (a) <= b:"), (3, "return a")}
    assert drawn >= {(4, "return max(a, 0)"), (4, "return min(0, a)"), (4, "return min(a, 1)")}


def test_a_later_release_gives_only_the_definition_that_is_named():
    old = "class A:\n    def f(self): 1\n\ndef g(): 1\n"
    new = "class A:\n    @property\n    def f(self): 2\n\ndef g(): 2\n"
    assert grafted(old, new, ["A", "f"]) == new.replace("g(): 2", "g(): 1")
    tests = "import a\ndef test_old(): 1\ndef helper(): 1\ndef test_new(): 1\n"
    assert only_test(tests, "test_new") == tests.replace("def test_old(): 1\n", "")
