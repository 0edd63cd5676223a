"""What the two networks share: one sigmoid output unit a class."""

from abc import ABC, abstractmethod
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from polytrait.arrays import Array, State
from polytrait.matchers.networks import outputs


class Network(ClassifierMixin, BaseEstimator, ABC):
    """A classifier trained by backpropagation. Only `fit` imports torch.

    Attributes:
        classes_: The labels, in the order of the output units.
        state_: Every weight, as plain arrays.
        n_iter_: The optimiser's steps.
    """

    alpha: float
    max_iter: int

    @abstractmethod
    def _learn(self, patterns: Array, targets: Array) -> tuple[State, int]:
        """The weights, and the steps taken. `targets` is (patterns, classes), with one 1 in each row."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_scalar(self.alpha, "alpha", Real, min_val=0)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        patterns, labels = validate_data(self, X, y, dtype=np.float64)
        # For plain labels the check only warns of many classes with few samples, which galleries have.
        if labels.dtype.kind not in "iuU":
            check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        self.state_, self.n_iter_ = self._learn(patterns, np.eye(len(self.classes_))[numbers])
        return self

    def activations(self, X: ArrayLike) -> Array:
        """(patterns, classes), each from 0 to 1. All are low for a pattern unlike any that was learned."""
        check_is_fitted(self)
        return outputs(self.state_, validate_data(self, X, dtype=np.float64, reset=False))

    def predict_proba(self, X: ArrayLike) -> Array:
        """The activations, normalised to sum to 1."""
        activations = self.activations(X)
        return np.asarray(activations / activations.sum(axis=1, keepdims=True))

    def predict(self, X: ArrayLike) -> Array:
        winners = self.activations(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])
