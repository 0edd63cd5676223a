"""The radial basis function network."""

from sklearn.base import clone

from polytrait.arrays import Array, State
from polytrait.classifiers.clusters import BasisClusterer
from polytrait.classifiers.network import Network
from polytrait.classifiers.oca import MOCA, OCA
from polytrait.matchers.networks import hidden_layer


class RBFN(Network):
    """A Gaussian unit for each cluster, then an output layer that merges clusters into classes.

    Args:
        clusterer: The rule that makes the hidden layer; `OCA()` by default. It never sees the labels, but
            MOCA is asked for at least as many clusters as there are classes.
        alpha: Weight decay.
        max_iter: The most steps of the optimiser.

    Attributes:
        clusterer_: The fitted copy of `clusterer`.
    """

    def __init__(
        self, clusterer: BasisClusterer | None = None, alpha: float = 0.001, max_iter: int = 100
    ) -> None:
        self.clusterer = clusterer
        self.alpha = alpha
        self.max_iter = max_iter

    def _learn(self, patterns: Array, targets: Array) -> tuple[State, int]:
        from polytrait.classifiers.backpropagation import backpropagate, silent_layer

        clusterer = OCA() if self.clusterer is None else clone(self.clusterer)
        if isinstance(clusterer, MOCA):
            clusterer.min_clusters = max(clusterer.min_clusters, targets.shape[1])
        self.clusterer_ = clusterer.fit(patterns)
        state = {"centres": clusterer.cluster_centers_, "widths": clusterer.widths_}
        hidden = hidden_layer(state, patterns)
        start = silent_layer(hidden.shape[1], targets.shape[1])
        [(weights, bias)], steps = backpropagate(
            [start], hidden, targets, alpha=self.alpha, max_iter=self.max_iter
        )
        return state | {"output_weights": weights, "output_bias": bias}, steps
