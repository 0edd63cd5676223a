"""How errors trade against each other. Each curve is (x, y), in shares from 0 to 1."""

from dataclasses import dataclass

import numpy as np

from polytrait.arrays import Array
from polytrait.scores.decisions import Share

RATES = np.geomspace(1e-4, 1, 41)
MOST_RANKS = 20
_CONFIDENCES = 0, 0.5, 0.7, 0.9, 0.99, 1


@dataclass(frozen=True)
class Trials:
    """One classifier's scores. All but `impostors` have an entry for each attempt."""

    ranks: Array  # of the true person, from 1; infinite for a failure, and NaN for a stranger
    genuine: Array  # the true person's score
    leads: Array  # the highest score
    rates: Array  # the least fpir at which the leader would be named
    confidences: Array  # NaN where none is given
    impostors: Array  # a sample of other people's scores

    @property
    def _known(self) -> Array:
        return np.asarray(~np.isnan(self.ranks))

    @property
    def usual_genuine(self) -> float | None:
        scored = self.genuine[np.isfinite(self.genuine)]
        return round(float(np.median(scored)), 3) if len(scored) else None

    def cumulative_match(self, most: int) -> tuple[Array, Array]:
        ranks = np.arange(1, most + 1)
        return ranks, _shares(self.ranks[self._known][:, None] <= ranks)

    def detection_errors(self) -> tuple[Array, Array]:
        """False matches against false non-matches."""
        rates, thresholds = _thresholds(self.impostors)
        return rates, _shares(self.genuine[self._known][:, None] <= thresholds)

    def open_set(self) -> tuple[Array, Array]:
        """Strangers named against enrolled people not identified."""
        rates, thresholds = _thresholds(self.leads[~self._known])
        missed = (self.ranks > 1)[:, None] | (self.leads[:, None] <= thresholds)
        return rates, _shares(missed[self._known])

    def strangers_named(self, fpir: float) -> Share:
        return Share.of(self.rates[~self._known] <= fpir)

    def identified(self, fpir: float) -> Share:
        return Share.of(((self.ranks == 1) & (self.rates <= fpir))[self._known])

    def reliability(self, right: Array) -> list[tuple[float, Share]]:
        """For each band of confidence that has answers: their mean confidence, and how many were right."""
        bands = np.digitize(self.confidences, _CONFIDENCES[1:-1])
        members = ((bands == band) & ~np.isnan(self.confidences) for band in range(len(_CONFIDENCES) - 1))
        return [(float(self.confidences[own].mean()), Share.of(right[own])) for own in members if own.any()]


def _thresholds(scores: Array) -> tuple[Array, Array]:
    """Those of `RATES` that so many scores can show, and the score that each share is above."""
    rates = RATES[RATES * len(scores) >= 1]
    return rates, np.sort(scores)[::-1][np.minimum((rates * len(scores)).astype(int), len(scores) - 1)]


def _shares(flags: Array) -> Array:
    return np.asarray(flags.mean(axis=0)) if len(flags) else np.full(flags.shape[1], np.nan)
