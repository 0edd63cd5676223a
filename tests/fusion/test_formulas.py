"""Each method against a worked example or a closed form."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats

import polytrait
from polytrait.fusion.evidence import sugeno_lambda
from polytrait.fusion.methods import METHODS, configured, parse_method
from polytrait.fusion.normalisers import biweight, hampel
from polytrait.scores.pairs import Pairs

nan = np.nan
# Li and Jain's Encyclopedia of Biometrics, "Fusion, Rank-Level": users A to E.
RANKS = np.array([[2, 3, 2], [4, 5, 3], [5, 1, 4], [1, 2, 1], [4, 4, 5]])


def search(scores):
    scores = np.array(scores, float)
    return Pairs.of_matrices(scores.T[:, None], np.zeros((1, len(scores)), bool))


@pytest.mark.parametrize(
    ("normalise", "expected"),
    [
        ("min-max", [0, 0.3, 0.5, 1]),
        ("decimal", [0, 0.06, 0.1, 0.2]),
        ("z-score", stats.zscore([0, 6, 12, 20, 2, 10])[[0, 1, 5, 3]]),
        ("median-mad", (np.array([0, 6, 10, 20]) - 8) / 5),
        # The classes overlap from 6 to 10, and both err once in three at 10, so the centre is 8.
        ("double-sigmoid", 1 / (1 + np.exp(-2 * (np.array([0, 6, 10, 20]) - 8) / 2))),
        ("two-quadrics", [0, 0.3**2 / 0.4, 0.4 + np.sqrt(0.6 * 0.1), 1]),
        ("logistic", 1 / (1 + 99 * np.exp(-np.log(99) / 0.4 * np.array([0, 0.3, 0.5, 1])))),
    ],
)
def test_normalisers(listed, fused, normalise, expected):
    found = fused("sum", listed([6, 12, 20], [0, 2, 10]), listed([0, 6, 10, 20]), normalise=normalise)
    assert found == pytest.approx(expected)


def test_robust_estimators_solve_their_equations_and_ignore_outliers(listed, fused):
    scores = np.append(np.random.default_rng(0).normal(5, 2, 1000), [1e4] * 20)
    a, b, c = np.quantile(abs(scores - np.median(scores)), [0.7, 0.85, 0.95])

    def influence(u):
        return np.sign(u) * np.select(
            [abs(u) < a, abs(u) < b, abs(u) < c], [abs(u), a, a * (c - abs(u)) / (c - b)]
        )

    def tukey(u):
        return u * (1 - np.minimum((u / 9 / stats.median_abs_deviation(scores)) ** 2, 1)) ** 2

    for estimator, psi in ((hampel, influence), (biweight, tukey)):
        assert estimator(scores)[0] == pytest.approx(
            optimize.brentq(lambda m, psi=psi: psi(scores - m).sum(), 4, 6)
        )
    assert biweight(scores)[1] == pytest.approx(2, rel=0.05)
    pairs, (location, scale) = listed(scores, [0]), hampel(scores)
    found = fused("sum", pairs, listed([location, location + 100 * scale]), normalise="tanh")
    assert found == pytest.approx([0.5, (np.tanh(1) + 1) / 2])
    assert fused("sum", listed(scores), listed([5, 7]), normalise="biweight") == pytest.approx(
        [0, 1], abs=0.1
    )


@pytest.mark.parametrize(
    ("name", "expected"), [("sum", 1.5), ("product", 0.072), ("max", 0.9), ("min", 0.2), ("median", 0.4)]
)
def test_fixed_rules(listed, fused, name, expected):
    assert fused(name, listed([[0.2, 0.9, 0.4]]), normalise="none") == pytest.approx([expected])


def test_a_missing_score_changes_neither_the_mean_nor_the_spread_of_impostors_sums(listed, fused):
    scores = np.random.default_rng(0).normal([9, 5, 0], size=(8000, 3))
    scores[4000:, 2] = nan
    whole, lacking = fused("sum", listed([], scores), normalise="none").reshape(2, -1)
    assert [lacking.mean(), lacking.std()] == pytest.approx([whole.mean(), whole.std()], abs=0.1)


def test_weights_by_hand_by_error_and_by_quality(listed, fused):
    pairs = listed([[1, 0], [1, 0]], quality=np.array([[0.9, 0.2], [0.3, 0.6]]))
    assert fused("weighted-sum", pairs, normalise="none", weights="3,1") == pytest.approx([0.75, 0.75])
    assert fused("quality-weighted", pairs, normalise="none", weights=[1, 1]) == pytest.approx([0.75, 0.25])
    # EERs of 0 and 1/2, each with half an error in two added.
    training = listed([[1, 1], [1, 0]], [[0, 1], [0, 0]])
    assert fused("weighted-sum", training, pairs) == pytest.approx([0.75, 0.75])


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("highest-rank", {}, [2, 3, 1, 1, 4]),
        ("borda", {}, [7, 12, 10, 4, 13]),
        ("weighted-borda", {"weights": [0.5, 0.15, 0.35]}, [2.15, 3.8, 4.05, 1.15, 4.35]),
    ],
)
def test_the_encyclopedias_rank_tables(fused, name, options, expected):
    assert -fused(name, search(-RANKS), **options) == pytest.approx(expected, abs=0.001)


def test_the_encyclopedias_bayes_fuse(fused):
    chances = np.array([[80, 10, 6, 2, 2], [50, 42, 6, 1, 1], [60, 20, 8, 7, 5]]) * 100
    # Reference 0 is genuine, and each matcher gives it each rank that often.
    places = np.array([np.repeat(np.arange(5), own) for own in chances])
    training = Pairs.of_matrices(
        -((places[..., None] + np.arange(5)) % 5), np.tile(np.arange(5) == 0, (10_000, 1))
    )
    found = fused("bayes-fuse", training, search(-RANKS))
    assert found == pytest.approx([-6.34, -10.93, -6.48, 1.47, -11.43], abs=0.01)


def test_nanson_and_quota_borda_elect_a_majoritys_choice_where_borda_does_not(fused):
    ballots = search(-np.array([[1, 1, 1, 3, 3], [2, 2, 2, 1, 1], [3, 3, 3, 2, 2]]))
    assert fused("borda", ballots).argmax() == 1
    for name in ("nanson", "quota-borda"):
        assert -fused(name, ballots) == pytest.approx([1, 2, 3], abs=0.001)


def test_decision_rules_have_their_truth_tables(listed, fused):
    training, votes = (
        listed([[2] * 3], [[0] * 3, [0.5] * 3]),
        np.array(list(itertools.product([0, 1], repeat=3))),
    )
    for name, options, expected in [
        ("and", {}, votes.all(axis=1)),
        ("or", {}, votes.any(axis=1)),
        ("majority", {}, votes.sum(axis=1) >= 2),
        ("weighted-vote", {"weights": [3, 2, 1]}, votes @ [3, 2, 1] > 3),
    ]:
        assert (fused(name, training, listed(0.5 + votes), **options) >= 0).tolist() == expected.tolist()
    assert (fused("majority", training, listed([[1, nan, nan], [1, 0, nan]])) >= 0).tolist() == [True, False]


def test_boosting_has_the_papers_weights(fused):
    right = np.arange(90) < np.array([[69], [82], [87]])
    scores = np.stack([right * 1.0, np.zeros((3, 90))], axis=2)
    training = Pairs.of_matrices(scores, np.tile([True, False], (90, 1)))
    assert fused("boosting", training, search(np.eye(3))) == pytest.approx([0.2899, 0.3445, 0.3656], abs=1e-4)


def test_conciliation(listed, fused):
    # Biases 0.2 and 0.4 and precisions 4 to 1 for clients; -0.2 and -0.1, and 1 to 1, for impostors.
    training = listed([[0.7, 0.4], [0.9, 0.8]], [[0.1, 0], [0.3, 0.2]])
    found = fused("conciliation", training, listed([[0.7, 0.5], [0.3, 0.3]]), normalise="none")
    assert found == pytest.approx([0.9, 0.15])


def test_dempster_shafer_is_dempsters_rule(listed, fused):
    training, beliefs = listed([[1, 1]] * 5, [[0, 0]] * 5), (0.9, 0.3)
    one, other = ({"g": 0.8 * b, "i": 0.8 * (1 - b), "gi": 0.2} for b in beliefs)
    meets = [(set(x) & set(y), one[x] * other[y]) for x in one for y in other]
    genuine, impostor = (sum(mass for common, mass in meets if kind in common) for kind in "gi")
    found = fused("dempster-shafer", training, listed([beliefs]), normalise="none")
    assert found == pytest.approx([np.log(genuine / impostor)])


def test_fuzzy_integrals(listed, fused):
    # Tahani and Keller's densities, IEEE TSMC 20(3), 1990.
    assert sugeno_lambda(np.array([0.1, 0.3, 0.2])) == pytest.approx(3.109, abs=0.001)
    pairs, options = listed([[0.6, 0.7, 0.1]]), {"normalise": "none", "weights": [1, 3, 2], "total": 0.6}
    assert fused("sugeno-integral", pairs, **options) == pytest.approx([0.4933], abs=1e-4)
    assert fused("choquet-integral", pairs, **options) == pytest.approx(
        [0.1 * 0.3 + 0.5 * 0.4933 + 0.1], abs=1e-4
    )
    assert fused("choquet-integral", pairs, **options | {"total": 1}) == pytest.approx([2.9 / 6])


def test_a_tree_is_its_methods_in_turn(listed):
    tree = parse_method("Sum(max(a, 2), c)", {"normalise": "none"}, ["a", "b", "c"])
    pairs = listed([[1, 5, 2], [4, 0, 3], [nan, nan, nan]])
    np.testing.assert_equal(tree.fuse(tree.fit(pairs), pairs), [7, 7, nan])


@pytest.mark.parametrize(
    "text", ["sum(a)", "sum(a, b", "sum(a, b))", "sum(a, x)", "(a, b)", "sum(a,,b)", "sum(" * 99]
)
def test_a_bad_tree_is_refused(text):
    with pytest.raises(ValueError, match=r"tree|bracket|unknown method"):
        parse_method(text, {}, ["a", "b"])


def test_the_cascade_narrows_and_stops_once_sure(listed):
    random = np.random.default_rng(0)
    training = listed(random.normal(4, size=(500, 2)), random.normal(size=(5000, 2)))
    cascade, whole = configured("cascade", {"sure": 5}, 2), METHODS["likelihood-ratio"].method
    state, unsure = cascade.fit(training), search([[2.2, 0], [2, 5], [0, 5], [-1, 0]])
    for pairs, expected in ((unsure, [1, 1, 0, 0]), (search([[5, 0], [0, 5], [0, 0]]), [0, 0, 0])):
        assert [asked.tolist() for asked, _ in cascade.stages(state, pairs)] == [[1] * len(pairs), expected]
    assert replace(cascade, keep=1).fuse(state, unsure) == pytest.approx(whole.fuse(state, unsure))


def test_features_concatenate_to_a_weighted_mean_of_cosines():
    random = np.random.default_rng(0)
    parts = [random.normal(size=(2, 5)), 100 * random.normal(size=(2, 9))]
    cosines = [a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in parts]
    one, other = polytrait.fuse_features(parts, weights=[3, 1])
    assert one @ other == pytest.approx(np.average(cosines, weights=[3, 1]), abs=1e-6)
    assert polytrait.fuse_features([[2, 0], [0, 9]], weights=[3, 4], how="average") == pytest.approx(
        [0.6, 0.8]
    )
    with pytest.raises(polytrait.PolytraitError, match="cannot average"):
        polytrait.fuse_features(parts, how="average")
