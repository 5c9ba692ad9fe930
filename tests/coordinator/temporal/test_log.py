from collections import Counter

import pytest
from msgspec import to_builtins

from coordinator.temporal import log
from shippies.measure.proof import Benchmark, Proof
from shippies.plan import types
from shippies.suite.commands import commands_of
from shippies.suite.part import Part
from shippies.suite.run import Request, Share
from shippies.suite.transcript import Transcript
from subagents.job import GroupResult, Job

TERMS = log.Terms(types.Tests(network=("db:5432",)), "", ("vault",), False, 30, True)
[COMMAND] = commands_of(["pytest"])
SETTINGS = {"cover": ["a/m.py"], "shard": [0, 2]}
REQUEST = Request("c0ffee", True, None, False, [], ["a/m.py"])
TOLD = Transcript(seconds=Counter({"test_a.py": 0.5}), lines={"a/m.py": {2}})


@pytest.mark.parametrize(
    "entry",
    [
        log.Order(
            TERMS,
            log.Edit(
                Job(
                    "g",
                    types.Optimize(),
                    "c0ffee",
                    (
                        "é.py",
                        "\udce9.py",
                    ),
                ),
                None,
            ),
        ),
        log.Order(TERMS, log.Test(Share(REQUEST, TERMS.tests, [(COMMAND, SETTINGS)]))),
        log.Done(GroupResult("done", proof=Proof(Benchmark("run", given={"a": b"\xff\n"})))),
        log.Done(parts=(Part(COMMAND, SETTINGS, told=TOLD),)),
    ],
)
def test_an_entry_is_one_line_and_reads_back_the_same(entry):
    line = log.encode(entry)

    assert b"\n" not in line
    assert type(log.decode(line)) is type(entry)
    assert to_builtins(log.decode(line)) == to_builtins(entry)
