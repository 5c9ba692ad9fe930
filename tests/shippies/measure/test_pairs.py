import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shippies.errors import Rejected
from shippies.measure.clock import Clock, Ran, Thread
from shippies.measure.output import difference
from shippies.measure.pairs import LOOKS, Ratio, is_faster, is_no_slower, ratio_of
from shippies.measure.timing import alternate
from shippies.process import Finished

pytestmark = pytest.mark.anyio


def program(seconds, chance, output="", order=None):
    """Runs vary by 6%, and one in ten is disturbed."""

    async def run(limit):
        taken = seconds * chance.lognormvariate(0, 0.06) * (2 if chance.random() < 0.1 else 1)
        order is None or order.append(seconds)
        return Ran(taken, taken, output)

    return run


async def share_answered_yes(ratio, question):
    chance = random.Random(0)
    trials = (alternate(program(ratio, chance), program(1, chance), question) for _ in range(300))
    return sum([bool((await trial)[0]) for trial in trials]) / 300


async def test_noise_is_not_taken_for_a_gain():
    assert await share_answered_yes(1, is_faster) == 0
    assert await share_answered_yes(1.03, is_faster) <= 0.01


async def test_a_fifth_is_found_through_the_noise():
    assert await share_answered_yes(1.2, is_faster) >= 0.97


async def test_a_loss_is_told_from_no_change():
    assert await share_answered_yes(1, is_no_slower) >= 0.97
    assert await share_answered_yes(1 / 1.2, is_no_slower) <= 0.01


async def test_an_obvious_gain_takes_four_alternating_pairs():
    chance, order = random.Random(1), []
    old, new = program(100, chance, order=order), program(1, chance, order=order)

    assert (await alternate(old, new, is_faster))[0]
    assert order == [100, 1, 1, 100] * 2


async def test_another_output_is_rejected_however_fast():
    chance = random.Random(0)
    with pytest.raises(Rejected, match="prints '2' in place of '1'"):
        await alternate(program(9, chance, "1\n"), program(1, chance, "2\n"), is_faster)


def test_the_wall_clock_must_agree():
    assert is_faster(Ratio(2, 1.9, 2.1), Ratio(0.9, 0.5, 1.6)) is None


@given(st.sampled_from(list(LOOKS)), st.randoms())
def test_swapping_the_sides_inverts_the_interval(pairs, chance):
    before, after = ([chance.uniform(0.1, 10) for _ in range(pairs)] for _ in range(2))
    ratio = ratio_of(before, after)

    assert ratio.low <= ratio.estimate <= ratio.high
    assert all(map(math.isclose, ratio.inverse(), ratio_of(after, before)))


@pytest.mark.parametrize(
    ("clock", "wall", "cpu", "expected"),
    [
        pytest.param(Clock({"1": Thread(1, 2, True)}, 0, 3), 3, 1, 1, id="waiting is left out"),
        pytest.param(Clock({"1": Thread(0, 0, False)}, 2, 2), 2, 0, 2, id="sleep counts"),
        pytest.param(Clock({"1": Thread(0, 0, False)}, 0, 0), 2, 2, 2, id="unseen children count"),
        pytest.param(Clock({n: Thread(1, 0, True) for n in "12"}, 0, 1), 1, 2, 1, id="parallel"),
        pytest.param(Clock({n: Thread(0.5, 9, True) for n in "12"}, 2, 3), 3, 1, 3, id="a crowd"),
        pytest.param(Clock({"1": Thread(2, 0, True)}, 0, 2), 2, 0, 2, id="a forged CPU time"),
        pytest.param(Clock(), 3, 1, 3, id="no /proc"),
    ],
)
def test_own_time(clock, wall, cpu, expected):
    printed = f"out\n\nshippies-times\n0m0,000s 0m0.000s\n0m{cpu}.000s 0m0.000s\n"

    assert clock.read(Finished(0, printed, wall)) == Ran(expected, wall, "out\n")


@pytest.mark.parametrize(
    ("before", "after", "is_same"),
    [
        (["7\ntook 0.3s\n"] * 2, "7\ntook 0.01s\n", True),
        (["7\nelapsed: 0.3\n"] * 2, "7\nelapsed: 0.0\n", True),
        (["sum 7 at 0.31\n", "sum 7 at 0.29\n"], "sum 7 at 1e-05\n", True),
        (["sum 7 at 0.31\n", "sum 7 at 0.29\n"], "sum 8 at 0.1\n", False),
        (["{a, b}\n", "{b, a}\n"], "{b, a}\n", True),
        (["{a, b}\n", "{b, a}\n"], "{a, c}\n", False),
        (["a\nb\n", "b\na\n"], "a\n", False),
        (["x\nok\n", "y\nz\nok\n"], "ok\n", True),
        (["1\n"] * 2, "1\n2\n", False),
        (["1\n"] * 2, "", False),
        (["mean 0.25\n"] * 2, "mean 0.26\n", False),
        (["m.py:3: Warning\n"] * 2, "m.py:2: Warning\n", True),
    ],
)
def test_only_stable_output_must_stay(before, after, is_same):
    assert (difference(before, [after]) is None) == is_same
