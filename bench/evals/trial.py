"""What a tool is given for one run."""

from pathlib import Path

import msgspec

from bench.evals.records import Terms
from bench.evals.scenario import Scenario

KEY = "the-proxy-holds-the-key"


class Trial(msgspec.Struct, frozen=True):
    scenario: Scenario
    root: Path
    """The repository."""
    folder: Path
    """For what is kept of the run."""
    terms: Terms
    address: str
    """The proxy's `host:port`."""

    @property
    def url(self) -> str:
        return f"http://{self.address}/v1"
