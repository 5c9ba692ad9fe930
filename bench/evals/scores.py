"""A judge's scores: their file, their summary, and their agreement with labels."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, TypeVar

import msgspec

from bench.evals.records import Record
from bench.evals.summary import sides
from shippies.errors import Refused

MET = 0.5
OUTCOMES = {True: "solved", False: "not solved", None: "no test decides"}


class Label(msgspec.Struct, frozen=True):
    folder: str
    """The run's, as its record names it."""
    criterion: str
    score: Annotated[float, msgspec.Meta(ge=0, le=1)] | None

    @property
    def subject(self) -> tuple[str, str]:
        return self.folder, self.criterion


class Score(Label, frozen=True):
    reasons: str
    """Or with no score, the reply that could not be read."""
    judge: str


Line = TypeVar("Line", bound=Label)


def read(file: Path, kind: type[Line]) -> list[Line]:
    try:
        lines = file.read_text(encoding="utf-8-sig").encode()
        return msgspec.json.Decoder(kind).decode_lines(lines)
    except (OSError, UnicodeError, msgspec.DecodeError) as error:
        fields = ", ".join(kind.__struct_fields__)
        raise Refused(f"{file}: {error}. Each line is a JSON object of {fields}.") from None


def by(judge: str, file: Path) -> list[Score]:
    """That model's latest word on each criterion of each run."""
    return list({s.subject: s for s in read(file, Score) if s.judge == judge}.values())


def table(runs: Sequence[Record], scores: Sequence[Score]) -> str:
    """Apart by what the tests said, so that no score makes up for a failure."""
    lines = ["| tool | build | by the tests | runs | mean score | unscored |", "|---" * 6 + "|"]
    for side in sides(runs):
        for solved, outcome in OUTCOMES.items():
            if folders := {run.folder for run in side if run.solved is solved}:
                asked = [score.score for score in scores if score.folder in folders]
                given = [score for score in asked if score is not None]
                lines.append(
                    f"| {side[0].tool} | {side[0].build} | {outcome} | {len(folders)} "
                    f"| {f'{fmean(given):.2f}' if given else ''} "
                    f"| {len(asked) - len(given)} of {len(asked)} |"
                )
    return "\n".join(lines)


def agreement(scores: Sequence[Score], labels: Sequence[Label]) -> str:
    judged = {score.subject: score.score for score in scores}
    pairs = [(judged.get(label.subject), label.score) for label in labels]
    pairs = [pair for pair in pairs if None not in pair]
    matched = f"{len(pairs)} of {len(labels)} labels have a score to compare with."
    if not pairs:
        return matched
    met = [(ours >= MET, theirs >= MET) for ours, theirs in pairs]
    alike = fmean(ours == theirs for ours, theirs in met)
    our_rate, their_rate = map(fmean, zip(*met, strict=True))
    chance = our_rate * their_rate + (1 - our_rate) * (1 - their_rate)
    kappa = f"{(alike - chance) / (1 - chance):.2f}" if chance < 1 else "undefined"
    return (
        f"{matched} The mean gap is {fmean(abs(ours - theirs) for ours, theirs in pairs):.2f}. "
        f"On whether a criterion is met, they agree in {alike:.0%}; Cohen's kappa is {kappa}."
    )
