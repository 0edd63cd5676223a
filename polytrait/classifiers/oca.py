"""The optimal clustering algorithm, and its modification that finds its own threshold."""

from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_scalar

from polytrait.arrays import Array
from polytrait.classifiers.clusters import BasisClusterer, cluster_means, spread
from polytrait.matchers.networks import squared_distances

# Partitions that reach this share of the best separation are on its plateau.
_PLATEAU = 0.95


class OCA(BasisClusterer):
    """One pass in order: a pattern joins the nearest cluster within the threshold, or else starts one.

    Args:
        threshold: Euclidean distance to a cluster's first pattern. By default, half the root-mean-square
            distance between patterns.

    Attributes:
        threshold_: The threshold used.
    """

    def __init__(self, threshold: float | None = None) -> None:
        self.threshold = threshold

    def _group(self, patterns: Array) -> Array:
        if self.threshold is None:
            self.threshold_ = spread(patterns) / 2
        else:
            self.threshold_ = check_scalar(self.threshold, "threshold", Real, min_val=0)
        return _one_pass(squared_distances(patterns, patterns), self.threshold_)


class MOCA(BasisClusterer):
    """OCA at the middle of the range of thresholds [T1, T2] where S_b / S_w is at its best.

    S_b is the mean squared distance from a pattern to the nearest other cluster's centre. S_w is that to
    the centre of the rest of its own cluster. A lone pattern adds the same to both, so the ratio tends to
    1, not to infinity, as every pattern is left alone.

    Args:
        n_thresholds: How many to try, from the smallest distance between patterns to the largest.
        min_clusters: Partitions with fewer clusters are passed over.

    Attributes:
        sweep_: (n_thresholds, 4): threshold, number of clusters, S_b, S_w.
        plateau_: T1 and T2.
        threshold_: Their mean.
    """

    def __init__(self, n_thresholds: int = 40, min_clusters: int = 2) -> None:
        self.n_thresholds = n_thresholds
        self.min_clusters = min_clusters

    def _group(self, patterns: Array) -> Array:
        check_scalar(self.n_thresholds, "n_thresholds", Integral, min_val=2)
        check_scalar(self.min_clusters, "min_clusters", Integral, min_val=1)
        patterns = patterns - patterns.mean(axis=0)
        squared = squared_distances(patterns, patterns)
        smallest = squared.min(where=~np.eye(len(squared), dtype=bool), initial=squared.max())
        thresholds = np.linspace(0.99 * np.sqrt(smallest), np.sqrt(squared.max()), self.n_thresholds)
        self.sweep_ = np.array([(t, *_separation(squared, _one_pass(squared, t))) for t in thresholds])
        _, clusters, between, within = self.sweep_.T
        ratios = np.where(clusters >= self.min_clusters, between / np.maximum(within, 1e-12), 0)
        self.plateau_ = thresholds[_plateau(ratios)]
        self.threshold_ = float(self.plateau_.mean())
        return _one_pass(squared, self.threshold_)


def _one_pass(squared: Array, threshold: float) -> Array:
    """From all squared distances. A cluster is known by its first pattern.

    A moving mean would drift toward the middle of the data, which in many dimensions is near everything.
    """
    labels = np.zeros(len(squared), int)
    nearest = np.full(len(squared), np.inf)
    clusters = 0
    for n in range(len(squared)):
        if nearest[n] > threshold**2:
            closer = n + np.flatnonzero(squared[n, n:] < nearest[n:])
            labels[closer], nearest[closer] = clusters, squared[n, closer]
            labels[n] = clusters
            clusters += 1
    return labels


def _separation(squared: Array, labels: Array) -> tuple[int, float, float]:
    """The number of clusters, S_b and S_w, from all squared distances."""
    # The distance to a centre is the mean distance to the members, less half of their mean to each other.
    to_members, each = cluster_means(squared, labels), np.arange(len(labels))
    to_centres = (to_members - cluster_means(to_members[labels, each, None], labels) / 2).clip(0)
    mates = np.bincount(labels)[labels] - 1
    own = to_centres[labels, each] * ((mates + 1) / np.maximum(mates, 1)) ** 2
    if len(to_centres) == 1:
        return 1, 0.0, float(own.mean())
    to_centres[labels, each] = np.inf
    other = to_centres.min(axis=0)
    return len(to_centres), float(other.mean()), float(np.where(mates > 0, own, other).mean())


def _plateau(ratios: Array) -> list[int]:
    """The first and last index of the run of near-best ratios round the best."""
    first = last = int(ratios.argmax())
    level = _PLATEAU * ratios.max()
    while first > 0 and ratios[first - 1] > level:
        first -= 1
    while last + 1 < len(ratios) and ratios[last + 1] > level:
        last += 1
    return [first, last]
