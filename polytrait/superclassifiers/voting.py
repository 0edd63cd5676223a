"""Programming-based boosting, and the plain majority that the paper compares it with."""

from collections.abc import Callable, Sequence

import numpy as np

from polytrait.arrays import Array
from polytrait.scores.decisions import UNKNOWN
from polytrait.superclassifiers.opinions import ANYONE, VOTE_DECIMALS, Opinion, Question

Rule = Callable[[Sequence[Opinion], Sequence[float], Question], Opinion]
"""From the opinions of the voters present, each one's accuracy, and what is asked."""


def normalised(accuracies: Sequence[float]) -> Array:
    """Weights that sum to 1; equal ones if no voter was ever right."""
    weights = np.asarray(accuracies, float) if any(accuracies) else np.ones(len(accuracies))
    return np.asarray(weights / (weights.sum() or 1))


def boosting(
    opinions: Sequence[Opinion], accuracies: Sequence[float], question: Question = ANYONE
) -> Opinion:
    """The answer with the most weight. Unknown is an answer too, and wins a tie."""
    weights = normalised(accuracies)
    unknown = sum(
        weight for weight, opinion in zip(weights, opinions, strict=True) if opinion.person == UNKNOWN
    )
    return _count(opinions, weights, to_beat=unknown)


def majority(
    opinions: Sequence[Opinion], accuracies: Sequence[float], question: Question = ANYONE
) -> Opinion:
    """The person whom more than half of the voters name, else unknown."""
    return _count(opinions, normalised([1] * len(opinions)), to_beat=0.5)


def _count(opinions: Sequence[Opinion], weights: Array, *, to_beat: float) -> Opinion:
    # The slot past the last person takes the votes for UNKNOWN.
    tally = np.zeros(len(opinions[0].activations) + 1)
    np.add.at(tally, [opinion.person for opinion in opinions], weights)
    activations = weights @ np.stack([opinion.activations for opinion in opinions])
    # The paper's "safest" probability: the least of all voters', the outvoted ones too.
    probability = min(opinion.probability for opinion in opinions)
    undecided = Opinion(UNKNOWN, probability, tally[:-1], activations)
    best = int(undecided.scores.argmax())
    if round(tally[best], VOTE_DECIMALS) > round(to_beat, VOTE_DECIMALS):
        return Opinion(best, probability, tally[:-1], activations)
    return undecided
