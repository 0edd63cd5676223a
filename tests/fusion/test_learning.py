"""Methods that learn, on scores whose best fusion is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

import polytrait
from polytrait.fusion.base import Method
from polytrait.fusion.folds import fit_and_fuse
from polytrait.fusion.learners import Learner
from polytrait.fusion.methods import METHODS
from polytrait.scores.pairs import Pairs

MEANS, POINTS = np.array([2.0, 1.5]), np.array([[0, 0], [1, 1], [2, 0.5], [0.5, 1.5], [2, 2]])


def gaussians(listed, correlation=0.0, size=4000, seed=0):
    genuine, impostor = (
        stats.multivariate_normal(m, [[1, correlation], [correlation, 1]]) for m in (MEANS, 0 * MEANS)
    )
    pairs = listed(genuine.rvs(size, seed), impostor.rvs(2 * size, seed + 1))
    return pairs, lambda points: genuine.logpdf(points) - impostor.logpdf(points)


@pytest.mark.parametrize(
    ("name", "correlation"),
    [
        *((name, 0) for name in ("likelihood-ratio", "tree", "adaptive-llr")),
        *((name, 0.6) for name in ("copula", "joint-likelihood-ratio", "logistic", "lda", "local-experts")),
    ],
)
def test_gaussian_scores_give_the_closed_form_ratio(listed, fused, name, correlation):
    training, ratio = gaussians(listed, correlation)
    points = replace(listed(POINTS), reference=np.full(len(POINTS), 10**6))
    assert fused(name, training, points) == pytest.approx(ratio(POINTS), abs=0.4)


@pytest.mark.parametrize("name", ["likelihood-ratio", "joint-likelihood-ratio", "copula"])
def test_a_discrete_component_keeps_its_own_ratio(listed, fused, name):
    random = np.random.default_rng(0)
    training = listed([*[0] * 100, *random.normal(size=900)], [*[0] * 1600, *random.normal(size=400)])
    assert fused(name, training, listed([0, 0.01])) == pytest.approx(np.log([0.1 / 0.8, 0.9 / 0.2]), abs=0.3)


@pytest.mark.parametrize(
    "name", [name for name, (_, method) in METHODS.items() if isinstance(method, Learner)]
)
def test_learners_come_near_the_best_possible(listed, fused, name):
    training, (probes, ratio) = gaussians(listed, size=300)[0], gaussians(listed, size=1000, seed=5)
    best = roc_auc_score(probes.genuine, ratio(probes.scores))
    assert roc_auc_score(probes.genuine, fused(name, training, probes)) > best - 0.05


def test_a_learner_is_scikit_learns(listed):
    training, method = gaussians(listed, size=100)[0], Learner(SVC(C=3, tol=1e-8), normalise="none")
    expected = SVC(C=3, tol=1e-8).fit(training.scores, training.genuine).decision_function(POINTS)
    assert method.fuse(method.fit(training), listed(POINTS)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["local-experts", "selection"])
def test_local_methods_follow_the_matcher_that_is_right_in_each_region(listed, fused, name):
    random, genuine = np.random.default_rng(0), np.arange(1200) < 600
    side, noise = random.choice([-9, 9], 1200), random.normal(size=(1200, 3)) * [0.1, 1, 1]
    told = np.where(genuine, 3, -3)
    scores = noise * np.column_stack([side * 0 + 1, np.where(side < 0, 1, 3), np.where(side > 0, 1, 3)])
    scores += np.column_stack([side, told * (side < 0), told * (side > 0)])
    pairs = listed(scores[:600], scores[600:])
    errors = {method: np.mean((fused(method, pairs) > 0) != genuine) for method in (name, "logistic")}
    assert errors[name] < errors["logistic"] / 3


@pytest.mark.parametrize(("name", "axis"), [("user-specific", 2), ("adaptive-llr", 2), ("adaptive-llr", 1)])
def test_adaptive_methods_take_off_a_references_or_a_probes_own_bias(fused, name, axis):
    random, mates = np.random.default_rng(0), np.tile(np.eye(100, dtype=bool), (2, 1))
    fair = random.normal(size=(1, *mates.shape)) + 3 * mates
    biased = fair + np.expand_dims(random.normal(0, 2, (1, fair.shape[axis])), 3 - axis)
    found, best, plain = (
        roc_auc_score(mates.ravel(), s.ravel())
        for s in (fused(name, Pairs.of_matrices(biased, mates)), fair, biased)
    )
    assert plain + 0.05 < best - 0.02 < found


@pytest.mark.parametrize("name", METHODS)
def test_every_method_bears_gaps_constants_infinities_and_few_scores(name):
    random, mates = np.random.default_rng(0), np.eye(4, dtype=bool)
    scores = random.normal(size=(3, 4, 4)) + 9 * mates
    scores[2], scores[0, 0, 0], scores[1, 1], scores[:, 3, 0] = 7, np.inf, np.nan, np.nan
    pairs = Pairs.of_matrices(scores, mates)
    for training in (pairs, pairs.rows(pairs.probe == 2)):
        found = fit_and_fuse(METHODS[name].method, training, pairs, "abc", 0)
        assert np.flatnonzero(~np.isfinite(found)).tolist() == [12]


def matchers(lead=3.0, people=30):
    random, names = np.random.default_rng(0), [f"p{n:02}" for n in range(people)]
    scores = random.normal(size=(2, 2 * people, people)) + lead * np.tile(np.eye(people), (2, 1))
    return [polytrait.ScoreSet.from_matrix(s, names * 2, names, name=f"m{n}") for n, s in enumerate(scores)]


def test_no_fit_sees_the_person_that_it_scores_nor_any_truth_when_scoring():
    class Spy(Method):
        def fit(self, pairs, seed=0):
            return {"people": pairs.probe // 2}

        def fuse(self, state, pairs):
            return 1.0 + np.isin(pairs.probe // 2, state["people"]) + pairs.genuine

    for folds in (None, 2, 30):
        assert (polytrait.fuse(matchers(), method=Spy(), folds=folds).scores.scores == 1).all()


def test_the_default_finds_nothing_in_noise_and_beats_each_matcher_otherwise():
    assert polytrait.metrics(polytrait.fuse(matchers(lead=0, people=100))).auc.value == pytest.approx(
        0.5, abs=0.06
    )
    given = matchers(lead=2.5, people=100)
    assert polytrait.metrics(polytrait.fuse(given)).eer.value < 0.6 * min(
        polytrait.metrics(m).eer.value for m in given
    )


def test_training_files_stand_in_for_folds():
    low, high = matchers(), [one.with_scores("high", one.scores + 100) for one in matchers()]
    once, shifted = (polytrait.fuse(s, method="sum", normalise="z-score", train=low) for s in (low, high))
    assert (shifted.scores.scores > once.scores.scores + 100).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "unknown method 'best'"),
        ({"method": "borda", "normalise": "tanh"}, "borda has no option 'normalise'"),
        ({"method": "product", "normalise": "z-score"}, "needs scores from 0 to 1"),
        ({"method": "weighted-sum", "weights": [1]}, "weights must be 2 numbers"),
        ({"method": "cascade", "keep": 2}, "keep is 2"),
        ({"folds": 31}, "too few people"),
        ({"distance": ["x.csv"]}, "not among the score files"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(polytrait.PolytraitError, match=message):
        polytrait.fuse(matchers(), **options)


def test_distances_that_are_not_declared_are_refused():
    with pytest.raises(polytrait.PolytraitError, match=r"m0: genuine pairs are less alike.*--distance"):
        polytrait.fuse(matchers(lead=-3))
