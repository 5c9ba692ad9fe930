"""Turning what the commands showed into outcomes that are safe to store and to compare."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import astuple, dataclass, field, replace

from shippies.plan.types import Tests
from shippies.results import Outcome
from shippies.suite.copies import Namesake
from shippies.suite.faults import fault_of
from shippies.suite.part import Fault, Part
from shippies.suite.probe.wire import DETAILED_FAILURES
from shippies.suite.transcript import PASSED, add_outcome
from shippies.tree import Tree

MESSAGE_LIMIT, DETAIL_LIMIT = 300, 8000
COLLECTED = Outcome("collected")
COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
VOLATILE = re.compile(r"(?<=0x)[\da-f]{6,}|(?<=/pytest-)\d+|(?<=/popen-gw)\d+|(?<=/tmp)\w{8}\b")


@dataclass
class Wording:
    """Masks secrets, drops what differs from one workspace to the next, and caps the size."""

    mask: Callable[[str], str]
    places: Collection[str]
    tree: Tree
    true_ids: dict[str, str] = field(default_factory=dict)

    def clean(self, text: str) -> str:
        text = COLOURS.sub("", text)
        for place in sorted(self.places, key=len, reverse=True):
            if place in text:
                pattern = rf"(?<![\w./-]){re.escape(place)}(?:(/)|(?![\w-]))"
                text = re.sub(pattern, lambda found: "" if found[1] else ".", text)
        # A lone surrogate, as from a file name that is not UTF-8, could not be stored.
        return self.mask(text).encode(errors="backslashreplace").decode()

    def ending(self, text: str) -> str:
        text = self.clean(text)
        return text if len(text) <= DETAIL_LIMIT else f"[…]{text[-DETAIL_LIMIT:]}"

    def line(self, text: str) -> str:
        return self.clean(text).strip().partition("\n")[0][:MESSAGE_LIMIT]

    def outcomes(self, raw: dict[str, Outcome]) -> dict[str, Outcome]:
        outcomes: dict[str, Outcome] = {}
        everything = "\n".join(raw)
        ids_are_clean = self.clean(everything) == everything
        details = DETAILED_FAILURES
        for true_id, outcome in raw.items():
            test = true_id if ids_are_clean else self.clean(true_id)
            if test != true_id:
                self.true_ids[test] = true_id
            if outcome.status == "skipped":
                outcome = Outcome("skipped", VOLATILE.sub("…", self.line(outcome.message)))
            elif outcome.status == "failed":
                details -= 1
                detail = self.ending(outcome.detail) if details >= 0 else ""
                files = tuple(path for path in outcome.files if path in self.tree)
                outcome = Outcome("failed", self.line(outcome.message), detail, files)
            add_outcome(outcomes, test, outcome)
        return outcomes

    def part(self, part: Part) -> Part:
        clean, told = self.clean, part.told
        told = replace(
            told,
            outcomes=self.outcomes(told.outcomes),
            listed=set(map(clean, told.listed)),
            deferred=set(map(clean, told.deferred)),
            running={process: clean(test) for process, test in told.running.items()},
            namesakes={Namesake(*map(self.mask, astuple(found))) for found in told.namesakes},
            _unfinished_line=b"",
        )
        return replace(
            part,
            told=told,
            finished=replace(part.finished, output=clean(part.finished.output)),
            reported=part.reported and self.outcomes(part.reported),
            fault=part.fault and replace(part.fault, message=clean(part.fault.message)),
        )


def summarise(
    parts: Sequence[Part], tests: Tests, wording: Wording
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
            unusable = unusable or (wording.line(fault.message) if fault.unusable else "")
        elif not part.told.probed and not part.reported:
            add_outcome(outcomes, part.command.id, PASSED)
    for part, fault in zip(parts, faults, strict=True):
        for test, outcome in _outcomes(part, fault):
            add_outcome(outcomes, test, outcome)
    return wording.outcomes(outcomes), unusable


def _outcomes(part: Part, fault: Fault | None) -> list[tuple[str, Outcome]]:
    found = [*part.told.outcomes.items(), *(part.reported or {}).items()]
    if "collect" in part.settings:
        found += [(test, COLLECTED) for test in part.told.listed]
    if fault:
        stopped = Outcome("failed", fault.message, part.finished.output)
        found += [(test, stopped) for test in part.told.interrupted]
    return found
