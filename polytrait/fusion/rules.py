"""Fixed rules (Kittler, Hatef, Duin and Matas, IEEE TPAMI 20(3), 1998), and weighted sums."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from polytrait.arrays import Array, State
from polytrait.fusion.base import mean_present, nonzero, weights_of
from polytrait.fusion.normalisers import NORMALISERS, Normalising, fill_gaps
from polytrait.scores.pairs import Pairs

# A reference's own scores count as much as everyone's once it has this many.
_OWN_IMPOSTORS, _OWN_GENUINE = 10, 2


def total(values: Array) -> Array:
    return np.asarray(values.sum(axis=1))


def product(values: Array) -> Array:
    return np.asarray(values.clip(0).prod(axis=1))


@dataclass(frozen=True)
class FixedRule(Normalising):
    combine: Callable[[Array], Array] = total

    def __post_init__(self) -> None:
        if self.combine is product and not NORMALISERS[self.normalise].is_bounded:
            raise ValueError(f"a product needs scores from 0 to 1, which {self.normalise} does not give")

    @property
    def needs_truth(self) -> bool:
        return NORMALISERS[self.normalise].needs_truth

    def fuse(self, state: State, pairs: Pairs) -> Array:
        return self.combine(self.filled(state, pairs))


@dataclass(frozen=True)
class WeightedSum(Normalising):
    weights: tuple[float, ...] | None = None

    @property
    def needs_truth(self) -> bool:
        return self.weights is None or NORMALISERS[self.normalise].needs_truth

    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        return super().fit(pairs) | {"weights": weights_of(self.weights, pairs)}

    def fuse(self, state: State, pairs: Pairs) -> Array:
        return mean_present(self.filled(state, pairs), state["weights"])


@dataclass(frozen=True)
class QualityWeighted(WeightedSum):
    """Each weight is multiplied by the probe's quality, as a multiple of that matcher's usual one."""

    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        quality = np.ones_like(pairs.scores) if pairs.quality is None else pairs.quality
        usual = np.nansum(quality, axis=0) / nonzero((~np.isnan(quality)).sum(axis=0))
        return super().fit(pairs) | {"quality": nonzero(usual)}

    def fuse(self, state: State, pairs: Pairs) -> Array:
        fitness = (
            1 if pairs.quality is None else np.nan_to_num(pairs.quality / state["quality"], nan=1).clip(0)
        )
        return mean_present(self.filled(state, pairs), state["weights"] * fitness)


def powers(values: Array) -> Array:
    """Each value to the powers 0, 1 and 2; and zeros for a NaN."""
    known = np.where(present := ~np.isnan(values), values, 0)
    return np.array([present, known, known * known])


def power_sums(groups: Array, values: Array, size: int) -> Array:
    """(powers, groups, columns)"""
    return np.array(
        [[np.bincount(groups, column, size) for column in own.T] for own in powers(values)]
    ).swapaxes(1, 2)


def shrunk_moments(sums: Array, prior: float) -> tuple[Array, Array]:
    """Means and deviations from `power_sums`, as if each group had `prior` more standard normal values."""
    counts, totals, squares = sums
    means = totals / (counts + prior)
    return means, np.sqrt((squares + prior) / (counts + prior) - means**2)


def of_reference(table: Array, pairs: Pairs) -> Array:
    """The last row stands for any reference that fitting did not meet."""
    return np.asarray(table[np.minimum(pairs.reference, len(table) - 1)])


@dataclass(frozen=True)
class UserSpecific(Normalising):
    """Each reference has its own scale for each matcher, and weights by its own d' (Snelick et al., 2005)."""

    normalise: str = field(default="z-score", kw_only=True)

    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        state, size = super().fit(pairs), int(pairs.reference.max()) + 2
        scaled, moments = self.scaled(state, pairs), []
        for rows, prior in ((pairs.genuine, _OWN_GENUINE), (~pairs.genuine, _OWN_IMPOSTORS)):
            mean, spread = np.nanmean(scaled[rows], axis=0), nonzero(np.nanstd(scaled[rows], axis=0))
            means, spreads = shrunk_moments(
                power_sums(pairs.reference[rows], (scaled[rows] - mean) / spread, size), prior
            )
            moments.append((mean + spread * means, spread * spreads))
        (genuine, genuine_spread), (impostor, spread) = moments
        separation = ((genuine - impostor) / np.hypot(genuine_spread, spread)).clip(0)
        return state | {"means": impostor, "spreads": spread, "weights": separation}

    def fuse(self, state: State, pairs: Pairs) -> Array:
        means, spreads, weights = (
            of_reference(state[name], pairs) for name in ("means", "spreads", "weights")
        )
        return mean_present(fill_gaps((self.scaled(state, pairs) - means) / spreads), weights)
