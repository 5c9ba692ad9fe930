import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shippies.results import WHOLE
from shippies.suite.shards import balance, recorded_seconds
from shippies.suite.slots import Slots

pytestmark = pytest.mark.anyio

FILES = {f"test_{n}.py": "def test(): pass\n" for n in range(5)}


async def slots_used(slots, reaches_services):
    used, busy = [], set()

    async def run():
        async with slots.take(reaches_services=reaches_services) as slot:
            assert slot not in busy
            busy.add(slot)
            used.append(slot)
            await anyio.wait_all_tasks_blocked()
            busy.remove(slot)

    async with anyio.create_task_group() as tasks:
        for _ in range(6):
            tasks.start_soon(run)
    return set(used)


async def test_runs_that_can_reach_a_service_take_turns_unless_told_otherwise():
    assert await slots_used(Slots(None), reaches_services=True) == {0}
    assert await slots_used(Slots(3), reaches_services=True) == {0, 1, 2}


async def test_the_command_is_told_its_slot(project):
    assert await project({}, 'test "$SHIPPIES_SLOT" = 0').statuses() == {WHOLE: "passed"}


async def test_shards_run_each_test_once_and_record_durations(project):
    sharded = project(FILES, "pytest -v", "expr 1", shards=2, concurrency=2)
    for _ in ("by name", "by duration"):
        results = await sharded.run()

        assert results.having("passed") == {f"{f}::test" for f in FILES} | {f"{WHOLE} 2: expr 1"}
        assert results.output.count("PASSED") == 5 and "5 passed" not in results.output
        assert results.whole and not results.having("failed")
    assert set(recorded_seconds(sharded.store)) == set(FILES)


async def test_a_test_that_no_shard_ran_fails_the_command(project):
    differs = "import os, pytest\n@pytest.mark.parametrize('n', [os.environ['SHIPPIES_SLOT']])\n"
    files = {"test_n.py": differs + "def test(n): pass\n"}

    results = await project(files, shards=2, concurrency=2).run()

    assert "never ran" in results.outcomes[WHOLE].message


async def test_a_failed_setup_fails_the_command(project):
    results = await project(FILES, setup="echo no such package; exit 1").run()

    assert set(results.outcomes) == results.having("failed") == {WHOLE}
    assert "no such package" in results.outcomes[WHOLE].detail


@given(st.dictionaries(st.text(), st.integers(0, 100), min_size=1), st.integers(1, 8))
def test_shards_differ_by_no_more_than_the_longest_file(seconds, count):
    shards = balance(seconds, count)
    loads = [sum(seconds[path] for path in seconds if shards[path] == n) for n in range(count)]

    assert sum(loads) == sum(seconds.values())
    assert max(loads) - min(loads) <= max(seconds.values())


@pytest.mark.parametrize(("planned", "asked"), [(600, 0.1), (0.1, 600)])
async def test_the_shorter_time_limit_holds(project, planned, asked):
    results = await project({}, "sleep 600", timeout=planned).run(timeout=asked)

    assert results.outcomes[WHOLE].message == "timed out after 0.1 s"
