"""Fusion as classification of score vectors, by scikit-learn. Both classes weigh the same."""

import warnings
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from polytrait.arrays import Array, State
from polytrait.fusion.base import thinned
from polytrait.fusion.normalisers import Normalising
from polytrait.scores.pairs import Pairs
from polytrait.scores.rates import Rates

_MOST_GENUINE, _MOST_IMPOSTORS = 2000, 4000


@dataclass(frozen=True)
class Classifying(Normalising):
    """A missing score is filled with the matcher's equal-error threshold, which favours neither class."""

    normalise: str = field(default="z-score", kw_only=True)

    def fit(self, pairs: Pairs, seed: int = 0) -> dict[str, Any]:
        state = super().fit(pairs)
        scaled = pairs.with_scores(self.scaled(state, pairs))
        state["neutral"] = np.array([_neutral(*sides) for sides in scaled.classes()])
        vectors = self.vectors(state, pairs)
        rows, weights = training_rows(vectors.sum(axis=1), pairs.genuine, seed)
        with warnings.catch_warnings(action="ignore"):  # of convergence, or of collinear matchers
            return state | self.learn(vectors[rows], pairs.genuine[rows], weights, seed)

    def vectors(self, state: State, pairs: Pairs) -> Array:
        return np.where(pairs.present, self.scaled(state, pairs), state["neutral"])

    def learn(self, vectors: Array, genuine: Array, weights: Array, seed: int) -> dict[str, Any]:
        raise NotImplementedError


def _neutral(genuine: Array, impostor: Array) -> float:
    if genuine.min() > impostor.max():
        return float(genuine.min() + impostor.max()) / 2
    return Rates(genuine, impostor).equal_error_threshold


def training_rows(totals: Array, genuine: Array, seed: int) -> tuple[Array, Array]:
    """A bounded sample, with the impostors whose totals are highest all in it, and weights that undo that."""
    impostors = np.flatnonzero(~genuine)
    is_hard = np.zeros(len(impostors), bool)
    count = min(len(impostors), _MOST_IMPOSTORS // 2)
    is_hard[np.argpartition(totals[impostors], -count)[-count:]] = True
    rest, hardest = impostors[~is_hard], impostors[is_hard]
    parts = [
        (thinned(np.flatnonzero(genuine), _MOST_GENUINE, seed), 1.0),
        (hardest, len(hardest) / len(impostors)),
        (thinned(rest, _MOST_IMPOSTORS // 2, seed), len(rest) / len(impostors)),
    ]
    rows = np.concatenate([own for own, _ in parts])
    weights = np.concatenate([np.full(len(own), share / max(len(own), 1)) for own, share in parts])
    return rows, weights * len(rows) / 2


def logistic_plane(vectors: Array, genuine: Array, weights: Array) -> Array:
    """The coefficients, then the intercept."""
    from sklearn.linear_model import LogisticRegression

    fitted = LogisticRegression(solver="newton-cholesky").fit(vectors, genuine, weights)
    return np.append(fitted.coef_, fitted.intercept_)


def height(planes: Array, vectors: Array) -> Array:
    return np.asarray(vectors @ planes[..., :-1].T + planes[..., -1])


class Logistic(Classifying):
    def learn(self, vectors: Array, genuine: Array, weights: Array, seed: int) -> State:
        return {"plane": logistic_plane(vectors, genuine, weights)}

    def fuse(self, state: State, pairs: Pairs) -> Array:
        return height(state["plane"], self.vectors(state, pairs))


class Discriminant(Logistic):
    def learn(self, vectors: Array, genuine: Array, weights: Array, seed: int) -> State:
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        # It takes no weights, so impostors are drawn by theirs.
        shares = np.where(genuine, 0, weights)
        rows = np.random.default_rng(seed).choice(len(shares), _MOST_IMPOSTORS, p=shares / shares.sum())
        rows = np.append(rows, np.flatnonzero(genuine))
        fitted = LinearDiscriminantAnalysis("lsqr", 1e-6, priors=[0.5, 0.5]).fit(vectors[rows], genuine[rows])
        return {"plane": np.append(fitted.coef_, fitted.intercept_)}


@dataclass(frozen=True)
class Learner(Classifying):
    """One of the learners below by name, or any scikit-learn classifier. It sees the sample unweighted."""

    estimator: Any = "svm"

    is_plain: ClassVar = False

    def learn(self, vectors: Array, genuine: Array, weights: Array, seed: int) -> dict[str, Any]:
        from sklearn.base import clone

        fewest = min(genuine.sum(), (~genuine).sum())
        made = (
            _named(self.estimator, fewest, seed) if isinstance(self.estimator, str) else clone(self.estimator)
        )
        copies = np.arange(len(vectors)).repeat(1 + (fewest < 2))  # stacking needs two of each to split
        return {"estimator": made.fit(vectors[copies], genuine[copies])}

    def fuse(self, state: dict[str, Any], pairs: Pairs) -> Array:
        estimator, vectors = state["estimator"], self.vectors(state, pairs)
        if hasattr(estimator, "decision_function"):
            return np.asarray(estimator.decision_function(vectors))
        shares = estimator.predict_proba(vectors).clip(1e-300)
        return np.asarray(np.log(shares[:, 1] / shares[:, 0]).clip(-40, 40))


def _named(name: str, fewest: int, seed: int) -> Any:
    from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree

    return {
        "svm": lambda: svm.SVC(),
        "mlp": lambda: neural_network.MLPClassifier([16], "tanh", solver="lbfgs", alpha=1, random_state=seed),
        "k-nn": lambda: neighbors.KNeighborsClassifier(min(15, fewest), weights="distance"),
        "decision-tree": lambda: tree.DecisionTreeClassifier(
            min_samples_leaf=min(5, fewest), random_state=seed
        ),
        "random-forest": lambda: ensemble.RandomForestClassifier(50, random_state=seed),
        "adaboost": lambda: ensemble.AdaBoostClassifier(random_state=seed),
        "stacking": lambda: ensemble.StackingClassifier(
            [("logistic", linear_model.LogisticRegression())]
            + [(other, _named(other, fewest, seed)) for other in ("svm", "decision-tree")],
            cv=int(np.clip(fewest, 2, 5)),
        ),
    }[name]()


@dataclass(frozen=True)
class LocalExperts(Classifying):
    """Logistic experts under a softmax gate, fitted by EM (Jacobs, Jordan, Nowlan and Hinton, 1991)."""

    experts: int = 3
    rounds: int = 15

    def learn(self, vectors: Array, genuine: Array, weights: Array, seed: int) -> State:
        from sklearn.linear_model import LogisticRegression

        centres = _centres(vectors, weights, self.experts, seed)
        count = len(centres)
        shares = 0.9 * np.eye(count)[_nearest(centres, vectors)] + 0.1 / count
        state = {"gate": np.zeros((count, vectors.shape[1] + 1))}
        for _ in range(self.rounds if count > 1 else 1):
            state["experts"] = np.array([logistic_plane(vectors, genuine, weights * own) for own in shares.T])
            if count > 1:
                owners = np.arange(count).repeat(len(vectors))
                gate = LogisticRegression().fit(
                    np.tile(vectors, (count, 1)), owners, (weights * shares.T).ravel()
                )
                # For two classes it gives the second's plane alone.
                state["gate"][-len(gate.coef_) :] = np.column_stack([gate.coef_, gate.intercept_])
            joint = self._log_shares(state, vectors, np.where(genuine, 1, -1)[:, None])
            shares = np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))
        return state

    def _log_shares(self, state: State, vectors: Array, sign: Array | int) -> Array:
        return np.asarray(
            height(state["gate"], vectors) - np.logaddexp(0, -sign * height(state["experts"], vectors))
        )

    def fuse(self, state: State, pairs: Pairs) -> Array:
        vectors = self.vectors(state, pairs)
        genuine, impostor = (
            np.logaddexp.reduce(self._log_shares(state, vectors, s), axis=1) for s in (1, -1)
        )
        return np.asarray(genuine - impostor)


@dataclass(frozen=True)
class Selection(Classifying):
    """In each region of the scores, the one matcher that is best there decides (Kuncheva, KES 2000)."""

    regions: int = 12

    def learn(self, vectors: Array, genuine: Array, weights: Array, seed: int) -> State:
        lines = np.array([logistic_plane(column[:, None], genuine, weights) for column in vectors.T])
        ratios = vectors * lines[:, 0] + lines[:, 1]
        losses = np.logaddexp(0, np.where(genuine[:, None], -ratios, ratios)) * weights[:, None]
        centres = _centres(vectors, weights, self.regions, seed)
        regions = np.eye(len(centres))[_nearest(centres, vectors)]
        return {"lines": lines, "centres": centres, "losses": regions.T @ losses}

    def fuse(self, state: State, pairs: Pairs) -> Array:
        vectors = self.vectors(state, pairs)
        losses = np.where(pairs.present, state["losses"][_nearest(state["centres"], vectors)], np.inf)
        ratios = vectors * state["lines"][:, 0] + state["lines"][:, 1]
        return np.asarray(ratios[np.arange(len(pairs)), losses.argmin(axis=1)])


def _centres(vectors: Array, weights: Array, count: int, seed: int) -> Array:
    from sklearn.cluster import KMeans

    means = KMeans(min(count, len(np.unique(vectors, axis=0))), n_init=3, random_state=seed)
    return np.asarray(means.fit(vectors, sample_weight=weights).cluster_centers_)


def _nearest(centres: Array, vectors: Array) -> Array:
    return np.asarray(((centres**2).sum(axis=1) - 2 * vectors @ centres.T).argmin(axis=1))
