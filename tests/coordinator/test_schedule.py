import json

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coordinator.changes import Changes
from coordinator.journal.events import Options, Started
from coordinator.mechanical import Input, Mechanic
from coordinator.project import Project
from coordinator.schedule.dag import Dag, Node
from coordinator.schedule.grouping import handed_out
from coordinator.schedule.order import waits
from coordinator.schedule.scheduler import Scheduler
from shippies.errors import Rejected
from shippies.plan.load import parse_plan
from shippies.plan.types import Task
from shippies.tree import File, Tree
from subagents.job import GroupResult

FILES = {f"{folder}/m.py": "one(1)\n" for folder in ("a", "a/deep", "b", "c")}
NAMES = st.sampled_from(["one", "two", "three"])
PATHS = st.lists(
    st.sampled_from([".", "a", "a/deep", "b", "c/m.py", "*/m.py"]), min_size=1, max_size=2
)
FILE = st.sampled_from([*FILES, "b/n.py", "d/m.py"])


def step(kind, **keys):
    return st.fixed_dictionaries({"type": st.just(kind), **keys})


STEPS = st.lists(
    step("edit", file=FILE, find=NAMES, replace=NAMES)
    | step("create", file=FILE, content=NAMES.map("{}(2)\n".format))
    | step("delete", file=FILE)
    | step(
        "rewrite",
        pattern=NAMES.map("{}($X)".format),
        to=NAMES.map("{}($X + 1)".format),
        paths=PATHS,
    )
    | step(
        "task",
        prompt=NAMES,
        select=st.lists(NAMES.map("{}($X)".format), max_size=1),
        paths=PATHS,
        split=st.sampled_from(["directory", "directory", "file", "none"]),
    ),
    min_size=3,
    max_size=7,
)


def plan_of(steps):
    return parse_plan(json.dumps({"steps": steps}))


def scripted_edit(task, tree, files):
    """Its result shows the order of the steps that touched a file."""
    return {
        path: File(tree.read(path) + f"{task.prompt}({len(tree.read(path))})\n".encode())
        for path in files
    }


async def scheduled(project, plan, worker, jobs=8):
    run = project.journal.create(plan, project.store.snapshot())
    changes = Changes(project.store, run.state.base)
    run.emit(Started(Options(jobs), "none", waits(plan.steps, changes.base_tree)))
    await Scheduler(project, run, changes, worker, gate=None).work()
    done = [part for part in run.state.current_parts if part.status == "done"]
    return changes.base_tree.after(changes.together(done))


async def in_order(project, plan):
    tree = project.store.tree(project.store.snapshot())
    for each in plan.steps:
        try:
            if isinstance(each, Task):
                edits = scripted_edit(each, tree, handed_out(each, tree, tree.paths, ()))
            else:
                edits = (await Mechanic(project, plan).change(each, Input(tree, str))).edits
        except Rejected:
            continue
        tree = tree.after(edits)
    return tree


def test_eight_jobs_give_the_tree_that_the_steps_give_in_order(make_repo):
    project = Project(make_repo(FILES))
    store = project.store

    @settings(max_examples=40)
    @given(STEPS, st.randoms(use_true_random=True))
    def holds(steps, random):
        async def worker(job):
            await anyio.sleep(random.random() / 50)
            edits = scripted_edit(job.step, store.tree(job.commit), job.files)
            return GroupResult("done", store.commit(job.commit, edits))

        plan = plan_of(steps)
        got, wanted = (
            anyio.run(scheduled, project, plan, worker),
            anyio.run(in_order, project, plan),
        )
        assert got.files(got.paths) == wanted.files(wanted.paths)

    holds()


@pytest.mark.anyio
async def test_a_directory_goes_on_to_the_next_task_while_another_is_still_in_the_first(make_repo):
    project, passed_by = Project(make_repo(FILES)), anyio.Event()

    async def worker(job):
        if job.group == "first:b":
            await passed_by.wait()
        if job.group == "second:c":
            passed_by.set()
        edits = scripted_edit(job.step, project.store.tree(job.commit), job.files)
        return GroupResult("done", project.store.commit(job.commit, edits))

    plan = plan_of([{"id": name, "type": "task", "prompt": name} for name in ("first", "second")])
    with anyio.fail_after(60):
        tree = await scheduled(project, plan, worker)

    assert tree.read("b/m.py") == b"one(1)\nfirst(7)\nsecond(16)\n"


@pytest.mark.anyio
async def test_the_longest_path_goes_first():
    dag, visited = Dag(), []
    short, heavy, head, tail = (Node("group", name) for name in ("short", "heavy", "head", "tail"))
    dag.add(short, weight=1)
    dag.add(heavy, weight=3)
    dag.add(head, weight=2)
    dag.add(tail, [head], weight=2)

    async def visit(node):
        visited.append(node)

    await dag.work(visit, jobs=1)

    assert visited == [head, heavy, tail, short]


def test_a_step_waits_only_for_those_that_can_touch_its_files():
    plan = plan_of(
        [
            {"id": "a", "type": "task", "prompt": "p", "paths": ["a"]},
            {"id": "b", "type": "task", "prompt": "p", "paths": ["b"]},
            {"id": "deep", "type": "delete", "file": "a/deep/m.py"},
            {"id": "c", "type": "delete", "file": "c/m.py"},
            {"id": "all", "type": "command", "run": "true"},
        ]
    )
    assert waits(plan.steps, Tree.of(FILES)) == {
        "a": (),
        "b": (),
        "deep": ("a",),
        "c": (),
        "all": ("a", "b", "deep", "c"),
    }
