"""How high strangers score by chance."""

from dataclasses import dataclass

import numpy as np

from polytrait.arrays import Array

# Among so few people a scorer may work in another way, and its scores say little of a larger gallery's.
TOO_FEW_PEOPLE = 3

_SHARE = 0.1
# A prior counts for as much as this many pairs of people.
_PRIOR_PAIRS = 30
# Measured tails fall off a little more slowly far out than where they can be counted.
_MARGIN = 1.1
_TWIN = 6
# The third to the ninth highest of at least thirty. The first may be the person, and the second their twin.
_RUNNERS_UP, _CROWD = np.arange(3, 10), 30
# So few are noisy: their gaps may be this many times wider, and their surprise this much more, than is due.
_WIDER, _HIGHER = 1.2, 0.5


@dataclass(frozen=True)
class Tail:
    """A tenth of strangers score above `start`, and each further `scale` leaves e times fewer."""

    start: float
    scale: float

    def surprise(self, scores: Array) -> Array:
        """About minus the log of the share of strangers who score as high. Positive, and in order."""
        return np.asarray(np.logaddexp(0, (scores - self.start) / self.scale - np.log(_SHARE)))

    def surprise_among(self, scores: Array, crowd: Array, people: int) -> Array:
        """As `surprise`, but less where the same sample's runners-up lie too high or too far apart.

        They do when it resembles a minority of the gallery, such as one sensor's, whose tail is longer.
        `crowd` is its scores against all `people`, or against the likeliest of them.
        """
        surprise, last = self.surprise(scores), _RUNNERS_UP[-1]
        if len(crowd) < _CROWD:
            return surprise
        highest = self.surprise(np.sort(np.partition(crowd, -last)[-last:])[-_RUNNERS_UP])
        # In an exponential tail, the gap below the k-th highest is on average its scale over k.
        gaps = np.mean(-np.diff(highest) * _RUNNERS_UP[:-1])
        # The smaller the gallery, the more of it the tail was fitted on, and the more it takes to doubt it.
        stretch = max(1, gaps / _WIDER / (1 + _CROWD / people))
        foot, due = max(highest[-1], 1e-9), np.log(people / last) + _HIGHER
        return np.asarray(
            np.minimum(surprise, foot) * min(1, due / foot) + (surprise - foot).clip(0) / stretch
        )

    def updated(self, scores: Array, pairs: float) -> "Tail":
        """After seeing strangers' scores from this many pairs of people. Bad news counts in full at once."""
        if len(scores) < 2 / _SHARE:
            return self
        rarest = max(5 / len(scores), 0.001)
        start, far = np.quantile(scores, [1 - _SHARE, 1 - min(rarest, _SHARE / 2)])
        # Cut off, because one person enrolled under two names gives a few scores that are no stranger's.
        excess = np.minimum(scores[scores >= start], far + (far - start)).mean() - start
        scale = _MARGIN * max(excess, (far - start) / np.log(max(_SHARE / rarest, 2)))
        trust = 1 - prior_share(pairs)
        return Tail(
            *(
                float(max(seen, trust * seen + (1 - trust) * prior))
                for seen, prior in ((start, self.start), (scale, self.scale))
            )
        )


def prior_share(pairs: float) -> float:
    return _PRIOR_PAIRS / (pairs + _PRIOR_PAIRS)


@dataclass(frozen=True)
class Prior:
    """What a matcher is expected to score, before any enrolment data is seen."""

    strangers: Tail  # a little above the highest that was measured on any set
    genuine: float  # a usual score for a later sample of the same person
    # No data makes the tail shorter than this share of the prior's. Nearly every real set lies above it, so
    # a shorter one says that the gallery's people are more unlike each other than strangers will be.
    firmness: float = 0.8

    def tail_after(self, scores: Array, pairs: float) -> Tail:
        seen = self.strangers.updated(scores, pairs)
        return Tail(seen.start, max(seen.scale, self.firmness * self.strangers.scale))


def without_twin(scores: Array, prior: Tail) -> Array:
    """One stranger's (samples, people), less the one column, if any, that is too alike to be someone else."""
    surprise = prior.surprise(scores).max(axis=0)
    runner_up, best = np.sort([0, *surprise])[-2:]
    is_twin = best > np.log(len(surprise)) + _TWIN and best > runner_up + _TWIN
    return np.delete(scores, surprise.argmax(), axis=1) if is_twin else scores
