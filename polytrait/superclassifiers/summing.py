"""The sum of normalised scores, which names a person only if no stranger is likely to reach it."""

from collections.abc import Sequence

import numpy as np

from polytrait.arrays import Array
from polytrait.scores.decisions import UNKNOWN
from polytrait.scores.tails import rare_sum
from polytrait.superclassifiers.opinions import Opinion

STRANGERS_NAMED = 0.001


def sum_threshold(terms: int, people: int) -> float:
    return rare_sum(terms, STRANGERS_NAMED / people)


def opinion_of_surprise(surprise: Array, terms: int = 1) -> Opinion:
    """The probability is the leader's share of all odds, with unknown at the threshold."""
    best, threshold = int(surprise.argmax()), sum_threshold(terms, len(surprise))
    probability = np.exp(surprise[best] - np.logaddexp.reduce([*surprise, threshold]))
    return Opinion(best if surprise[best] > threshold else UNKNOWN, float(probability), None, surprise, terms)


def normalised_sum(opinions: Sequence[Opinion], accuracies: Sequence[float]) -> Opinion:
    total = np.sum([opinion.activations for opinion in opinions], axis=0)
    return opinion_of_surprise(total, sum(opinion.terms for opinion in opinions))
