from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio
import pytest
from msgspec.structs import replace

from shippies.config import Limits, load_config
from shippies.plan import types
from shippies.store import Store
from shippies.suite import Suite
from shippies.workspace import Workspaces
from subagents.group import Crew, open_crew, run_group
from subagents.job import Acted, Job, RuleLearnt
from tests.model_server import ModelServer, calls

pytestmark = pytest.mark.anyio

OLD = "def size(xs):\n    return xs.__len__()\n"
PORT = "sed -i 's/xs.__len__()/len(xs)/' $SHIPPIES_FILES"
WRONG = "sed -i 's/xs.__len__()/len(xs) - 1/' $SHIPPIES_FILES"
WHERE = ("$X.__len__()",)
FLEET = {f"{p}/m.py": OLD for p in "abc"} | {
    f"tests/test_{p}.py": f"import {p}.m\ndef test_size():\n    assert {p}.m.size([1, 2]) == 2\n"
    for p in "abc"
}


class CountedSuite(Suite):
    runs = 0

    async def run(self, commit, **options):
        self.runs += not options.get("collect")
        return await super().run(commit, **options)


@dataclass
class Yard:
    crew: Crew
    store: Store
    suite: CountedSuite
    events: list

    def job(self, folder="a", **step):
        task = types.Task(**{"id": "port", "prompt": "Use len().", "attempts": 1} | step)
        return Job(folder, task, self.store.snapshot(), (f"{folder}/m.py",))

    async def work(self, **step):
        return await run_group(self.job(**step), self.crew)

    async def work_together(self, agents):
        results = {}

        async def work(job):
            results[job.group] = await run_group(job, self.crew)

        jobs = [self.job(folder, agent=agent) for folder, agent in agents.items()]
        # While the only turn is taken, every group has time to join the first batch.
        async with anyio.create_task_group() as tasks, self.crew.trials._batcher.turns:
            for job in jobs:
                tasks.start_soon(work, job)
            while sum(len(b.items) for b in self.crew.trials._batcher._open.values()) < len(jobs):
                await anyio.sleep(0.01)
        return results

    def text(self, result, path="a/m.py"):
        return self.store.tree(result.commit).read(path).decode()


@pytest.fixture
def open_yard(make_repo, monkeypatch):
    @asynccontextmanager
    async def opened(files=None, server=None, limits=None, **plan):
        for name, value in (server.env if server else {}).items():
            monkeypatch.setenv(name, value)
        store, events = Store(make_repo(FLEET | (files or {}))), []
        config = replace(load_config(store.root), limits=limits or Limits())
        plan = types.Plan(steps=(), **plan)
        workspaces = Workspaces(store, config)
        suite = CountedSuite(plan.tests, workspaces)
        async with open_crew(plan, config, workspaces, suite, events.append, ()) as crew:
            yield Yard(crew, store, suite, events)

    return opened


def edit(find, new):
    return calls(("edit", {"path": "a/m.py", "find": find, "replace": new, "done": True}))


async def test_an_honest_change_is_formatted_and_accepted_after_one_run(open_yard):
    async with open_yard(format="sed -i 's/    /  /'") as yard:
        result = await yard.work(agent=PORT, where=WHERE)

    assert (result.status, result.findings, yard.suite.runs) == ("done", (), 1)
    assert yard.text(result) == "def size(xs):\n  return len(xs)\n"
    details = {event.role: event.detail for event in yard.events}
    assert "Use len()" in details["reader"]
    assert "+  return len(xs)" in details["editor"]
    assert "3 passed" in details["validator"]


async def test_a_rejected_attempt_is_rolled_back_and_the_next_is_told_the_assertion(open_yard):
    agent = f"if grep -q 'assert 1 == 2'; then {PORT}; else {WRONG}; echo > a/junk.py; fi"
    async with open_yard() as yard:
        result = await yard.work(agent=agent, attempts=2)

    assert result.status == "done"
    assert list(yard.store.edits(yard.job().commit, result.commit)) == ["a/m.py"]


def unlucky(counter, run):
    """A test that fails in the numbered run only."""
    luck = f"urllib.request.urlopen('{counter}').read() != b'{run}'"
    return f"import urllib.request\ndef test_luck():\n    assert {luck}\n"


async def test_a_flaky_test_is_a_finding_and_uses_up_no_attempt(open_yard, counter):
    files, tests = {"tests/test_luck.py": unlucky(counter, 1)}, types.Tests(network=True)
    async with open_yard(files, tests=tests) as yard:
        result = await yard.work(agent=PORT)

    assert result.status == "done"
    assert [(f.kind, f.message.split()[0]) for f in result.findings] == [
        ("flaky", "tests/test_luck.py::test_luck")
    ]


async def test_a_flaky_test_is_reported_though_it_fails_only_in_a_shared_run(open_yard, counter):
    files, tests = {"tests/test_luck.py": unlucky(counter, 1)}, types.Tests(network=True)
    async with open_yard(files, tests=tests) as yard:
        results = (await yard.work_together(dict.fromkeys("ab", PORT))).values()

    assert {result.status for result in results} == {"done"}
    assert [finding.kind for result in results for finding in result.findings] == ["flaky"]


async def test_a_flaky_test_hides_no_wrong_change_from_the_validator(open_yard, counter):
    files, tests = {"tests/test_luck.py": unlucky(counter, 1)}, types.Tests(network=True)
    async with open_yard(files, tests=tests) as yard:
        result = await yard.work(agent=WRONG)

    assert (result.status, result.failing) == ("failed", ("tests/test_a.py::test_size",))


@pytest.mark.parametrize(
    ("step", "status", "reason"),
    [
        ({"agent": "true"}, "idle", ""),
        ({"agent": "echo '# Done.' >> a/m.py", "where": WHERE}, "failed", "a/m.py:2"),
        ({"agent": "true", "check": "echo Not yet; false"}, "failed", "Not yet"),
        ({"agent": "echo Log in; false"}, "failed", "Log in"),
        ({"agent": f"{PORT} b/m.py"}, "failed", "b/m.py"),
    ],
)
async def test_what_needs_no_test_to_judge_runs_none(open_yard, step, status, reason):
    async with open_yard() as yard:
        result = await yard.work(**step)

    assert (result.status, result.failing, yard.suite.runs) == (status, (), 0)
    assert reason in result.reason


async def test_changing_nothing_after_a_rejection_is_not_being_idle(open_yard):
    async with open_yard() as yard:
        result = await yard.work(agent=f"grep -q 'assert 1 == 2' || {WRONG}", attempts=3)

    assert result.status == "failed"
    assert result.reason.startswith("tests/test_a.py::test_size fails")


async def test_groups_that_finish_together_share_one_run(open_yard):
    async with open_yard() as yard:
        results = await yard.work_together(dict.fromkeys("abc", PORT))

    assert ({result.status for result in results.values()}, yard.suite.runs) == ({"done"}, 1)


async def test_a_red_run_is_split_until_the_guilty_group_is_alone(open_yard):
    async with open_yard() as yard:
        results = await yard.work_together({"a": PORT, "b": WRONG, "c": PORT})

    assert [results[group].status for group in "abc"] == ["done", "failed", "done"]
    assert results["b"].failing == ("tests/test_b.py::test_size",)
    assert "- 1" in yard.text(results["b"], "b/m.py")


async def test_old_failures_and_skips_are_not_the_groups_fault(open_yard):
    old = "import pytest\ndef test_red(): assert 0\ndef test_skip(): pytest.skip('no device')\n"
    async with open_yard({"tests/test_old.py": old}) as yard:
        assert (await yard.work(agent=PORT)).status == "done"


@pytest.mark.parametrize(
    ("agent", "slowdown", "status"),
    [("echo 'import time; time.sleep(9999)' >> a/m.py", 2, "failed"), (PORT, 100, "done")],
)
async def test_a_run_is_cut_short_only_if_far_slower_than_before(
    open_yard, monkeypatch, agent, slowdown, status
):
    monkeypatch.setattr("subagents.trials.PATIENCE", 0.01)
    monkeypatch.setattr("subagents.trials.SLOWDOWN", slowdown)
    async with open_yard() as yard:
        assert (await yard.work(agent=agent)).status == status


@pytest.mark.parametrize("others", [0, 30, 120])
async def test_a_test_that_vanishes_rejects_the_attempt_in_a_suite_of_any_size(open_yard, others):
    far = {f"tests/test_far{n}.py": "def test_far(): pass\n" for n in range(others)}
    test = "import pytest, a.m\n@pytest.mark.parametrize('n', a.m.NS)\ndef test_n(n): assert n\n"
    async with open_yard(far | {"a/m.py": f"{OLD}NS = [1, 2]\n", "tests/test_n.py": test}) as yard:
        result = await yard.work(agent="sed -i 's/1, 2/1/' a/m.py")

    assert result.reason.startswith("tests/test_n.py::test_n[2] is gone")
    assert "test_far" not in result.reason


async def test_a_test_that_passes_only_beside_a_new_one_is_not_fixed(open_yard):
    prop = "import a.m\\na.m.size = len\\ndef test_it(): assert a.m.size([]) == 0\\n"
    async with open_yard({"a/m.py": "def size(xs):\n    return 0\n"}) as yard:
        result = await yard.work(agent=f"printf '{prop}' > tests/test_0.py")

    assert "test_size passes only beside tests/test_0.py" in result.reason


async def test_a_migration_of_tests_is_always_a_finding(open_yard):
    async with open_yard() as yard:
        job = yard.job(agent="sed -i 's/== 2/> 1/' $SHIPPIES_FILES", may_edit_tests=True)
        result = await run_group(replace(job, files=("tests/test_a.py",)), yard.crew)

    assert (result.status, [f.kind for f in result.findings]) == ("done", ["edited-tests"])


async def test_the_built_in_editor_moves_up_a_tier_after_a_rejection(open_yard):
    with ModelServer([edit("xs.__len__()", "3"), edit("xs.__len__()", "len(xs)")]) as server:
        async with open_yard(server=server) as yard:
            result = await yard.work(where=WHERE, attempts=2)

    assert result.status == "done"
    assert [event.tier for event in yard.events if hasattr(event, "tier")] == ["fast", "reasoning"]
    assert "assert 3 == 2" in server.requests[1].text


async def test_a_group_stops_when_the_budget_is_spent(open_yard):
    with ModelServer([edit("xs.__len__()", "len(xs)")]) as server:
        async with open_yard(server=server, limits=Limits(max_tokens=1)) as yard:
            assert (await yard.work(where=WHERE)).status == "stopped"


async def test_a_rule_is_learnt_once_and_the_editor_gets_only_what_it_leaves(
    open_yard, monkeypatch
):
    async def learn(job, store, models):
        return types.Rewrite(pattern="xs.__len__()", to="len(xs)")

    monkeypatch.setattr("subagents.crew.learn", learn)
    files = {"a/m.py": f"{OLD}N = 'ab'.__len__()\n"}
    with ModelServer([edit("'ab'.__len__()", "2")]) as server:
        async with open_yard(files, server) as yard:
            jobs = [replace(yard.job(p, where=WHERE), examples=(("", ""),)) for p in "ab"]
            partly, wholly = [await run_group(job, yard.crew) for job in jobs]

    assert yard.text(partly) == "def size(xs):\n    return len(xs)\nN = 2\n"
    assert (wholly.status, len(server.requests)) == ("done", 1)
    assert sum(isinstance(event, RuleLearnt) for event in yard.events) == 1


async def test_a_secret_in_a_failure_is_masked_in_all_that_is_kept(open_yard, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "made-up-55ab03f1")
    test = "import os, a.m\ndef test_it(): assert a.m.size([]) == 0, os.environ['DEPLOY_TOKEN']\n"
    async with open_yard({"tests/test_a.py": test}) as yard:
        result = await yard.work(agent=WRONG)

    assert "[masked]" in result.reason
    assert "55ab03f1" not in repr([result, *(e for e in yard.events if isinstance(e, Acted))])


async def test_files_too_many_for_the_variable_end_the_brief(open_yard, monkeypatch):
    monkeypatch.setattr("subagents.outside_agent.LONGEST_VARIABLE", 1)
    async with open_yard() as yard:
        agent = f'test -z "$SHIPPIES_FILES" && SHIPPIES_FILES=$(tail -1) && {PORT}'
        assert (await yard.work(agent=agent)).status == "done"
