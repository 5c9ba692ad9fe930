import json

from tests.model_server import ModelServer, calls

FILES = {
    "a/m.py": "def size(xs):\n    return xs.__len__()\n",
    "test_m.py": "from a.m import size\n\n\ndef test_size():\n    assert size([1]) == 1\n",
}


def test_a_run_with_no_model_is_the_plan_the_work_the_tests_and_the_decision(checkout):
    repo = checkout(FILES)
    repo.run([{"id": "note", "type": "create", "file": "NOTE", "content": "x"}], "--apply")

    found = json.loads(repo("show", "--atif").stdout)

    steps = [(step["step_id"], step["source"], step["message"]) for step in found["steps"]]
    assert steps[:2] == [(1, "user", "note: Create NOTE"), (2, "agent", "note: done")]
    assert [step[1:] for step in steps[-3:-1]] == [
        ("system", "tests (gate): 0 of 1 failed"),
        ("agent", "SUCCESS"),
    ]
    assert json.loads(steps[-1][2])["type"] == "Applied"
    assert found["subagent_trajectories"] == []


def test_each_tool_call_is_paired_with_its_own_result(checkout, monkeypatch):
    repo = checkout(FILES)
    edit = {"path": "a/m.py", "find": "xs.__len__()", "replace": "len(xs)"}
    script = [
        calls(("read", "{broken"), ("read", {"path": "gone.py"}), message={"reasoning": "Look."}),
        calls(("edit", edit)),
    ]
    with ModelServer(script) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        report = repo.run([{"type": "task", "prompt": "Use len.", "where": "$X.__len__()"}])

    found = json.loads(repo("show", "--atif").stdout)

    [group] = found["subagent_trajectories"]
    brief, first, second, *_ = group["steps"]
    assert (brief["source"], first["reasoning_content"]) == ("user", "Look.")
    results = {r["source_call_id"]: r["content"] for r in first["observation"]["results"]}
    broken, gone = (results[call["tool_call_id"]] for call in first["tool_calls"])
    assert "not JSON" in broken and "no file gone.py" in gone
    assert second["tool_calls"][0]["arguments"] == edit
    [worked] = found["steps"][1]["observation"]["results"]
    assert worked["subagent_trajectory_ref"] == [{"trajectory_id": group["trajectory_id"]}]
    assert found["final_metrics"]["total_prompt_tokens"] == report["usage"]["input_tokens"] > 0
    assert "total_cost_usd" not in found["final_metrics"]
