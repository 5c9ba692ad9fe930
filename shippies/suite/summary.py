"""One outcome for each test and each command, from all the parts of a run."""

from collections.abc import Sequence

from shippies.plan.types import Tests
from shippies.results import Outcome
from shippies.suite.faults import fault_of
from shippies.suite.part import Fault, Part
from shippies.suite.scrubber import Scrubber
from shippies.suite.transcript import PASSED, add_outcome

COLLECTED = Outcome("collected")


def summarise(
    parts: Sequence[Part], tests: Tests, scrubber: Scrubber
) -> tuple[dict[str, Outcome], str]:
    """The outcomes, and why the suite is unusable if it is."""
    outcomes: dict[str, Outcome] = {}
    unusable = ""
    faults = [fault_of(part, parts, tests) for part in parts]
    for part, fault in zip(parts, faults, strict=True):
        if fault:
            add_outcome(
                outcomes, part.command.id, Outcome("failed", fault.message, part.finished.output)
            )
            unusable = unusable or (scrubber.line(fault.message) if fault.unusable else "")
        elif not part.told.probed and not part.reported:
            add_outcome(outcomes, part.command.id, PASSED)
    for part, fault in zip(parts, faults, strict=True):
        for test, outcome in _outcomes(part, fault):
            add_outcome(outcomes, test, outcome)
    return scrubber.outcomes(outcomes), unusable


def _outcomes(part: Part, fault: Fault | None) -> list[tuple[str, Outcome]]:
    found = [*part.told.outcomes.items(), *(part.reported or {}).items()]
    if "collect" in part.settings:
        found += [(test, COLLECTED) for test in part.told.listed]
    if fault:
        stopped = Outcome("failed", fault.message, part.finished.output)
        found += [(test, stopped) for test in part.told.interrupted]
    return found
