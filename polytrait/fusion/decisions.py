"""Fusion of decisions. Each matcher accepts a pair at its own threshold, set for one false-match rate.

The fused score is at least 0 exactly where the rule accepts. Its size says how far all thresholds would have
to move, in deviations of the impostors' scores, to change that; so these rules have error curves too.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from polytrait.arrays import Array, State
from polytrait.fusion.base import Method, nonzero, weights_of
from polytrait.fusion.normalisers import Normalising
from polytrait.scores.pairs import Pairs, group_best, rows_by_group
from polytrait.scores.rates import Rates
from polytrait.scores.searches import Searches
from polytrait.superclassifiers.opinions import halfway_threshold, opinion_of
from polytrait.superclassifiers.voting import boosting


@dataclass(frozen=True)
class Vote(Method):
    """A matcher without a score abstains."""

    needs: Literal["all", "any", "most"]
    fmr: float = 0.001

    def _weights(self, pairs: Pairs) -> Array:
        return np.ones(pairs.matchers)

    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        classes = pairs.classes()
        return {
            "thresholds": np.array([Rates(*sides).threshold_at(self.fmr) for sides in classes]),
            "spreads": nonzero(np.array([impostor.std() for _, impostor in classes])),
            "weights": self._weights(pairs),
        }

    def fuse(self, state: State, pairs: Pairs) -> Array:
        gaps = pairs.scores - state["thresholds"]
        # The second term keeps the sign of a gap too small to survive the division.
        margins = gaps / state["spreads"] + np.minimum(np.sign(gaps), 0) * 1e-300
        if self.needs != "most":
            return np.asarray((np.nanmin if self.needs == "all" else np.nanmax)(margins, axis=1))
        order = np.argsort(-margins)
        votes = np.take_along_axis(pairs.present * (state["weights"] + 1e-9), order, 1).cumsum(axis=1)
        decisive = (votes > votes[:, -1:] / 2 * (1 + 1e-6)).argmax(axis=1)
        return np.asarray(np.take_along_axis(margins, order, 1)[np.arange(len(pairs)), decisive])


@dataclass(frozen=True)
class WeightedVote(Vote):
    weights: tuple[float, ...] | None = None

    def _weights(self, pairs: Pairs) -> Array:
        return weights_of(self.weights, pairs)


class ProgrammingBoosting(Normalising):
    """Kundu and Sarker's vote: each matcher names one reference or nobody, and weighs as its accuracy.

    The score is the weight behind the reference, with ties broken by the normalised scores.
    """

    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        state, thresholds, accuracies = super().fit(pairs), [], []
        for column in np.nan_to_num(self.scaled(state, pairs), nan=-np.inf).T:
            found = Searches.of(column, pairs.probe, pairs.genuine, int(pairs.probe.max()) + 1)
            heard = group_best(pairs.probe, column, len(found.mate)) > -np.inf
            rivals = found.rival[found.rival > -np.inf]
            thresholds.append(halfway_threshold(found.mate[found.ranks == 1], rivals))
            right = np.where(found.is_known, found.hits > thresholds[-1], found.rival <= thresholds[-1])
            accuracies.append(right[heard].mean())
        return state | {"thresholds": np.array(thresholds), "accuracies": np.array(accuracies)}

    def fuse(self, state: State, pairs: Pairs) -> Array:
        scaled, fused = self.scaled(state, pairs), np.empty(len(pairs))
        for rows in rows_by_group(pairs.probe):
            voters, own = np.flatnonzero(pairs.present[rows].any(axis=0)), np.nan_to_num(scaled[rows])
            opinions = [opinion_of(own[:, voter], state["thresholds"][voter]) for voter in voters]
            fused[rows] = boosting(opinions, state["accuracies"][voters].tolist()).scores
        return fused
