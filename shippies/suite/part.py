"""One start of one command, and all that came of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from shippies.process import Finished
from shippies.results import Outcome
from shippies.suite.commands import Command
from shippies.suite.transcript import Transcript

Settings = Mapping[str, Sequence[str | int]]
"""What the probe is asked to do."""

SLACK_SECONDS = 5
"""What a command may spend outside its runners, and still be worth starting just to list tests."""


@dataclass(frozen=True)
class Fault:
    """Why a command's run cannot be believed as a whole."""

    message: str
    unusable: bool = False
    """It shows nothing about any test: the runner did not start, or found none."""


@dataclass(eq=False)
class Part:
    command: Command
    settings: Settings = field(default_factory=dict)
    places: tuple[str, ...] = ()
    """Folders whose paths differ from one workspace to the next."""
    insistent: bool = False
    """The probe is brought in by more than PYTHONPATH."""
    told: Transcript = field(default_factory=Transcript)
    finished: Finished = field(default_factory=lambda: Finished(None, "", 0))
    reported: dict[str, Outcome] | None = None
    """From JUnit XML. `None` if there was no report."""
    fault: Fault | None = None

    @property
    def narrowed(self) -> bool:
        return self.told.started and ("only" in self.settings or "collect" in self.settings)

    def teach_command(self) -> None:
        command, told = self.command, self.told
        # A run that failed before any test might have gone on to start a runner.
        command.has_run |= told.probed or bool(self.reported) or self.finished.code == 0
        command.probed |= told.probed
        command.writes_report |= bool(self.reported)
        if not self.narrowed:
            tests = [*told.outcomes, *told.listed, *(self.reported or ())]
            command.holds.update(test.partition("::")[0] for test in tests)
        if told.probed and self.finished.code == 0 and not self.reported:
            outside = self.finished.seconds - told.runner_seconds
            command.mostly_probed |= outside <= max(SLACK_SECONDS, told.runner_seconds / 4)
