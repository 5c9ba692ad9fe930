import anyio
import pytest

from subagents.batching import Batcher, both

pytestmark = pytest.mark.anyio


async def test_calls_with_one_key_share_the_work_and_get_their_own_answers():
    batches = []

    async def double(items):
        batches.append(list(items))
        return [item * 2 for item in items]

    batcher = Batcher(double, at_once=1)
    answers = await both(both(batcher.ask("a", 1), batcher.ask("a", 2)), batcher.ask("b", 3))

    assert answers == ((2, 4), 6)
    assert sorted(batches) == [[1, 2], [3]]


async def test_the_others_go_on_when_the_first_caller_is_cancelled():
    first = anyio.CancelScope()

    async def work(items):
        first.cancel()
        await anyio.lowlevel.checkpoint()
        return items

    async def cancelled():
        with first:
            await batcher.ask("a", 1)

    batcher = Batcher(work, at_once=1)
    assert await both(cancelled(), batcher.ask("a", 2)) == (None, 2)


async def test_a_failure_is_raised_as_itself():
    async def fail():
        raise KeyError

    with pytest.raises(KeyError):
        await both(anyio.sleep_forever(), fail())
