import numpy as np
import pytest
from scipy import stats

from polytrait.scores.curves import Trials
from polytrait.scores.decisions import Share


def test_curves_of_two_bell_curves_have_their_closed_form():
    random, count = np.random.default_rng(0), 20_000
    genuine, impostors = random.normal(2, size=count), random.normal(size=count)
    ranks = np.repeat([1, np.nan], count)
    scores = np.concatenate([genuine, impostors])
    trials = Trials(ranks, scores, scores, stats.norm.sf(scores), ranks, impostors)
    for rates, misses in (trials.detection_errors(), trials.open_set()):
        counted = (rates > 0.005) & (rates < 1)
        assert misses[counted] == pytest.approx(stats.norm.cdf(stats.norm.isf(rates[counted]) - 2), abs=0.03)
    assert trials.strangers_named(0.05).percent == pytest.approx(5, abs=0.5)


def test_failures_never_rank_and_strangers_are_not_counted():
    ranks, confidences = np.array([1, 2, np.inf, 1, np.nan]), np.array([0.995, 0.6, np.nan, 0.999, 0.65])
    trials = Trials(ranks, *[np.zeros(5)] * 3, confidences, np.zeros(0))
    assert trials.cumulative_match(3)[1].tolist() == [0.5, 0.75, 0.75]
    assert trials.reliability(ranks == 1) == [(0.625, Share(0, 2)), (pytest.approx(0.997), Share(2, 2))]
