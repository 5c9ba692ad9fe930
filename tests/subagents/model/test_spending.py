import subprocess
import sys
import threading
from contextlib import suppress

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shippies.config import Config, Limits, Model
from shippies.errors import Refused
from subagents.job import Usage
from subagents.model import Call, OverBudget, require_model
from subagents.model.budget import Budget, priced
from subagents.model.types import Counts
from tests.model_server import KEY, Says
from tests.subagents.scripted import HELLO, scripted

pytestmark = pytest.mark.anyio


def says(text):
    return [{"role": "user", "content": text}]


async def test_cached_tokens_have_their_own_price():
    usage = {
        "prompt_tokens": 1000,
        "prompt_tokens_details": {"cached_tokens": 600},
        "completion_tokens": 100,
    }
    prices = {"input_price": 0.3, "cached_price": 0.06, "output_price": 0.9}
    async with scripted([Says("Hi", body={"usage": usage})], **prices) as s:
        await s.ask()
    assert s.paid[0].usage == Usage(1, 1000, 100, pytest.approx((120 + 36 + 90) / 1e6))


@given(
    st.integers(1, 40_000),
    st.lists(st.tuples(st.integers(1, 3000), st.floats(0, 1)), max_size=30),
    st.booleans(),
)
def test_calls_made_at_once_never_pass_the_cap(cap, wishes, in_dollars):
    model = Model(input_price=1, output_price=1)

    async def spend(budget, prompt, share):
        with suppress(OverBudget):
            async with budget.reserve(model, prompt, 8192) as allowed:
                await anyio.sleep(0)
                budget.spent += priced(model, Counts(prompt, 0, int(allowed * share)))

    async def run():
        budget = Budget(Limits(max_cost=cap / 1e6) if in_dollars else Limits(cap), Usage())
        async with anyio.create_task_group() as tasks:
            for wish in wishes:
                tasks.start_soon(spend, budget, *wish)
        return budget.spent

    spent = anyio.run(run)
    assert spent.input_tokens + spent.output_tokens <= cap


async def test_a_cap_below_one_reservation_still_serves_every_call_that_fits():
    async with (
        scripted(["Hi"], config={"limits": Limits(max_tokens=1000)}) as s,
        anyio.create_task_group() as tasks,
    ):
        for _ in range(10):
            tasks.start_soon(s.ask)
    assert len(s.paid) == 10
    assert max(request.cap for request in s.requests) < 1000


async def test_reasoning_that_is_only_in_the_total_is_paid_for():
    usage = {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 9000}
    async with scripted([Says("Hi", body={"usage": usage})]) as s:
        assert not (await s.ask()).cut_off
    assert s.paid[0].usage == Usage(1, 20, 8980)


async def test_a_billed_reply_with_no_message_counts_towards_the_cap():
    empty = Says(body={"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 900}})
    async with scripted([empty], config={"limits": Limits(1000)}) as s:
        with pytest.raises(OverBudget, match="910 of 1,000"):
            await s.ask()
    assert len(s.requests) == 1


async def test_a_request_that_timed_out_counts_as_the_most_that_it_could_cost():
    released, config = threading.Event(), {"limits": Limits(1000)}
    async with scripted(lambda _: str(released.wait()), timeout=0.05, config=config) as s:
        with pytest.raises(OverBudget):
            await s.ask()
        released.set()


async def test_what_an_earlier_sitting_spent_counts():
    async with scripted(["Hi"]) as first:
        await first.ask(says("word " * 700))
    async with scripted(["Hi"], replies=first.paid, config={"limits": Limits(1000)}) as s:
        assert (await s.ask(says("word " * 700))).text == "Hi"
        with pytest.raises(OverBudget, match="of 1,000 tokens"):
            await s.ask()
    assert s.requests == []


async def test_a_reply_that_the_budget_cut_short_is_asked_for_again_on_resume():
    async with scripted([Says("Ha", finish="length")], config={"limits": Limits(500)}) as first:
        with pytest.raises(OverBudget):
            await first.ask()
    async with scripted(["Half and half"], replies=first.paid) as s:
        assert (await s.ask()).text == "Half and half"


async def test_resume_replays_each_sample_once_whatever_timings_and_notes_say():
    def request(address, note):
        return [{"role": "user", "content": f"<A at {address}> in 0.{address[-1]}s", "aside": note}]

    async with scripted(["one", "two"]) as first:
        for _ in range(2):
            await first.ask(request("0x7f0000001", "old"))
    async with scripted(["three"], replies=first.paid) as s:
        texts = [(await s.ask(request("0x7f0000002", "new"))).text for _ in range(3)]
    assert texts == ["one", "two", "three"]
    assert s.requests[0].last.endswith("\n\nnew")


async def test_another_attempt_gets_another_sample():
    async with scripted(["one"]) as first:
        await first.ask()
    async with scripted(["two"], replies=first.paid) as s:
        assert (await s.models.ask(Call("group", 2, "fast"), HELLO)).text == "two"


async def test_no_more_calls_go_at_once_than_the_limit():
    async with (
        scripted(["Hi"], delay=0.02, config={"limits": Limits(model_calls=2)}) as s,
        anyio.create_task_group() as tasks,
    ):
        for _ in range(6):
            tasks.start_soon(s.ask)
    assert len(s.paid) == 6
    assert s.server.most_at_once <= 2


async def test_secrets_and_the_key_are_neither_sent_nor_stored():
    async with scripted([f"hunter2 {KEY}"], mask=lambda t: t.replace("hunter2", "*")) as s:
        await s.ask(says(f"hunter2 {KEY}"))
    assert (s.requests[0].last, s.paid[0].reply) == ("* [masked]", '{"text":"* [masked]"}')


@pytest.mark.parametrize(
    ("model", "limits", "reason"),
    [
        (None, Limits(), "none is configured"),
        (Model("m"), Limits(), "has no address"),
        (Model("m", "localhost:11434"), Limits(), "has no valid address"),
        (Model("m", "http://a.invalid", "UNSET_KEY"), Limits(), "UNSET_KEY, which is not set"),
        (Model("m", "http://a.invalid", input_price=1), Limits(max_cost=1), "has no prices"),
    ],
)
def test_settings_that_cannot_work_are_refused(model, limits, reason):
    with pytest.raises(Refused, match=reason):
        require_model(Config({"fast": model} if model else {}, limits))


def test_a_run_that_asks_nothing_does_not_import_openai():
    code = "import sys, subagents.model; sys.exit('openai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
