"""What pairs of timings prove, and when there are enough of them.

The estimate is a trimmed mean of the pairs' log ratios, with Tukey and McLaughlin's interval, so
that a few disturbed runs move neither. The samples are judged only at fixed counts: each look at
them is one more chance to be fooled.
"""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

GAIN = 1.05
"""The least ratio that counts."""
CLEAR_GAIN = 1.15
"""Sampling goes on while the interval leaves room for this, however poor the estimate."""
LOOKS = {4: 7.453, 7: 5.598, 10: 4.773, 14: 3.690, 20: 3.497, 30: 3.222, 45: 3.067, 70: 2.967}
"""Student's t at 99.75%, for what trimming leaves of so many pairs."""


class Ratio(NamedTuple):
    estimate: float
    low: float
    high: float

    def inverse(self) -> "Ratio":
        return Ratio(1 / self.estimate, 1 / self.high, 1 / self.low)

    @property
    def is_gain(self) -> bool:
        return self.low >= GAIN

    @property
    def is_no_gain(self) -> bool:
        return self.estimate < GAIN and self.high < CLEAR_GAIN


def ratio_of(before: Sequence[float], after: Sequence[float]) -> Ratio:
    """For a number of pairs that is in `LOOKS`."""
    logs = sorted(math.log(old / new) for old, new in zip(before, after, strict=True))
    cut = len(logs) // 5
    kept = logs[cut : len(logs) - cut]
    spread = statistics.stdev([kept[0]] * cut + kept + [kept[-1]] * cut)
    margin = LOOKS[len(logs)] * spread * math.sqrt(len(logs)) / len(kept)
    middle = statistics.fmean(kept)
    return Ratio(math.exp(middle), math.exp(middle - margin), math.exp(middle + margin))


def is_faster(own: Ratio, wall: Ratio) -> bool | None:
    """Nothing while it is open. The plain wall clock must at least point the same way."""
    if own.is_gain and wall.estimate > 1:
        return True
    return False if own.is_no_gain else None


def is_no_slower(own: Ratio, wall: Ratio) -> bool | None:
    slower = is_faster(own.inverse(), wall.inverse())
    return None if slower is None else not slower
