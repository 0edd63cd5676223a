"""Calibrated fusion, on scores that are drawn from known laws."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from polytrait.scores.decisions import UNKNOWN
from polytrait.scores.tails import Prior, Tail
from polytrait.superclassifiers.calibration import Calibration
from polytrait.superclassifiers.opinions import Question, Support
from polytrait.superclassifiers.weighing import contributions, weigh

CALIBRATION = Calibration(Prior(Tail(np.log(10), 1), genuine=16), qualities=np.array([0.8]))
TABLE = CALIBRATION.among_strangers(None)


def support(trait, surprises, sample=0, holders=None):
    holders = np.ones(len(surprises), bool) if holders is None else np.array(holders)
    return Support(
        trait, sample, CALIBRATION.ratios(np.asarray(surprises, float), None) * holders, holders, TABLE
    )


@pytest.mark.parametrize("quality", [None, 0.1, 0.6, 1])
def test_a_likelihood_ratio_averages_one_among_strangers(quality):
    def weighted(surprise):
        return np.exp(CALIBRATION.ratios(surprise, quality) - surprise)

    assert integrate.quad(weighted, 1e-9, 400, limit=200)[0] == pytest.approx(1, abs=1e-3)


def test_a_poor_sample_counts_less_against_someone():
    assert CALIBRATION.ratios(0.05, 0.8) < CALIBRATION.ratios(0.05, 0.3) < 0


@pytest.mark.parametrize(
    ("traits", "people"),
    [(["face"], 1), (["face"], 30), (["face", "palm", "vein"], 10), (["iris", "eye"], 5), (["palm"] * 3, 5)],
)
def test_strangers_reach_a_rate_as_often_as_it_says(traits, people):
    """The first person has enrolled one trait only. Eye and iris are given the very same scores."""
    random, rates = np.random.default_rng(0), []
    for _ in range(1500):
        draws = random.exponential(size=(len(traits), people))
        supports = [
            support(t, draws[0 if t == "eye" else n], n, np.arange(people) >= (t != traits[0]))
            for n, t in enumerate(traits)
        ]
        rates.append(weigh(supports, Question()).rate)
    assert 0.025 < np.mean(np.array(rates) <= 0.05) < 0.063


def test_confidence_is_how_often_the_answer_is_right():
    random, stated, right = np.random.default_rng(0), [], []
    for _ in range(3000):
        surprises, truth = random.exponential(size=4), random.choice([0, UNKNOWN])
        if truth == 0 and random.random() > 0.02:
            surprises[0] = stats.gamma.rvs(2, scale=8, random_state=random)
        opinion = weigh([support("face", surprises)], Question())
        stated.append(opinion.confidence)
        right.append(opinion.person == truth)
    stated, right = np.array(stated), np.array(right)
    for band in (stated < 0.6, (stated >= 0.6) & (stated < 0.95), stated >= 0.95):
        assert right[band].mean() == pytest.approx(stated[band].mean(), abs=0.05)


@given(st.lists(st.floats(0.01, 60), min_size=1, max_size=6))
def test_nothing_counts_twice(surprises):
    once = weigh([support("iris", surprises)], Question())
    for more in (support("iris", surprises, 1), support("eye", surprises)):
        again = weigh([support("iris", surprises), more], Question())
        assert (again.scores, again.person) == (pytest.approx(once.scores), once.person)


@given(st.lists(st.lists(st.floats(0.01, 60), min_size=2, max_size=2), min_size=4, max_size=4))
def test_contributions_add_up_to_the_score(rows):
    supports = [
        support(t, row, n)
        for n, (t, row) in enumerate(zip(["iris", "eye", "palm", "palm"], rows, strict=True))
    ]
    assert sum(contributions(supports, 1).values()) == pytest.approx(weigh(supports, Question()).scores[1])


def doubt(*supports, **question):
    found = weigh(supports, Question(**question)).doubt
    return found and found.kind


def test_conflict_is_refused_and_a_poor_sample_is_not():
    strong = support("iris", [90, 1, 1])
    assert doubt(strong, support("face", [1, 14, 1], 1)) == "conflict"
    assert doubt(strong, support("iris", [1, 40, 1], 1)) == "conflict"
    assert doubt(strong, support("face", [0.1, 3, 1], 1)) is None
    assert doubt(strong, support("eye", [1, 14, 1])) is None, "one picture cannot be of two people"


def test_two_equal_leaders_and_a_false_claim_are_refused():
    assert doubt(support("face", [30, 29, 1])) == "close"
    assert doubt(support("face", [15, 50, 1]), claimed=0) == "close"
    assert doubt(support("face", [1, 50, 1]), claimed=0) == "weak"


def test_a_claim_needs_less_than_a_search():
    evidence = support("face", [8.5, *[1] * 199])
    assert (doubt(evidence), doubt(evidence, claimed=0)) == ("weak", None)


def test_someone_without_the_trait_is_never_the_answer():
    evidence = support("face", [1, 0.1], holders=[False, True])
    assert weigh([evidence], Question()).scores.argmax() == 1
    assert doubt(evidence, claimed=0, fpir=0.5) == "weak"
