"""Trained rules with formulas of their own: expert conciliation, Dempster-Shafer and fuzzy integrals."""

from dataclasses import dataclass, field

import numpy as np

from polytrait.arrays import Array, State
from polytrait.fusion.base import equal_error_rates, mean_present, weights_of
from polytrait.fusion.normalisers import NORMALISERS, Normalising
from polytrait.scores.pairs import Pairs


@dataclass(frozen=True)
class _OnUnitScale(Normalising):
    normalise: str = field(default="double-sigmoid", kw_only=True)

    def __post_init__(self) -> None:
        if not NORMALISERS[self.normalise].is_bounded:
            raise ValueError(f"it needs scores from 0 to 1, which {self.normalise} does not give")


class Conciliation(_OnUnitScale):
    """Two supervisors (Bigün, Bigün, Duc and Fischer, AVBPA 1997): one for clients, and one for impostors.

    Each takes off the matchers' biases in its class and weighs them by precision. The one that comes nearer
    to its own ideal, 1 or 0, gives the score.
    """

    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        state = super().fit(pairs)
        scaled = self.scaled(state, pairs)
        misses = [1 - scaled[pairs.genuine], -scaled[~pairs.genuine]]
        return state | {
            "biases": np.array([np.nanmean(own, axis=0) for own in misses]),
            "precisions": np.array([1 / (np.nanvar(own, axis=0) + 1e-9) for own in misses]),
        }

    def fuse(self, state: State, pairs: Pairs) -> Array:
        scaled = self.scaled(state, pairs)
        client, impostor = (mean_present(scaled + state["biases"][n], state["precisions"][n]) for n in (0, 1))
        return np.where(abs(1 - client) < abs(impostor), client, impostor)


class DempsterShafer(_OnUnitScale):
    """A matcher shares its reliability between the two classes by its score, and leaves the rest undecided.

    The fused score is the log ratio of the classes' plausibilities under Dempster's rule.
    """

    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        return super().fit(pairs) | {"reliabilities": (1 - 2 * equal_error_rates(pairs)).clip(0)}

    def fuse(self, state: State, pairs: Pairs) -> Array:
        # With two classes, plausibilities multiply, and the conflict cancels in their ratio.
        beliefs, sure = self.scaled(state, pairs).clip(0, 1), state["reliabilities"]
        return np.asarray(np.nansum(np.log((1 - sure * (1 - beliefs)) / (1 - sure * beliefs)), axis=1))


def sugeno_lambda(densities: Array) -> float:
    """The one root of 1 + λ = ∏(1 + λg) other than 0, which gives all matchers together a measure of 1."""
    roots = np.roots(np.polysub(np.poly(-1 / densities) * densities.prod(), [1, 1])[:-1])
    return float(max(roots[abs(roots.imag) < 1e-9].real, default=0))


@dataclass(frozen=True)
class FuzzyIntegral(_OnUnitScale):
    """Choquet's integral, or Sugeno's, over a λ-measure.

    The matchers' densities are their weights times `total`. Over 1 they overlap, and a high score counts for
    more; under 1 they need each other.
    """

    is_sugeno: bool = False
    weights: tuple[float, ...] | None = None
    total: float = 0.8

    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        densities = (self.total * weights_of(self.weights, pairs)).clip(1e-3, 1 - 1e-3)
        return super().fit(pairs) | {"densities": densities, "lambda": np.array(sugeno_lambda(densities))}

    def fuse(self, state: State, pairs: Pairs) -> Array:
        scaled = self.filled(state, pairs)
        order = np.argsort(-scaled)
        ordered, measures = np.take_along_axis(scaled, order, 1), state["densities"][order]
        for n in range(1, pairs.matchers):
            measures[:, n] += measures[:, n - 1] * (1 + state["lambda"] * measures[:, n])
        measures[:, -1] = 1
        if self.is_sugeno:
            return np.asarray(np.minimum(ordered, measures).max(axis=1))
        return np.asarray((ordered * np.diff(measures, prepend=0)).sum(axis=1))
