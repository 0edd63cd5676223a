import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, rankdata
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import log_loss, roc_auc_score, roc_curve, top_k_accuracy_score

import polytrait
from polytrait.scores.pairs import ranks_within
from polytrait.scores.rates import Rates

tied_scores = st.lists(st.integers(-5, 5).map(float), min_size=1, max_size=25).map(np.array)


@given(tied_scores, tied_scores, st.floats(0, 0.99))
def test_rates_agree_with_scikit_learn(genuine, impostor, fmr):
    truth, scores = np.repeat([1, 0], [len(genuine), len(impostor)]), np.append(genuine, impostor)
    rates, (accepted, found, _) = Rates(genuine, impostor), roc_curve(truth, scores, drop_intermediate=False)
    gaps = abs(1 - found - accepted)
    assert np.isclose(rates.eer, ((1 - found + accepted) / 2)[gaps < gaps.min() + 1e-12]).any()
    assert rates.auc == pytest.approx(roc_auc_score(truth, scores))
    assert rates.fnmr(rates.threshold_at(fmr)) == pytest.approx(1 - found[accepted <= fmr + 1e-12].max())
    weights = 1 / np.where(truth, len(genuine), len(impostor))
    best = IsotonicRegression().fit(scores, truth, weights).predict(scores)
    assert rates.least_cllr == pytest.approx(
        log_loss(truth, best, sample_weight=weights) / np.log(2), abs=1e-9
    )


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from([0, 1, 2, np.nan])), min_size=1))
def test_ranks_agree_with_scipy(rows):
    groups, values = np.array([g for g, _ in rows]), np.array([v for _, v in rows], float)
    for group in set(groups):
        expected = rankdata(-values[groups == group], "max", nan_policy="omit")
        np.testing.assert_equal(ranks_within(groups, values)[groups == group], expected)


def system(people=200, copies=1):
    scores = np.random.default_rng(0).normal(size=(people, people)) + 2.5 * np.eye(people)
    names = [f"p{n}" for n in range(people)]
    return scores, polytrait.ScoreSet.from_matrix(np.tile(scores, (copies, 1)), names * copies, names)


def test_cmc_and_cllr_agree_with_scikit_learn():
    scores, named = system()
    found, truth = polytrait.metrics(named), np.eye(200).ravel()
    for rank, within in found.cmc.items():
        assert within.value == pytest.approx(100 * top_k_accuracy_score(range(200), scores, k=rank))
    expected = log_loss(truth, 1 / (1 + np.exp(-scores.ravel())), sample_weight=np.where(truth, 199, 1))
    assert found.cllr.value == pytest.approx(expected / np.log(2))


def test_intervals_are_over_people_and_not_over_scores():
    once, often = (polytrait.metrics(system(copies=copies)[1]) for copies in (1, 10))
    expected = np.array(binom.interval(0.95, 200, once.cmc[1].value / 100)) / 2
    assert once.cmc[1].interval == pytest.approx(expected, abs=1)
    assert often.cmc[1].interval == pytest.approx(expected, abs=1)
    assert often.eer.interval == pytest.approx(once.eer.interval, abs=0.5)
    for found in (once.eer, once.auc, once.cllr, once.fnmr_at_fmr[0.01], once.fnir_at_fpir[0.1]):
        assert found.interval[0] < found.value < found.interval[1]


def test_open_set_rates_use_strangers_and_a_failure_is_an_error():
    strangers = [[n, 0] for n in range(1, 11)]
    scores = np.array([[9.5, 0], [8, 0], [20, 20], [np.nan, np.nan], *strangers])
    named = polytrait.ScoreSet.from_matrix(scores, ["a"] * 4 + [f"s{n}" for n in range(10)], ["a", "b"])
    found = json.loads(polytrait.metrics(named).to_json())
    assert (found["fnir_at_fpir"], found["cmc"]["1"], found["failures"]) == ({"0.1": 75}, 50, 2)
    assert polytrait.metrics(named, skip_failures=True).cmc[1].value == pytest.approx(200 / 3)


def test_no_error_seen_still_leaves_doubt():
    found = polytrait.metrics(genuine=np.full(20, -1.0), impostor=np.zeros(50), distance=True)
    assert (found.eer.value, found.cmc, found.people) == (0, {}, None)
    assert found.eer.interval == pytest.approx((0, 16.1), abs=0.1)
