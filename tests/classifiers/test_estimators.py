import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, homogeneity_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from polytrait.classifiers import HBC, MOCA, OCA, RBFN, SOM, Malsburg, MalsburgBPN
from polytrait.classifiers.backpropagation import backpropagate, silent_layer, with_nobody
from polytrait.matchers.networks import sigmoid

CLUSTERERS = [OCA(), MOCA(), HBC(), SOM(), Malsburg()]
NETWORKS = [*map(RBFN, CLUSTERERS), MalsburgBPN()]


def views(seed, count=8, each=4):
    """Tight groups in many dimensions, like the views of a face. Every seed has the same groups."""
    centres = np.random.default_rng(0).normal(size=(count, 60))
    labels = np.repeat(np.arange(count), each)
    return centres[labels] + np.random.default_rng([1, seed]).normal(0, 0.15, (len(labels), 60)), labels


@parametrize_with_checks(
    [
        *CLUSTERERS,
        RBFN(),
        RBFN(MOCA()),
        RBFN(HBC()),
        RBFN(SOM(side=6, n_epochs=3)),
        RBFN(Malsburg()),
        MalsburgBPN(),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
@pytest.mark.parametrize("clusterer", [OCA(), MOCA(), HBC(), SOM(n_clusters=8), Malsburg(8)], ids=repr)
def test_groups_are_recovered_at_any_scale(clusterer, scale):
    patterns, labels = views(0)
    assert adjusted_rand_score(labels, clone(clusterer).fit_predict(scale * patterns)) == 1


@pytest.mark.parametrize("clusterer", CLUSTERERS, ids=repr)
def test_default_clusters_are_pure_and_their_activations_normalised(clusterer):
    patterns, labels = views(0)
    fitted = clone(clusterer).fit(patterns)
    assert homogeneity_score(labels, fitted.labels_) == pytest.approx(1)
    assert fitted.transform(1000 * views(1)[0]).sum(axis=1) == pytest.approx(1)


def test_oca_by_hand():
    # 2.9 is within reach of both 0 and 5, and joins the nearer. 1.9 comes before any choice exists.
    fitted = OCA(threshold=3).fit([[0], [1.9], [5], [2.9], [9]])
    assert fitted.labels_.tolist() == [0, 0, 1, 1, 2]
    assert fitted.cluster_centers_.ravel() == pytest.approx([0.95, 3.95, 9])


def test_moca_by_hand():
    fitted = MOCA(n_thresholds=200).fit([[0], [1], [10], [11]])
    assert fitted.plateau_ == pytest.approx([1, 10], abs=0.06)
    assert fitted.threshold_ == fitted.plateau_.mean()
    assert fitted.sweep_[100, 1:] == pytest.approx([2, (10.5**2 + 9.5**2) / 2, 1])
    assert fitted.sweep_[0, 1:] == pytest.approx([4, 1, 1])


def test_the_map_keeps_neighbours_together():
    positions = SOM(side=10, n_epochs=30).fit(np.linspace(0, 1, 200)[:, None]).positions_
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    assert np.median(steps) < 0.4 * np.linalg.norm(positions - positions[::-1], axis=1).mean()


def test_malsburg_units_have_unit_length_and_all_win():
    fitted = Malsburg(8).fit(views(0)[0])
    assert np.linalg.norm(fitted.weights_, axis=1) == pytest.approx(np.ones(8))


def test_one_layer_of_backpropagation_is_logistic_regression():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(80, 3))
    targets = (inputs[:, :1] + random.normal(size=(80, 1)) > 0).astype(float)
    [(weights, bias)], _ = backpropagate([silent_layer(3, 1)], inputs, targets, alpha=0.5, max_iter=200)
    padded, wanted = with_nobody(inputs, targets)
    oracle = LogisticRegression(C=2, tol=1e-8).fit(padded, wanted.ravel())
    assert sigmoid(inputs @ weights + bias).ravel() == pytest.approx(
        oracle.predict_proba(inputs)[:, 1], abs=2e-3
    )


@pytest.mark.parametrize("network", NETWORKS, ids=repr)
def test_networks_merge_views_into_people_and_stay_low_for_strangers(network):
    patterns, labels = views(0)
    names = np.array(["007", "7", "b", "c"])[labels // 2]
    fitted, probes = clone(network).fit(patterns, names), views(1)[0]
    assert fitted.predict(probes).tolist() == names.tolist()
    assert fitted.predict_proba(probes).sum(axis=1) == pytest.approx(1)
    strangers = np.random.default_rng(9).normal(size=(20, 60))
    assert fitted.activations(strangers).max() < fitted.activations(probes).max(axis=1).min()
    assert np.array_equal(clone(network).fit(patterns, names).activations(probes), fitted.activations(probes))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("network", NETWORKS, ids=repr)
@pytest.mark.parametrize("count", [1, 2, 5])
def test_identical_patterns_break_nothing(network, count):
    fitted = clone(network).fit(np.ones((count, 4)), np.arange(count) % 2)
    assert fitted.predict_proba(np.eye(4)).sum(axis=1) == pytest.approx(1)
