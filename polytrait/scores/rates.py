"""Error rates that hold for any threshold, from each attempt's score for each enrolled person."""

import numpy as np

from polytrait.arrays import Array


def rank_1_error(scores: Array, mates: Array) -> float:
    """The share of enrolled people's attempts that someone else wins or ties. A failure is minus infinity."""
    known = mates.any(axis=1)
    return float(np.mean(scores[mates] <= np.where(mates, -np.inf, scores)[known].max(axis=1)))


def equal_error_rate(genuine: Array, impostor: Array) -> float:
    """The mean of the two error rates, at the threshold where they are closest."""
    thresholds = np.unique(np.concatenate([genuine, impostor]))
    refused = np.searchsorted(np.sort(genuine), thresholds) / len(genuine)
    accepted = 1 - np.searchsorted(np.sort(impostor), thresholds) / len(impostor)
    closest = np.argmin(abs(refused - accepted))
    return float(refused[closest] + accepted[closest]) / 2
