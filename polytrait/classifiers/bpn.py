"""Malsburg learning followed by a backpropagation network."""

import numpy as np

from polytrait.arrays import Array, State
from polytrait.classifiers.clusters import span
from polytrait.classifiers.malsburg import Malsburg
from polytrait.classifiers.network import Network
from polytrait.matchers.networks import directions

# A hidden node starts half on at a cosine of one half to its cluster, and nearly off at right angles.
_GAIN = 6.0


class MalsburgBPN(Network):
    """A hidden sigmoid node for each Malsburg cluster, starting from its weights. Both layers then learn.

    Args:
        n_clusters: Competing units. By default one for every two patterns, and at least one a class.
        alpha: How firmly the weights are held to where they started.
        max_iter: The most steps of the optimiser.
        random_state: Seeds the competition.

    Attributes:
        clusterer_: The fitted `Malsburg`.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        alpha: float = 0.01,
        max_iter: int = 100,
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.alpha = alpha
        self.max_iter = max_iter
        self.random_state = random_state

    def _learn(self, patterns: Array, targets: Array) -> tuple[State, int]:
        from polytrait.classifiers.backpropagation import backpropagate, silent_layer, with_nobody

        classes = targets.shape[1]
        units = max(classes, len(patterns) // 2) if self.n_clusters is None else self.n_clusters
        self.clusterer_ = Malsburg(units, random_state=self.random_state).fit(patterns)
        # Unrelated pictures all lie one way from the mean: toward the zero pattern, so that is nobody too.
        patterns, targets = with_nobody(patterns, targets)
        inputs, basis = span(directions(patterns, self.clusterer_.origin_))
        nodes = len(self.clusterer_.weights_)
        hidden = _GAIN * basis @ self.clusterer_.weights_.T, np.full(nodes, -_GAIN / 2)
        (hidden, output), steps = backpropagate(
            [hidden, silent_layer(nodes, classes)], inputs, targets, alpha=self.alpha, max_iter=self.max_iter
        )
        state = {
            "origin": self.clusterer_.origin_,
            "hidden_weights": basis.T @ hidden[0],
            "hidden_bias": hidden[1],
        }
        return state | {"output_weights": output[0], "output_bias": output[1]}, steps
