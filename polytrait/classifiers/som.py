"""Kohonen's self-organising map."""

from numbers import Integral

import numpy as np
from minisom import MiniSom
from sklearn.cluster import AgglomerativeClustering
from sklearn.utils import check_random_state, check_scalar

from polytrait.arrays import Array
from polytrait.classifiers.clusters import BasisClusterer, span
from polytrait.matchers.networks import squared_distances


class SOM(BasisClusterer):
    """A square map. The patterns that one unit wins are a cluster.

    Args:
        side: Units along each side of the map.
        n_epochs: Passes over the patterns.
        n_clusters: If given, the winning units are merged into at most so many clusters by Ward's rule.
        random_state: Seeds the first weights and the order of the patterns.

    Attributes:
        positions_: (patterns, 2) the row and column of each training pattern's unit.
    """

    def __init__(
        self, side: int = 15, n_epochs: int = 10, n_clusters: int | None = None, random_state: int | None = 0
    ) -> None:
        self.side = side
        self.n_epochs = n_epochs
        self.n_clusters = n_clusters
        self.random_state = random_state

    def _group(self, patterns: Array) -> Array:
        check_scalar(self.side, "side", Integral, min_val=1, max_val=100)
        check_scalar(self.n_epochs, "n_epochs", Integral, min_val=1)
        patterns = span(patterns)[0]
        som = MiniSom(
            self.side,
            self.side,
            patterns.shape[1],
            sigma=self.side / 10,
            random_seed=check_random_state(self.random_state).randint(2**31),
        )
        som.random_weights_init(patterns)
        som.train(patterns, self.n_epochs * len(patterns), random_order=True)
        weights = som.get_weights().reshape(self.side**2, -1)
        winners = squared_distances(patterns, weights).argmin(axis=1)
        self.positions_ = np.stack(np.divmod(winners, self.side), axis=1)
        units, labels = np.unique(winners, return_inverse=True)
        if self.n_clusters is None or self.n_clusters >= len(units):
            return labels
        return np.asarray(AgglomerativeClustering(self.n_clusters).fit_predict(weights[units])[labels])
