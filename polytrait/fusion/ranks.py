"""Rank fusion. Scores are turned into ranks within each probe, and a tie takes the worse place.

The fused score is minus the fused rank, so that higher is still more alike.
"""

from dataclasses import dataclass

import numpy as np

from polytrait.arrays import Array, State
from polytrait.fusion.base import Method, mean_present, weights_of
from polytrait.scores.pairs import Pairs, ranks_within

# The first rank of each band. Deep ranks are too seldom genuine to be counted one by one.
_BANDS = np.unique(np.rint(1.2 ** np.arange(100)))


def ranks_of(pairs: Pairs) -> Array:
    return np.stack([ranks_within(pairs.probe, column) for column in pairs.scores.T], axis=1)


def sum_present(values: Array) -> Array:
    """All matchers' ranks are on one scale, so a missing one counts as the mean of the others."""
    return np.asarray(mean_present(values) * values.shape[1])


def _tie_break(ranks: Array) -> Array:
    """Under a thousandth, in the order of the Borda count. It tells a unanimous winner from a narrow one."""
    return np.asarray(0.001 / (1 + mean_present(ranks)))


@dataclass(frozen=True)
class _Untrained(Method):
    @property
    def needs_truth(self) -> bool:
        return False

    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        return {}


class HighestRank(_Untrained):
    def fuse(self, state: State, pairs: Pairs) -> Array:
        ranks = ranks_of(pairs)
        return np.asarray(_tie_break(ranks) - np.nanmin(ranks, axis=1))


class Borda(_Untrained):
    def fuse(self, state: State, pairs: Pairs) -> Array:
        return -sum_present(ranks_of(pairs))


@dataclass(frozen=True)
class WeightedBorda(Method):
    weights: tuple[float, ...] | None = None

    @property
    def needs_truth(self) -> bool:
        return self.weights is None

    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        return {"weights": weights_of(self.weights, pairs)}

    def fuse(self, state: State, pairs: Pairs) -> Array:
        return -mean_present(ranks_of(pairs), state["weights"])


class BayesFuse(Method):
    """The sum of the log odds that each matcher's rank is the genuine one (Aslam and Montague, 2001)."""

    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        bands, odds = _bands(pairs), []
        usual = pairs.genuine.mean()
        for own, present in zip(bands.T, pairs.present.T, strict=True):
            hits, seen = (np.bincount(own[present], w, len(_BANDS)) for w in (pairs.genuine[present], None))
            # One more pair, of the usual odds, keeps a rank that was never genuine from being a veto.
            fitted = np.log((hits + usual) / (seen - hits + 1 - usual))
            odds.append(np.where(seen > 0, fitted, fitted[seen > 0].min()))
        return {"odds": np.array(odds)}

    def fuse(self, state: State, pairs: Pairs) -> Array:
        odds = state["odds"][np.arange(pairs.matchers), _bands(pairs)]
        return sum_present(np.where(pairs.present, odds, np.nan))


def _bands(pairs: Pairs) -> Array:
    return np.asarray(np.searchsorted(_BANDS, ranks_of(pairs), "right") - 1)


class Nanson(_Untrained):
    """Those whose Borda count is worse than the mean are dropped, and the rest are ranked again."""

    def fuse(self, state: State, pairs: Pairs) -> Array:
        rounds, counts, left = np.zeros(len(pairs)), np.zeros(len(pairs)), np.arange(len(pairs))
        while len(left):
            probe = pairs.probe[left]
            counts[left] = own = sum_present(ranks_of(pairs.rows(left)))
            rounds[left] += 1
            worse = own > np.bincount(probe, own)[probe] / np.bincount(probe)[probe] + 1e-9
            left = left[~worse & (np.bincount(probe, worse)[probe] > 0)]
        return _tie_break(ranks_of(pairs)) - ranks_within(pairs.probe, rounds + 1 / (1 + counts))


@dataclass(frozen=True)
class QuotaBorda(_Untrained):
    """Whoever is first for a Droop quota of the matchers is placed first; the Borda count orders the rest."""

    seats: int = 1

    def fuse(self, state: State, pairs: Pairs) -> Array:
        ranks = ranks_of(pairs)
        has_quota = (ranks == 1).sum(axis=1) > pairs.present.sum(axis=1) // (self.seats + 1)
        return _tie_break(ranks) - ranks_within(pairs.probe, has_quota + _tie_break(ranks))
