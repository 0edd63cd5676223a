"""Heuristic-based clustering."""

import math

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from polytrait.arrays import Array
from polytrait.classifiers.clusters import BasisClusterer
from polytrait.matchers.networks import squared_distances


class HBC(BasisClusterer):
    """Clusters from all pairwise distances, with no threshold to set.

    Of a pattern's nearest 2 * sqrt(n) neighbours, those before the widest gap in distance are its circle.
    Two patterns are joined when each is in the other's circle.
    """

    def _group(self, patterns: Array) -> Array:
        count = len(patterns)
        if count < 3:
            return np.arange(count)
        squared = squared_distances(patterns, patterns)
        np.fill_diagonal(squared, np.inf)
        neighbours = np.argsort(squared, axis=1, kind="stable")[
            :, : min(2 * math.isqrt(count) + 1, count - 1)
        ]
        gaps = np.diff(np.sqrt(np.take_along_axis(squared, neighbours, axis=1)), axis=1)
        rows, ranks = np.nonzero(np.arange(gaps.shape[1]) <= gaps.argmax(axis=1)[:, None])
        circles = coo_array((np.ones(len(rows)), (rows, neighbours[rows, ranks])), shape=(count, count))
        return np.asarray(connected_components(circles.multiply(circles.T), directed=False)[1])
