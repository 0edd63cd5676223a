"""What every matcher of the standard recipe must do."""

from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import polytrait
from polytrait.errors import SampleError
from polytrait.pipeline.recipe import load_recipe

STANDARD = load_recipe("standard").settled([])
TRAITS = [trait for trait in polytrait.TRAITS if trait != "left-finger"]
PEOPLE = 5

every_trait = pytest.mark.parametrize("trait", TRAITS)


def frames(trait, person, take):
    sample = polytrait.draw(trait, person, take)
    return list(sample) if trait == "gait" else [sample]


def template(trait, person, take, alter=lambda picture: picture):
    return STANDARD.extractor(trait).extract([alter(frame) for frame in frames(trait, person, take)])


@cache
def state(trait):
    templates = [template(trait, person, take) for person in range(PEOPLE) for take in range(2)]
    return STANDARD.scorer(trait).fit(templates, np.repeat(np.arange(PEOPLE), 2), 0)


def scores(trait, *attempts):
    return STANDARD.scorer(trait).score(state(trait), attempts)


def turned(picture, degrees):
    side = max(picture.shape[:2])
    turn = cv2.getRotationMatrix2D((picture.shape[1] / 2, picture.shape[0] / 2), degrees, 1)
    if abs(degrees) < 20:
        return cv2.warpAffine(picture, turn, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    turn[:, 2] += (side - np.array(picture.shape[1::-1])) / 2
    return cv2.warpAffine(picture, turn, (side, side), borderValue=picture[0, 0].tolist())


@every_trait
@pytest.mark.parametrize(
    "alter",
    [
        pytest.param(lambda p: p, id="as is"),
        pytest.param(
            lambda p: cv2.resize(p, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), id="halved"
        ),
        pytest.param(lambda p: cv2.resize(p, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC), id="doubled"),
        pytest.param(lambda p: turned(p, 2), id="turned"),
        pytest.param(lambda p: (180 * (p / 255) ** 1.2).astype(np.uint8), id="dimmed"),
    ],
)
def test_a_new_take_finds_its_owner(trait, alter):
    attempts = [[template(trait, person, 5, alter)] for person in range(3)]
    assert scores(trait, *attempts).argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("trait", ["right-finger", "palm"])
@settings(max_examples=12)
@given(st.integers(-180, 180))
def test_fingers_and_whole_hands_match_at_any_rotation(trait, degrees):
    [row] = scores(trait, [template(trait, 1, 5, lambda picture: turned(picture, degrees))])
    surprise = STANDARD.scorer(trait).prior.strangers.surprise(row)
    assert surprise[1] > 12 > np.delete(surprise, 1).max()


@pytest.mark.parametrize("trait", ["iris", "eye", "right-finger", "palm", "vein"])
def test_one_person_may_enrol_two_of_a_kind_unlabelled(trait):
    scorer, owners = STANDARD.scorer(trait), np.array([0, 0, 1, 1])
    fitted = scorer.fit([template(trait, part, 0) for part in range(4)], owners, 0)
    found = scorer.score(fitted, [[template(trait, part, 1)] for part in range(4)])
    assert found.argmax(axis=1).tolist() == owners.tolist()


@every_trait
def test_an_attempt_scores_the_same_in_a_batch_and_with_a_sample_repeated(trait):
    one, other = template(trait, 0, 5), template(trait, 1, 5)
    assert scores(trait, [other], [one, one])[1] == pytest.approx(scores(trait, [one])[0], abs=1e-3)


@every_trait
def test_every_step_can_be_drawn(trait):
    stages = list(STANDARD.extractor(trait).trace(frames(trait, 0, 0)))
    assert len(stages) >= 4
    assert all(stage.view.ndim == 1 or stage.view.dtype == np.uint8 for stage in stages)


@pytest.mark.parametrize("trait", ["face", "iris", "eye", "palm", "vein"])
def test_blur_lowers_the_quality(trait):
    blurred = template(
        trait, 0, 0, lambda picture: cv2.GaussianBlur(picture, (0, 0), max(picture.shape) / 120)
    )
    assert 0 < blurred.quality < template(trait, 0, 0).quality <= 1


@every_trait
def test_noise_is_a_problem_and_not_a_template(trait):
    with pytest.raises(SampleError):
        STANDARD.extractor(trait).extract([np.random.default_rng(0).integers(0, 256, (300, 400), np.uint8)])


@pytest.mark.filterwarnings("error")
@every_trait
@settings(max_examples=30)
@given(
    st.sampled_from([1, 2, 7, 64, 130, 900]),
    st.sampled_from([1, 3, 40, 70, 900]),
    st.sampled_from([(), (3,)]),
    st.sampled_from([2, 256]),
    st.sampled_from([1, 4, 30]),
)
def test_any_picture_gives_a_problem_or_finite_scores(trait, height, width, channels, levels, grain):
    shape = (-(-height // grain), -(-width // grain), *channels)
    values = np.random.default_rng(0).integers(0, levels, shape) * (255 // (levels - 1))
    picture = values.repeat(grain, axis=0).repeat(grain, axis=1)[:height, :width].astype(np.uint8)
    try:
        made = STANDARD.extractor(trait).extract([picture])
    except SampleError:
        return
    assert 0 <= made.quality <= 1
    assert np.isfinite(scores(trait, [made])).all()


def test_a_print_is_found_on_a_large_card():
    [row] = scores(
        "right-finger", [template("right-finger", 2, 5, lambda p: np.pad(p, 350, constant_values=255))]
    )
    assert row[2] > 2 * np.delete(row, 2).max()


def test_words_pool_into_what_their_line_gives():
    words = [polytrait.draw("handwriting", 0, take) for take in range(3)]
    extract = STANDARD.extractor("handwriting").extract
    apart, line = [extract([word]) for word in words], extract([np.hstack(words)])
    other = extract([np.hstack([polytrait.draw("handwriting", 1, take) for take in range(3)])])
    assert line.pooled(apart) @ line.pooled([line]) > max(0.97, line.pooled(apart) @ line.pooled([other]))
