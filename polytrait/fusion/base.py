"""What every fusion method is, and what several of them share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, ClassVar

import numpy as np

from polytrait.arrays import Array
from polytrait.scores.pairs import Pairs
from polytrait.scores.rates import Rates

NORMAL_SCORES = np.linspace(-8, 8, 1601)
NORMAL_SHARES = np.array([NormalDist().cdf(score) for score in NORMAL_SCORES])


@dataclass(frozen=True)
class Method(ABC):
    """Its fields are its options. It keeps nothing: `fit` returns all that was learned."""

    # Whether that is named arrays alone, which a gallery can store.
    is_plain: ClassVar[bool] = True

    @property
    def needs_truth(self) -> bool:
        """Whether `fit` looks at which pairs are genuine."""
        return True

    @abstractmethod
    def fit(self, pairs: Pairs, seed: int = 0) -> dict[str, Any]:
        """Each matcher has genuine and impostor scores, and each pair at least one score."""

    @abstractmethod
    def fuse(self, state: dict[str, Any], pairs: Pairs) -> Array:
        """A score for each pair, higher for more alike. It never looks at `pairs.genuine`."""


def fuse_scored(method: Method, state: dict[str, Any], pairs: Pairs) -> Array:
    """NaN for a pair that has no score at all."""
    scored, fused = pairs.scored, np.full(len(pairs), np.nan)
    if scored.any():
        fused[scored] = method.fuse(state, pairs if scored.all() else pairs.rows(scored))
    return fused


def mean_present(values: Array, weights: Array | float = 1.0) -> Array:
    """Each row's weighted mean, in which a NaN has no say. If the rest weigh nothing, they weigh the same."""
    present = ~np.isnan(values)
    shares = np.where(present, weights, 0) + present * 1e-300
    return np.asarray((np.where(present, values, 0) * shares).sum(axis=1) / shares.sum(axis=1))


def equal_error_rates(pairs: Pairs) -> Array:
    """Each matcher's. Half an error is added, since none seen does not mean that there are none."""
    return np.array(
        [Rates(genuine, impostor).eer + 0.5 / len(genuine) for genuine, impostor in pairs.classes()]
    )


def weights_of(given: tuple[float, ...] | None, pairs: Pairs) -> Array:
    """They sum to 1. By default each is inverse to the matcher's EER (Snelick et al., 2005)."""
    weights = 1 / equal_error_rates(pairs) if given is None else np.array(given, float)
    return np.asarray(weights / weights.sum())


def nonzero(spread: Array | float) -> Array:
    """A matcher whose scores are all alike has no scale, and any will do."""
    return np.where(np.asarray(spread) > 0, spread, 1.0)


def sigmoid(values: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -values)))


def thinned(values: Array, most: int, seed: int) -> Array:
    return values if len(values) <= most else np.random.default_rng(seed).choice(values, most, replace=False)
