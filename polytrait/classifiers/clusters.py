"""What the five clustering rules share: each cluster becomes one Gaussian basis unit."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from polytrait.arrays import Array
from polytrait.matchers.networks import log_gaussians, squared_distances

_IMAGINED_MEMBERS = 4


class BasisClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator, ABC):
    """A clustering rule. Subclasses say how patterns are grouped.

    Attributes:
        labels_: (patterns,) each training pattern's cluster, numbered from 0 without gaps.
        cluster_centers_: (clusters, features) the means.
        widths_: (clusters,) the deviations of the Gaussian units.
    """

    @abstractmethod
    def _group(self, patterns: Array) -> Array:
        """An integer for each pattern, equal within a cluster."""

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        patterns = validate_data(self, X, dtype=np.float64)
        self.labels_ = np.unique(self._group(patterns), return_inverse=True)[1]
        self.cluster_centers_ = cluster_means(patterns, self.labels_)
        self.widths_ = _widths(patterns, self.labels_, self.cluster_centers_)
        self._n_features_out = len(self.widths_)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The cluster with the nearest centre."""
        return np.asarray(squared_distances(self._checked(X), self.cluster_centers_).argmin(axis=1))

    def transform(self, X: ArrayLike) -> Array:
        """(patterns, clusters): the units' activations, normalised to sum to 1."""
        exponents = log_gaussians(self._checked(X), self.cluster_centers_, self.widths_)
        return np.asarray(softmax(exponents, axis=1))

    def _checked(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False))


def cluster_means(rows: Array, labels: Array) -> Array:
    averaging = csr_array((1 / np.bincount(labels)[labels], (labels, np.arange(len(labels)))))
    return np.asarray(averaging @ rows)


def spread(patterns: Array) -> float:
    """The root-mean-square distance between patterns."""
    return float(np.sqrt(2 * patterns.var(axis=0).sum()))


def span(patterns: Array) -> tuple[Array, Array]:
    """Coordinates and an orthonormal basis with `coordinates @ basis == patterns`.

    Pictures have far more pixels than a gallery has patterns. Lengths and angles are the same in these
    coordinates, so a rule that only mixes patterns learns the same there, at a fraction of the cost.
    """
    basis, coordinates = np.linalg.qr(patterns.T)
    return np.ascontiguousarray(coordinates.T), basis.T


def _widths(patterns: Array, labels: Array, centres: Array) -> Array:
    """Each cluster's deviation, drawn toward the data's by a few imagined members.

    A cluster of one has no deviation, and that of a few understates how far the next sample will fall.
    """
    prior = (spread(patterns) / 2) ** 2 or 1.0
    scatter = np.bincount(labels, ((patterns - centres[labels]) ** 2).sum(axis=1))
    return np.asarray(
        np.sqrt((scatter + _IMAGINED_MEMBERS * prior) / (np.bincount(labels) - 1 + _IMAGINED_MEMBERS))
    )
