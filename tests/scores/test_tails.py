import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_curve

from polytrait.scores.rates import Rates, rank_1_error
from polytrait.scores.tails import Prior, Tail, without_twin


@pytest.mark.parametrize("law", [stats.expon, stats.norm, stats.gumbel_r, stats.logistic])
def test_a_fitted_tail_does_not_understate_what_it_never_saw(law):
    tail = Tail(-9, 0.01).updated(law.rvs(size=5000, random_state=0), pairs=1000)
    assert tail.surprise(law.isf(1e-6)) < -np.log(1e-6)


def test_few_people_cannot_talk_a_prior_down_but_can_raise_it():
    scores, prior = stats.expon.rvs(size=100, random_state=0), Tail(20, 5)
    assert prior.updated(scores, pairs=3).scale > 4.5
    assert prior.updated(20 * scores, pairs=3).scale > 15


def test_no_number_of_unlike_people_talks_a_firm_prior_far_down():
    scores = stats.expon.rvs(size=20_000, random_state=0)
    assert Prior(Tail(20, 5), 50).tail_after(scores, pairs=10**4).scale == 4
    assert Prior(Tail(20, 5), 50, firmness=0).tail_after(scores, pairs=10**4).scale < 1.3


def test_a_twin_is_left_out_but_a_sensor_that_flatters_everyone_is_not():
    assert without_twin(np.array([[0, 40, 1.0]]), Tail(0, 1)).tolist() == [[0, 1]]
    assert without_twin(np.array([[38, 40, 39.0]]), Tail(0, 1)).shape == (1, 3)


@pytest.mark.parametrize(("minority", "stretch"), [(50, 3), (200, 5), (1000, 2)])
def test_a_stranger_who_resembles_a_minority_is_far_less_often_surprising(minority, stretch):
    tail, scores = Tail(np.log(10), 1), np.random.default_rng(0).exponential(size=(1000, 1000))
    scores[:, :minority] *= stretch
    bar = np.log(1000 / 0.001)
    alone = np.mean(tail.surprise(scores).max(axis=1) > bar)
    assert np.mean([tail.surprise_among(row, row, 1000).max() > bar for row in scores]) < alone / 5


@pytest.mark.parametrize("seed", range(20))
def test_runners_up_never_raise_a_surprise_nor_change_the_order(seed):
    tail, scores = Tail(2, 1), np.sort(np.random.default_rng(seed).exponential(seed / 5 + 0.5, size=100))
    surprise = tail.surprise_among(scores, scores, 100)
    assert (surprise <= tail.surprise(scores)).all()
    assert (np.diff(surprise) > 0).all()


def test_a_person_and_their_twin_are_no_runners_up():
    tail, scores = Tail(np.log(10), 1), np.r_[60, 50, np.log(100 / np.arange(3, 101))]
    assert tail.surprise_among(scores, scores, 100) == pytest.approx(tail.surprise(scores))


def test_error_rates():
    random = np.random.default_rng(0)
    genuine, impostor = random.normal(2, size=500), random.normal(size=5000)
    accepted, found, _ = roc_curve([1] * 500 + [0] * 5000, [*genuine, *impostor])
    assert Rates(genuine, impostor).eer == pytest.approx(np.maximum(accepted, 1 - found).min(), abs=0.002)
    scores = np.array([[2, 1], [1, 1], [-np.inf, -np.inf], [9, 0]])
    assert rank_1_error(scores, np.array([[1, 0], [1, 0], [0, 1], [0, 0]], bool)) == pytest.approx(2 / 3)
