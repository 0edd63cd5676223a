"""Intervals from drawing people again, with replacement. All of a person's probes go together.

Scores are first counted into bins, person by person, so that a draw costs the same however many there are.
"""

import numpy as np

from polytrait.arrays import Array
from polytrait.scores.decisions import Share
from polytrait.scores.rates import Rates

_DRAWS = 1000
# More people than this are drawn in as many random groups, which leaves the variance as it is.
_MOST_GROUPS = 1000


class Draws:
    def __init__(self, people: int, seed: int) -> None:
        random, self.size = np.random.default_rng(seed), min(people, _MOST_GROUPS)
        self.group_of = (random.permutation(people) % self.size).astype(np.int32)
        self._times = random.multinomial(self.size, np.full(self.size, 1 / self.size), _DRAWS).astype(float)

    def means(self, people: Array, values: Array) -> Array:
        """Each draw's mean of the values, of which `people` are the owners."""
        groups = self.group_of[people]
        totals = self._times @ np.stack([np.bincount(groups, v, self.size) for v in (values, None)], axis=1)
        return _ratio(totals[:, 0], totals[:, 1])

    def shares_below(self, people: Array, scores: Array, cuts: Array) -> Array:
        """(draws, cuts)"""
        bins = np.searchsorted(cuts, scores, "right") + self.group_of[people] * (len(cuts) + 1)
        counts = np.bincount(bins, minlength=self.size * (len(cuts) + 1)).reshape(self.size, -1)
        below = self._times @ counts.cumsum(axis=1)
        return _ratio(below[:, :-1], below[:, -1:])


def _ratio(counts: Array, totals: Array) -> Array:
    return np.asarray(counts / np.where(totals > 0, totals, np.nan))


class DrawnRates:
    """`Rates` in every draw, at some hundreds of thresholds. Each side is its owners and its scores."""

    def __init__(
        self, draws: Draws, rates: Rates, genuine: tuple[Array, Array], impostor: tuple[Array, Array]
    ) -> None:
        # Closest together where the errors are rare.
        low, high = (
            np.concatenate([np.geomspace(1, len(side), 250), np.linspace(1, len(side), 100)]).astype(int)
            for side in (rates.genuine, rates.impostor)
        )
        cuts = np.concatenate([rates.genuine[low - 1], np.nextafter(rates.impostor[-high], np.inf), [np.inf]])
        cuts = np.unique(cuts.clip(np.finfo(float).min))
        self._fnmr, self._fmr = draws.shares_below(*genuine, cuts), 1 - draws.shares_below(*impostor, cuts)

    def _at(self, values: Array, columns: Array) -> Array:
        return np.asarray((values + 0 * self._fmr)[np.arange(len(columns)), columns])

    def fnmr_at(self, fmr: float) -> Array:
        return self._at(self._fnmr, (self._fmr > fmr + 1e-12).sum(axis=1).clip(max=self._fmr.shape[1] - 1))

    @property
    def eer(self) -> Array:
        return self._at((self._fnmr + self._fmr) / 2, abs(self._fnmr - self._fmr).argmin(axis=1))

    @property
    def auc(self) -> Array:
        fnmr, fmr = (
            np.pad(v, ((0, 0), (1, 0)), constant_values=c) for v, c in ((self._fnmr, 0), (self._fmr, 1))
        )
        return np.asarray(1 + np.trapezoid(fnmr, fmr))


def interval(drawn: Array, value: float) -> tuple[float, float]:
    """The middle 95% of the draws, widened to hold the value itself."""
    low, high = np.quantile(np.append(drawn[~np.isnan(drawn)], value), [0.025, 0.975])
    return float(min(low, value)), float(max(high, value))


def share_interval(drawn: Array, value: float, people: int) -> tuple[float, float]:
    """Where nobody errs, or everybody, no draw can differ. Wilson's bound for so many people stands in."""
    low, high = interval(drawn, value)
    doubt = Share(0, people).interval[1] / 100
    return min(low, 1 - doubt) if value == 1 else low, max(high, doubt) if value == 0 else high
