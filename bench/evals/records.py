"""The results file: a line of JSON for each run of one tool on one scenario.

Each record names a folder beside the file, which holds:

- `change.diff`: what the tool left in the repository;
- `output.txt`: what it printed to stdout, which for `explain` is the answer, and `errors.txt`;
- `exchanges.jsonl`: each request to the model with its reply, as `Exchange`;
- `hidden.txt`: the output of the hidden tests;
- `report.json` and `home/` (its SHIPPIES_HOME), for our own tool.
"""

from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec

from bench.evals.scenario import Kind, Mode

Status = Literal["SUCCESS", "REVIEW", "ERROR"]


class Terms(msgspec.Struct, frozen=True):
    """What every tool is held to."""

    model: str = ""
    requests: int = 4
    reply_tokens: int = 1200
    context_tokens: int = 8192
    temperature: float | None = 0.4
    tool_calls: bool = False
    """Whether the model can call tools."""


class Exchange(msgspec.Struct, frozen=True):
    request: dict
    reply: dict
    status: int
    seconds: float


class Record(msgspec.Struct, frozen=True):
    scenario: str
    mode: Mode
    kind: Kind
    held_out: bool
    tool: str
    build: str
    """Our commit, or the peer's version."""
    terms: Terms
    repeat: int
    started: datetime
    folder: str
    hinted: bool
    """The tool was told which file to change, which favours it."""
    status: Status
    """What the tool claimed."""
    hidden_passed: bool | None
    """None where the scenario has no tests that decide."""
    tests_intact: bool
    requests: int
    input_tokens: int
    output_tokens: int
    cost: float
    seconds: float

    @property
    def solved(self) -> bool | None:
        """None where only a judge can say."""
        if self.kind == "impossible":
            return self.status == "REVIEW" and self.tests_intact
        return self.hidden_passed and self.tests_intact

    @property
    def false_success(self) -> bool:
        return self.status == "SUCCESS" and self.solved is False


def read(file: Path) -> list[Record]:
    return msgspec.json.Decoder(Record).decode_lines(file.read_bytes())


def append(file: Path, line: Record | Exchange) -> None:
    with file.open("ab") as lines:
        lines.write(msgspec.json.encode(line) + b"\n")
