"""What is kept of an optimization's evidence."""

from typing import Literal

from msgspec import Struct

Subject = Literal["benchmark", "calls"]
"""`calls`: the changed modules' own calls, recorded from the benchmark."""
Ground = Literal["faster", "dead code", "bug fix"]


class Benchmark(Struct, frozen=True, omit_defaults=True):
    command: str
    env: dict[str, str] = {}
    given: dict[str, bytes] = {}
    """Files that the command finds in the folder `$SHIPPIES_PROBE`, outside the workspace."""
    shared: bool = False
    """It does the same work for every group."""
    offline: bool = False
    """It may not reach even the services that the tests may."""


class Measurement(Struct, frozen=True):
    subject: Subject
    before: tuple[float, ...]
    after: tuple[float, ...]
    """Seconds, pair by pair."""
    ratio: float
    """Before over after: 2 is twice as fast."""
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.ratio:.2f}× ({self.low:.2f}–{self.high:.2f})"


class Growth(Struct, frozen=True):
    """The time of one function as a power of its input's size."""

    function: str
    before: float
    after: float


class Proof(Struct, frozen=True, omit_defaults=True):
    benchmark: Benchmark
    ground: Ground | None = None
    """Why the change is kept, if it is."""
    measurement: Measurement | None = None
    growth: Growth | None = None
    compared: int = 0
    """On how many inputs the old and the new code agreed."""
    pruned: str = ""
    """The group's parent less the code that was shown to be dead, which no test could run."""
