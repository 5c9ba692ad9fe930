"""The words that the terminal, the page and a pull request's description share."""

from __future__ import annotations

import re
import sys
from typing import TYPE_CHECKING

from shippies.plural import count

if TYPE_CHECKING:
    from coordinator.verdict import Counts
    from subagents.job import Usage

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
PURPOSES = {
    "gate": "Gate",
    "base": "Checking the base",
    "blame": "Finding the culprit",
    "together": "Trying rejected attempts together",
}


def harmless(text: str) -> str:
    """Text from a repository or a model never controls a terminal."""
    return CONTROL.sub("", text)


def say(text: str) -> None:
    """Progress and errors, which go to stderr."""
    print(harmless(text), file=sys.stderr, flush=True)


def tested(tests: Counts) -> str:
    if not tests.per_test:
        outcome = "failed" if tests.failed else "passed"
        return f"Tests: {outcome}, by the exit code alone: the command gave no per-test results"
    if not tests.passed and not tests.failed:
        return "No test was run"
    return f"Tests: {tests.passed} passed, {tests.failed} failed, {tests.skipped} skipped"


def spent(usage: Usage) -> str:
    cost = f", ${usage.cost:.4f}" if usage.cost else ""
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    return f"{count(usage.requests, 'request')}, {tokens}{cost}"
