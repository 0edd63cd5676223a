import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import polytrait
from polytrait.errors import SampleError
from polytrait.pipeline.recipe import load_recipe

PAPER = load_recipe("paper")


def frames(trait, person=0, take=0):
    sample = polytrait.draw(trait, person, take)
    return list(sample) if trait == "gait" else [sample]


@pytest.mark.parametrize(
    ("trait", "steps"),
    [
        ("face", ["denoise", "lucy richardson deblur", "remove backdrop", "mode compress", "normalise size"]),
        ("iris", ["mode compress", "radial suppression edges", "hough circles", "remove lids and lashes"]),
        ("eye", ["denoise", "lucy richardson deblur", "mode compress", "normalise size"]),
        ("left-finger", ["denoise", "wiener deblur", "remove platen", "mode compress", "binarise locally"]),
        ("handwriting", ["to grey", "denoise", "wiener deblur", "remove paper", "mode compress", "binarise"]),
        ("palm", ["denoise", "lucy richardson deblur", "mode compress", "binarise locally"]),
        ("gait", ["denoise", "mode compress", "normalise size", "time slot 1"]),
        ("vein", ["denoise", "lucy richardson deblur", "mode compress", "normalise size"]),
    ],
)
def test_the_papers_steps_in_its_order_make_the_template(trait, steps):
    stages = list(PAPER.extractor(trait).trace(frames(trait)))
    assert [stage.name for stage in stages if stage.name in steps] == steps
    assert np.array_equal(stages[-1].view, PAPER.extractor(trait).extract(frames(trait)).rows[0])


@pytest.mark.parametrize("trait", polytrait.TRAITS)
def test_a_doubled_picture_is_nearer_to_itself_than_anyone_else_is(trait):
    extract = PAPER.extractor(trait).extract
    own = extract(frames(trait)).rows[0]
    doubled = extract([cv2.resize(frame, None, fx=2, fy=2) for frame in frames(trait)]).rows[0]
    assert own @ doubled > max(own @ extract(frames(trait, other)).rows[0] for other in range(1, 5))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("trait", polytrait.TRAITS)
@settings(max_examples=20)
@given(
    st.sampled_from([1, 2, 7, 60, 900]),
    st.sampled_from([1, 3, 40, 900]),
    st.sampled_from([(), (3,)]),
    st.sampled_from([2, 256]),
)
def test_any_picture_gives_a_unit_pattern_or_a_problem(trait, height, width, channels, levels):
    values = np.random.default_rng(0).integers(0, levels, (height, width, *channels)) * (255 // (levels - 1))
    try:
        template = PAPER.extractor(trait).extract([values.astype(np.uint8)])
    except SampleError:
        return
    assert np.linalg.norm(template.rows, axis=1) == pytest.approx(1, abs=1e-4)


def test_empty_frames_do_not_change_a_walk():
    walk, extract = frames("gait"), PAPER.extractor("gait").extract
    assert np.array_equal(extract([0 * walk[0], *walk, 0 * walk[0]]).rows, extract(walk).rows)
