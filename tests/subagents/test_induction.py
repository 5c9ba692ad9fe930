import json

import pytest

from shippies.config import load_config
from shippies.plan.types import Task
from shippies.store import Store
from shippies.tree import File
from subagents.induction import learn
from subagents.job import Job
from subagents.model import open_models
from tests.model_server import ModelServer, Says

pytestmark = pytest.mark.anyio

BEFORE = "import os\n\nthere = os.path.exists('a')\n"
AFTER = 'import os\nfrom pathlib import Path\nthere = Path("a").exists()\n'
RULE = {
    "pattern": "os.path.exists($P)",
    "to": "Path($P).exists()",
    "imports": ["from pathlib import Path"],
}


@pytest.fixture
def learn_from(make_repo, monkeypatch):
    async def run(edits, *replies):
        root = make_repo({"a/m.py": BEFORE})
        store, script = Store(root), iter(replies)
        base = store.snapshot()
        example = base, store.commit(base, {p: File(text.encode()) for p, text in edits.items()})
        task = Task(id="s", prompt="Use pathlib.", where=("os.path.exists($P)",), paths=("a",))
        with ModelServer(lambda request: Says(next(script))) as server:
            for name, value in server.env.items():
                monkeypatch.setenv(name, value)
            async with open_models(load_config(root), lambda event: None, (), str) as models:
                rule = await learn(Job("s:b", task, base, (), (example,)), store, models)
        return rule, server.requests

    return run


async def test_a_rule_that_reproduces_the_examples_is_learnt(learn_from):
    rule, requests = await learn_from({"a/m.py": AFTER}, f"```json\n{json.dumps(RULE)}\n```")
    assert (rule.to, rule.paths, len(requests)) == (RULE["to"], ("a",), 1)
    assert '+there = Path("a").exists()' in requests[0].last


async def test_a_wrong_rule_is_shown_what_it_missed(learn_from):
    wrong = json.dumps(RULE | {"imports": []})
    rule, requests = await learn_from({"a/m.py": AFTER}, wrong, json.dumps(RULE))
    assert rule.imports == ("from pathlib import Path",)
    assert "+from pathlib import Path" in requests[1].last


async def test_bad_replies_end_with_no_rule(learn_from):
    replies = "Sure!", '{"pattern": "f(", "to": 1}', '{"rule": {"any": 3}, "to": "$X"}'
    rule, requests = await learn_from({"a/m.py": AFTER}, *replies)
    assert (rule, len(requests)) == (None, 3)


async def test_the_model_may_say_that_there_is_no_rule(learn_from):
    rule, requests = await learn_from({"a/m.py": AFTER}, "NONE")
    assert (rule, len(requests)) == (None, 1)


async def test_nothing_is_asked_about_examples_that_add_a_file(learn_from):
    assert await learn_from({"a/m.py": AFTER, "a/new.py": ""}) == (None, [])
