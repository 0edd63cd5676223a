import numpy as np
import pytest

from polytrait.arrays import unit
from polytrait.matchers.base import Patterns
from polytrait.matchers.discriminant import DiscriminantScorer, PlainCloseness
from polytrait.scores.tails import Prior, Tail

SCORER = DiscriminantScorer(Prior(Tail(0, 1), 1), PlainCloseness(Tail(0, 1)), within=0)


def people(count, random):
    """A few directions vary much, as in real templates."""
    return unit(1 + random.normal(size=(count, 900)) / np.arange(1, 901) ** 0.5)


@pytest.mark.parametrize(("count", "tolerance"), [(30, 1e-3), (700, 0.12)])
def test_people_added_one_by_one_draw_strangers_no_more_than_if_fitted_together(count, tolerance):
    random = np.random.default_rng(0)
    templates = [Patterns(row[None]) for row in people(count, random)]
    state = SCORER.fit(templates[:-20], np.arange(count - 20), 0)
    for person in range(count - 20, count):
        state = SCORER.add(state, person, [], [templates[person]], 0)
    strangers = [[Patterns(row[None])] for row in people(400, random)]
    grown, together = (
        SCORER.score(s, strangers)[:, -20:] for s in (state, SCORER.fit(templates, np.arange(count), 0))
    )
    assert grown.std() == pytest.approx(together.std(), rel=tolerance)
    assert SCORER.score(state, [[templates[-1]]]).argmax() == count - 1


def test_what_varies_within_people_is_ignored():
    random = np.random.default_rng(0)
    own, nuisance = random.normal(size=(8, 200)), random.normal(size=200)

    def sample(person):
        return Patterns(
            unit(20 + own[person] + 6 * random.normal() * nuisance + 0.2 * random.normal(size=200))[None]
        )

    scorer = DiscriminantScorer(SCORER.prior, SCORER.plain)
    state = scorer.fit([sample(n) for n in range(8) for _ in range(3)], np.repeat(np.arange(8), 3), 0)
    assert scorer.score(state, [[sample(n)] for n in range(8)]).argmax(axis=1).tolist() == list(range(8))
