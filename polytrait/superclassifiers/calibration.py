"""One trait's scores as log-likelihood ratios: this person, against a stranger.

A score is first a surprise, which among strangers is exponential. Among a person's own samples it is taken
to be gamma of shape 2, but for a share of failed captures that score as strangers' do.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from polytrait.arrays import Array
from polytrait.scores.tails import Prior, Tail

# Ratios are tabulated from `LOWEST` in steps of `STEP`.
STEP, LOWEST, BINS = 0.1, -5.0, 450

_MOST_STRANGERS, _MOST_GENUINE = 20_000, 500
_FAILED_CAPTURES = 0.02
# Samples enrolled minutes apart are more alike than a later one is, so their lead counts for this much.
_LATER = 0.7
_PRIOR_SAMPLES = 20
_QUALITY_RANGE = 0.4, 1.2  # as multiples of the enrolled samples' quality
_LEAST_SURPRISE = 5
_SURPRISES = np.linspace(0, 40, 1001)
_SHARES = -np.diff(np.exp(-_SURPRISES))  # of strangers, between each two


@dataclass(frozen=True)
class Calibration:
    """A matcher's prior, and a bounded sample of what its enrolment data has scored since."""

    prior: Prior
    strangers: Array = field(default_factory=lambda: np.empty(0))
    pairs: float = 0  # of people, behind those scores
    genuine: Array = field(default_factory=lambda: np.empty(0))
    qualities: Array = field(default_factory=lambda: np.empty(0))

    def extended(self, strangers: Array, pairs: float, genuine: Array, qualities: Array) -> "Calibration":
        """The oldest scores make way, so that it follows the people and the sensors that are added."""
        return replace(
            self,
            strangers=np.append(self.strangers, strangers)[-_MOST_STRANGERS:],
            pairs=self.pairs + pairs,
            genuine=np.append(self.genuine, genuine)[-_MOST_GENUINE:],
            qualities=np.append(self.qualities, qualities)[-_MOST_GENUINE:],
        )

    @cached_property
    def tail(self) -> Tail:
        return self.prior.tail_after(self.strangers, self.pairs)

    @cached_property
    def _usual_surprise(self) -> float:
        seen = (
            self.tail.start + _LATER * (np.median(self.genuine) - self.tail.start) if len(self.genuine) else 0
        )
        score = np.average([self.prior.genuine, seen], weights=[_PRIOR_SAMPLES, len(self.genuine)])
        return float(self.tail.surprise(score))

    def among_strangers(self, quality: float | None) -> Array:
        """The share of strangers whose ratio, rounded up, is each of the table's."""
        places = np.ceil((self.ratios(_SURPRISES[1:], quality) - LOWEST) / STEP).astype(int)
        return np.bincount(places.clip(0, BINS - 1), _SHARES, BINS)

    def ratios(self, surprise: Array, quality: float | None) -> Array:
        """A poorer sample is expected to score lower and to fail more often, so a miss tells less."""
        usual = float(self.qualities.mean()) if len(self.qualities) else 0
        fitness = np.clip(quality / usual, *_QUALITY_RANGE) if quality is not None and usual else 1
        scale, failed = (
            max(self._usual_surprise * fitness, _LEAST_SURPRISE) / 2,
            _FAILED_CAPTURES / fitness**2,
        )
        captured = np.log((1 - failed) * (surprise + 1e-300) / scale**2) + surprise * (1 - 1 / scale)
        return np.asarray(np.logaddexp(np.log(failed), captured))
