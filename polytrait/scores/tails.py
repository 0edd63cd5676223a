"""How high strangers score by chance."""

from dataclasses import dataclass

import numpy as np

from polytrait.arrays import Array

_SHARE = 0.1
# A prior counts for as much as this many pairs of people.
_PRIOR_PAIRS = 30
# Measured tails fall off a little more slowly far out than where they can be counted.
_MARGIN = 1.1


@dataclass(frozen=True)
class Tail:
    """A tenth of strangers score above `start`, and each further `scale` leaves e times fewer."""

    start: float
    scale: float

    def surprise(self, scores: Array) -> Array:
        """About minus the log of the share of strangers who score as high. Positive, and in order."""
        return np.asarray(np.logaddexp(0, (scores - self.start) / self.scale - np.log(_SHARE)))

    def updated(self, scores: Array, pairs: float) -> "Tail":
        """After seeing strangers' scores from this many pairs of people. Bad news counts in full at once."""
        if len(scores) < 2 / _SHARE:
            return self
        rarest = max(5 / len(scores), 0.001)
        start, far = np.quantile(scores, [1 - _SHARE, 1 - min(rarest, _SHARE / 2)])
        # Cut off, because one person enrolled under two names gives a few scores that are no stranger's.
        excess = np.minimum(scores[scores >= start], far + (far - start)).mean() - start
        scale = _MARGIN * max(excess, (far - start) / np.log(max(_SHARE / rarest, 2)))
        trust = pairs / (pairs + _PRIOR_PAIRS)
        return Tail(
            *(
                float(max(seen, trust * seen + (1 - trust) * prior))
                for seen, prior in ((start, self.start), (scale, self.scale))
            )
        )


def rare_sum(terms: int, rate: float) -> float:
    """What the sum of this many independent surprises passes at `rate`: a quantile of the gamma law."""
    level, factorials = terms - np.log(rate), np.cumprod([1, *range(1, terms)])
    for _ in range(50):
        level = np.log((level ** np.arange(terms) / factorials).sum() / rate)
    return float(level)
