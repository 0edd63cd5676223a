"""A-Stacking and A-Bagging (Agarwal and Chowdary, Expert Systems with Applications 146, 2020).

Both set a part of the data aside, cluster the rest, and train one expert on each cluster.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.cluster import KMeans
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from polytrait.arrays import Array


def usual_learners(seed: int | None) -> list[tuple[str, Any]]:
    """Those that `AStacking` chooses among by default."""
    return [
        ("svm", make_pipeline(StandardScaler(), SVC(kernel="linear"))),
        ("forest", RandomForestClassifier(50, random_state=seed)),
        ("bayes", GaussianNB()),
    ]


class _ClusteredEnsemble(ClassifierMixin, BaseEstimator):
    n_clusters: int
    validation_size: float
    random_state: Any

    def _learners(self, seed: int) -> Sequence[Any]:
        raise NotImplementedError

    def _fit_experts(self, X: Any, y: Any) -> tuple[Array, Array]:
        """Returns the validation part. Classes are numbered from here on."""
        X, y = validate_data(self, X, y, ensure_min_samples=2)
        check_classification_targets(y)
        if not 0 < self.validation_size < 1:
            raise ValueError(f"validation_size is {self.validation_size}, and must be between 0 and 1")
        self.classes_, y = np.unique(y, return_inverse=True)
        random = check_random_state(self.random_state)
        aside, learned = np.zeros(len(y), bool), np.ones(len(y), bool)
        for label in range(len(self.classes_)):
            own = random.permutation(np.flatnonzero(y == label))
            chosen = own[: np.clip(round(self.validation_size * len(own)), 1, max(len(own) - 1, 1))]
            aside[chosen], learned[chosen] = True, len(own) == 1  # a class's only sample serves both parts
        seed, clusters = random.randint(2**31 - 1), min(self.n_clusters, len(np.unique(X[learned], axis=0)))
        self.clusters_ = np.full(len(y), -1)
        self.clusters_[learned] = KMeans(clusters, n_init=10, random_state=seed).fit_predict(X[learned])
        self.estimators_, accuracies = [], []
        for cluster in np.unique(self.clusters_[learned]):
            members = self.clusters_ == cluster
            learners = self._learners(seed) if np.ptp(y[members]) else [DummyClassifier()]
            fitted = [clone(learner).fit(X[members], y[members]) for learner in learners]
            scores = [expert.score(X[aside], y[aside]) for expert in fitted]
            self.estimators_.append(fitted[int(np.argmax(scores))])
            accuracies.append(max(scores))
        self.accuracies_ = np.array(accuracies)
        return X[aside], y[aside]

    def _votes(self, X: Array) -> Array:
        """(samples, experts, classes), with a 1 for each expert's answer."""
        return np.stack(
            [np.eye(len(self.classes_))[expert.predict(X)] for expert in self.estimators_], axis=1
        )

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False)

    def predict_proba(self, X: Any) -> Array:
        raise NotImplementedError

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])


class ABagging(_ClusteredEnsemble):
    """One kind of learner, and a vote in which each expert weighs as its accuracy on the validation part.

    Args:
        estimator: By default a decision tree, as in plain bagging.

    Attributes:
        clusters_: Each sample's cluster, or -1 if it was set aside.
        estimators_: The experts. That of a cluster with one class always answers that class.
        accuracies_: Theirs on the validation part.
    """

    def __init__(
        self,
        estimator: Any = None,
        n_clusters: int = 3,
        validation_size: float = 0.2,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_clusters = n_clusters
        self.validation_size = validation_size
        self.random_state = random_state

    def _learners(self, seed: int) -> Sequence[Any]:
        return [DecisionTreeClassifier(random_state=seed) if self.estimator is None else self.estimator]

    def fit(self, X: Any, y: Any) -> Self:
        self._fit_experts(X, y)
        return self

    def predict_proba(self, X: Any) -> Array:
        """The share of the vote."""
        votes = self._votes(self._checked(X))
        return np.asarray(np.average(votes, axis=1, weights=self.accuracies_ + 1e-12))


class AStacking(_ClusteredEnsemble):
    """Each cluster's best learner on the validation part, and a meta-classifier of their answers there.

    Args:
        estimators: Named learners; by default a linear SVM, a random forest and naive Bayes.
        final_estimator: Logistic regression by default.

    Attributes:
        final_estimator_: Its fitted copy. The rest are as for `ABagging`.
    """

    def __init__(
        self,
        estimators: Sequence[tuple[str, Any]] | None = None,
        final_estimator: Any = None,
        n_clusters: int = 3,
        validation_size: float = 0.2,
        random_state: Any = None,
    ) -> None:
        self.estimators = estimators
        self.final_estimator = final_estimator
        self.n_clusters = n_clusters
        self.validation_size = validation_size
        self.random_state = random_state

    def _learners(self, seed: int) -> Sequence[Any]:
        return [learner for _, learner in self.estimators or usual_learners(seed)]

    def fit(self, X: Any, y: Any) -> Self:
        aside, labels = self._fit_experts(X, y)
        final = LogisticRegression() if self.final_estimator is None else clone(self.final_estimator)
        self.final_estimator_ = final.fit(self._votes(aside).reshape(len(aside), -1), labels)
        return self

    def predict_proba(self, X: Any) -> Array:
        votes = self._votes(self._checked(X))
        return np.asarray(self.final_estimator_.predict_proba(votes.reshape(len(votes), -1)))
