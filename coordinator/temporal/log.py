"""A job's log: the coordinator's order, then a worker's events, then the result."""

import json

import msgspec
from msgspec import Struct

from coordinator.encoding import to_json
from shippies.plan.types import Rewrite, Tests
from shippies.suite.part import Part
from shippies.suite.run import Share
from subagents.induction import rule_group
from subagents.job import CrewEvent, GroupResult, Job, Replied


class Terms(Struct, frozen=True):
    """What holds for all of a run's jobs. Models and their keys are each worker's own."""

    tests: Tests
    format: str
    private: tuple[str, ...]
    review: bool
    turns: int
    sandbox: bool


class Allowance(Struct, frozen=True):
    max_tokens: int | None = None
    max_cost: float | None = None


class Edit(Struct, frozen=True, tag=True):
    job: Job
    rule: Rewrite | None


class Learn(Struct, frozen=True, tag=True):
    """A job of its own, or each worker would pay for the step's rule."""

    job: Job


class Test(Struct, frozen=True, tag=True):
    share: Share


class Order(Struct, frozen=True, tag=True):
    terms: Terms
    work: Edit | Learn | Test
    replies: tuple[Replied, ...] = ()
    """What the run has paid for this work so far."""
    allowance: Allowance = Allowance()
    """For those replies and the new ones together."""

    @property
    def name(self) -> str:
        if isinstance(self.work, Test):
            return "tests"
        job = self.work.job
        return rule_group(job.step.id) if isinstance(self.work, Learn) else job.group

    @property
    def commits(self) -> list[str]:
        if isinstance(self.work, Test):
            return [self.work.share.request.commit]
        job = self.work.job
        return [job.commit, *(commit for pair in job.examples for commit in pair)]


class Done(Struct, frozen=True, tag=True):
    result: GroupResult = GroupResult("idle")
    rule: Rewrite | None = None
    parts: tuple[Part, ...] = ()
    isolation: str = ""

    @property
    def commits(self) -> list[str]:
        proof = self.result.proof
        return list(filter(None, [self.result.commit, proof.pruned if proof else ""]))


Entry = Order | CrewEvent | Done


def encode(value: object) -> bytes:
    return to_json(value).encode()


def decode(line: bytes) -> Entry:
    # The hook is for the Counter of a test run's durations.
    entry: Entry = msgspec.convert(json.loads(line), Entry, dec_hook=lambda kind, v: kind(v))
    return entry
