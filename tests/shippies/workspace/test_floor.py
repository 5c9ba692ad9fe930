import anyio
import pytest

from shippies.workspace.floor import Floor

pytestmark = pytest.mark.anyio


async def test_timings_wait_for_work_take_turns_and_go_before_new_work():
    floor, log, release = Floor(), [], anyio.Event()

    async def work(name):
        async with floor.shared():
            await release.wait()
            log.append(name)

    async def timing(name):
        async with floor.alone(), floor.shared():
            log.append(f"{name} starts")
            tasks.start_soon(work, "later")
            await anyio.wait_all_tasks_blocked()
            log.append(f"{name} ends")

    async with anyio.create_task_group() as tasks:
        for task, name in ((work, "first"), (timing, "a"), (timing, "b"), (work, "second")):
            tasks.start_soon(task, name)
        await anyio.wait_all_tasks_blocked()
        release.set()

    assert log == ["first", "second", "a starts", "a ends", "b starts", "b ends", "later", "later"]


async def test_a_cancelled_timing_gives_the_floor_back():
    floor = Floor()
    with anyio.CancelScope() as scope:
        async with floor.alone():
            scope.cancel()
            await anyio.sleep_forever()

    with anyio.fail_after(5):
        async with floor.shared():
            assert scope.cancelled_caught
