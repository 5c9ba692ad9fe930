"""What a tool is given for one run."""

from dataclasses import dataclass
from pathlib import Path

from bench.evals.records import Terms
from bench.evals.scenario import Scenario

KEY = "the-proxy-holds-the-key"


@dataclass(frozen=True)
class Trial:
    scenario: Scenario
    root: Path
    """The repository."""
    folder: Path
    """For what is kept of the run."""
    terms: Terms
    address: str = ""
    """The proxy's `host:port`."""

    @property
    def url(self) -> str:
        return f"http://{self.address}/v1"
