import anyio
from hypothesis import given
from hypothesis import strategies as st

from coordinator.temporal.purse import Purse, tokens
from shippies.config import Limits
from subagents.job import Usage


@given(st.integers(1, 5000), st.integers(1, 20), st.lists(st.integers(0, 900), max_size=12))
def test_jobs_never_pass_the_cap_and_stop_only_when_it_is_used_up(cap, shares, needs):
    paid = [Usage()] * len(needs)
    purse = Purse(Limits(max_tokens=cap), lambda: sum(paid, Usage()), shares)

    async def job(number, need):
        asked = 1
        while asked:
            async with purse.slice(asked, paid[number]) as allowance:
                await anyio.sleep(0)
                paid[number] = Usage(input_tokens=min(need, allowance.max_tokens))
                await anyio.sleep(0)
            asked = purse.more(asked) if tokens(paid[number]) < need else 0

    async def run():
        async with anyio.create_task_group() as tasks:
            for number, need in enumerate(needs):
                tasks.start_soon(job, number, need)

    anyio.run(run)

    assert tokens(sum(paid, Usage())) == min(cap, sum(needs))
