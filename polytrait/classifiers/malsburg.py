"""Von der Malsburg's competitive learning."""

from numbers import Integral, Real

import numpy as np
from sklearn.cluster import kmeans_plusplus
from sklearn.utils import check_random_state, check_scalar

from polytrait.arrays import Array
from polytrait.classifiers.clusters import BasisClusterer, span
from polytrait.matchers.networks import directions


class Malsburg(BasisClusterer):
    """Units of unit length compete for each pattern's direction from the mean; only the winner moves.

    A unit that wins nothing in a pass starts again on the pattern that its winner fits worst.

    Args:
        n_clusters: Competing units. By default, one for every two patterns.
        learning_rate: The winner's first step, which falls linearly toward zero.
        n_epochs: Passes over the patterns.
        random_state: Seeds the first weights and the order of the patterns.

    Attributes:
        origin_: (features,) the mean pattern.
        weights_: (clusters, features) each cluster's unit.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        learning_rate: float = 0.3,
        n_epochs: int = 10,
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.learning_rate = learning_rate
        self.n_epochs = n_epochs
        self.random_state = random_state

    def _group(self, patterns: Array) -> Array:
        units = -(-len(patterns) // 2) if self.n_clusters is None else self.n_clusters
        check_scalar(units, "n_clusters", Integral, min_val=1)
        check_scalar(self.learning_rate, "learning_rate", Real, min_val=0, max_val=1)
        check_scalar(self.n_epochs, "n_epochs", Integral, min_val=1)
        random = check_random_state(self.random_state)
        self.origin_ = patterns.mean(axis=0)
        inputs, basis = span(directions(patterns, self.origin_))
        weights = kmeans_plusplus(inputs, min(units, len(inputs)), random_state=random)[0]
        for rate in np.linspace(self.learning_rate, 0, self.n_epochs, endpoint=False):
            _revive(weights, inputs)
            for pattern in random.permutation(inputs):
                winner = weights[(weights @ pattern).argmax()]
                winner += rate * (pattern - winner)
                winner /= np.linalg.norm(winner) or 1
        winners = (inputs @ weights.T).argmax(axis=1)
        self.weights_ = weights[np.unique(winners)] @ basis
        return np.asarray(winners)


def _revive(weights: Array, inputs: Array) -> None:
    responses = inputs @ weights.T
    idle = np.setdiff1d(np.arange(len(weights)), responses.argmax(axis=1))
    weights[idle] = inputs[np.argsort(responses.max(axis=1))[: len(idle)]]
