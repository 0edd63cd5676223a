import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polytrait.matchers.codes import Code
from polytrait.matchers.shifting import ShiftScorer


def random_code(seed, mask=True, shape=(16, 32)):
    return Code.of(np.random.default_rng(seed).normal(size=(6, *shape)), mask, 1)


def score(probe, enrolled, **search):
    scorer = ShiftScorer(usual=0, prior=None, **search)
    return scorer.score(scorer.fit([enrolled], np.array([0]), 0), [[probe]]).item()


@given(st.integers(0, 1000), st.floats(0, 0.3), st.floats(0, 0.6))
def test_in_place_it_is_the_hamming_distance_corrected_for_the_mask(seed, flipped, hidden):
    random = np.random.default_rng(seed)
    responses, masks = random.normal(size=(6, 16, 32)), random.random((2, 16, 32)) > hidden
    flips = np.where(random.random(responses.shape) < flipped / 2, -1, 1)
    both = masks.all(axis=0)
    expected = (1 - 2 * (flips[:, both] < 0).mean()) * both.mean() ** 0.5
    probe, enrolled = Code.of(responses * flips, masks[0], 1), Code.of(responses, masks[1], 1)
    assert score(probe, enrolled, across=0, down=0) == pytest.approx(expected, abs=0.02)


@given(st.integers(-5, 5))
def test_a_ring_matches_whole_when_turned(shift):
    code = random_code(0)
    assert score(Code(np.roll(code.cells, shift, axis=1)), code, across=5, down=1, is_ring=True) == 1


def test_a_block_may_stray_by_one_cell_and_no_more():
    code = random_code(1)

    def with_a_block_moved(cells):
        moved = code.cells.copy()
        moved[:8, 8 + cells : 16 + cells] = code.cells[:8, 8:16]
        return score(Code(moved), code, across=4, down=4)

    assert with_a_block_moved(1) > 0.96
    assert with_a_block_moved(3) < 0.88


def test_hiding_most_of_a_code_does_not_raise_what_chance_gives():
    sliver = np.zeros((16, 32), bool)
    sliver[:, :3] = True
    whole, hidden = (
        max(score(random_code(n, mask), random_code(99), across=4, down=1) for n in range(40))
        for mask in (True, sliver)
    )
    assert hidden < 1.2 * whole < 0.2
