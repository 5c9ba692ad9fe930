"""Real benchmarks, observed and replayed in the sandbox."""

import pytest

from shippies.config import Config
from shippies.guards.diff import Diff
from shippies.measure import observe
from shippies.measure.proof import Benchmark
from shippies.measure.replay import Replay
from shippies.measure.timing import Timer
from shippies.plan import types
from shippies.store import Store
from shippies.tree import File
from shippies.workspace import Workspaces

pytestmark = pytest.mark.anyio

MODULE = """\
import os
import random
import time


def unique(xs):
    return [x for n, x in enumerate(xs) if x not in xs[:n]]


def total(*parts, start=0.0):
    return sum(parts, start)


def evens(limit):
    yield from (n for n in range(limit) if n % 2 == 0)


def top(xs):
    return sorted(xs)[-1]


def stamp():
    return time.time_ns()


def coin():
    return random.random() < 0.5


def wipe(path):
    if os.path.exists(path):
        os.remove(path)


class Bag:
    def __init__(self, items):
        self._items = list(items)

    def has(self, item):
        return item in self._items
"""
SCRIPT = """\
from yard.m import *
print(open("yard/data.txt").read(), unique(list(range(300)))[:2], total(0.1, 0.2, 0.3))
print(list(evens(9)), top([2, 3, 1]), Bag([1, 2]).has(2))
[top([n]) for n in range(999)]
stamp(), coin(), open("junk", "w").close(), wipe("junk")
"""
BENCHMARK = Benchmark("PYTHONPATH=. python speed.py")


@pytest.fixture
def timer(make_repo):
    store = Store(make_repo({"yard/m.py": MODULE, "yard/data.txt": "x", "speed.py": SCRIPT}))
    return Timer(Workspaces(store, Config()), types.Tests())


async def compared(timer, *pairs):
    store, text = timer.workspaces.store, MODULE
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    base, edits = store.snapshot(), {"yard/m.py": File(text.encode())}
    recording = await observe.record(timer, BENCHMARK, base, ["yard/m.py"])
    commits, diff = (base, store.commit(base, edits)), Diff.of(store.tree(base), edits)
    return await Replay.of(timer, commits, recording, diff).compare(vary=True)


async def test_a_profile_counts_calls_and_sees_data(timer):
    base = timer.workspaces.store.snapshot()
    profile = await observe.profile(timer, BENCHMARK, base, ["yard/m.py"])

    assert {(s.name, s.line, s.calls) for s in profile.spots} >= {
        ("unique", 6, 1),
        ("top", 18, 1000),
    }
    assert profile.read == {"yard/data.txt"}


async def test_the_same_answers_agree_despite_time_chance_rounding_and_layout(timer):
    comparison = await compared(
        timer,
        ("[x for n, x in enumerate(xs) if x not in xs[:n]]", "list(dict.fromkeys(xs))"),
        ("sum(parts, start)", "sum(reversed(parts), start)"),
        ("yield from (n for n in range(limit) if n % 2 == 0)", "return iter(range(0, limit, 2))"),
        ("self._items = list(items)", "self._set = set(items)"),
        ("in self._items", "in self._set"),
    )

    assert comparison.difference == ""
    assert comparison.agreed > 30
    assert {call.name for call in comparison.timed} >= {"unique", "total", "evens", "top"}
    assert 1000 <= sum(call.weight for call in comparison.timed if call.name == "top") <= 1125


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("[x for n, x in enumerate(xs) if x not in xs[:n]]", "list(xs)", "unique() gives"),
        ("return sorted(xs)[-1]", "xs.sort(); return xs[-1]", "leaving its arguments as"),
        ("n % 2 == 0", "n % 2 == 0 and n < 7", "Now: iterator(0, 2, 4, 6)"),
        ("item in self._items", "item == 2", "Bag.has() gives"),
        ("return sum(", "open('cache', 'w'); return sum(", "an effect outside"),
    ],
)
async def test_another_answer_is_found(timer, old, new, said):
    assert said in (await compared(timer, (old, new))).difference
