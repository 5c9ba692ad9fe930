"""The words that the terminal, the page and a pull request's description share."""

from __future__ import annotations

import re
import sys
from typing import TYPE_CHECKING

from shippies.plural import count

if TYPE_CHECKING:
    from collections.abc import Sequence

    from coordinator.verdict import Verdict
    from shippies.tree import Finding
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


def tested(verdict: Verdict) -> str:
    tests = verdict.tests
    if not tests.per_test:
        outcome = "failed" if tests.failed else "passed"
        return f"Tests: {outcome}, by the exit code alone: the command gave no per-test results"
    if not tests.passed and not tests.failed:
        return "No test was run"
    known = " (known)" if tests.failed and verdict.status == "SUCCESS" else ""
    return f"Tests: {tests.passed} passed, {tests.failed} failed{known}, {tests.skipped} skipped"


def told(findings: Sequence[Finding]) -> list[str]:
    """Each finding once. One that says what the last one said gives only its place or its test."""
    lines, last = [], None
    for text in dict.fromkeys(map(str, findings)):
        subject, _, rest = text.partition(" ")
        lines.append(f"{subject} likewise" if rest == last else text)
        last = rest
    return lines


def spent(usage: Usage) -> str:
    cost = f", ${usage.cost:.4f}" if usage.cost else ""
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    return f"{count(usage.requests, 'request')}, {tokens}{cost}"
