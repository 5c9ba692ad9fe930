"""Making what the commands showed safe to store, and fit to compare between workspaces."""

import re
from collections.abc import Callable, Collection
from dataclasses import astuple, dataclass, field, replace

from shippies.results import Outcome
from shippies.suite.copies import Namesake
from shippies.suite.part import Part
from shippies.suite.probe.wire import DETAILED_FAILURES
from shippies.suite.transcript import add_outcome
from shippies.tree import Tree

MESSAGE_LIMIT, DETAIL_LIMIT = 300, 8000
COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
VOLATILE = re.compile(r"(?<=0x)[\da-f]{6,}|(?<=/pytest-)\d+|(?<=/popen-gw)\d+|(?<=/tmp)\w{8}\b")


@dataclass
class Scrubber:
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
