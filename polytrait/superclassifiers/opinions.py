"""What a voter thinks of one attempt, and the known/unknown threshold behind it."""

import math
from dataclasses import dataclass

import numpy as np

from polytrait.arrays import Array
from polytrait.scores.decisions import UNKNOWN

# Votes count to four decimals, as the paper's weights do. The activation fills the decimals after those.
VOTE_DECIMALS = 4


@dataclass(frozen=True)
class Opinion:
    """A trait's or a super-classifier's answer. The arrays have an entry for each person."""

    person: int
    probability: float
    votes: Array | None  # None where scores are summed
    activations: Array
    terms: int = 1  # the number of traits in such a sum

    @property
    def scores(self) -> Array:
        """The vote, with ties broken by activation; or the sum."""
        if self.votes is None:
            return self.activations
        return np.asarray(self.votes.round(VOTE_DECIMALS) + self.activations * 10.0**-VOTE_DECIMALS)


def opinion_of(activations: Array, threshold: float) -> Opinion:
    """Name the person with the highest output, if it is above the threshold."""
    best = int(activations.argmax())
    is_known = activations[best] > threshold
    votes = np.zeros(len(activations))
    votes[best] = is_known
    probability = max(activations[best], 0) / max(activations.clip(0).sum(), 1e-300)
    return Opinion(best if is_known else UNKNOWN, float(probability), votes, activations)


def halfway_threshold(known: Array, unknown: Array) -> float:
    """Between the lowest output for known people and the highest for unknown ones.

    Without both there is nothing to tell them apart by, and the threshold is one that nobody passes.
    """
    return float(known.min() + unknown.max()) / 2 if len(known) and len(unknown) else math.inf
