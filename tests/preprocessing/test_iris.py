import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polytrait.errors import SampleError
from polytrait.preprocessing.colour import to_bytes
from polytrait.preprocessing.iris import hough_circles, radial_suppression_edges
from polytrait.preprocessing.masks import disc
from polytrait.preprocessing.occlusion import remove_lids_and_lashes
from polytrait.preprocessing.restoration import blur

SHAPE = (192, 256)
INFRARED = (20, 20, 20), (110, 110, 110), (170, 170, 170)
BROWN = (22, 20, 24), (60, 32, 20), (235, 228, 222)


def drawn_eye(x=128, y=96, pupil=20, limbus=60, colours=INFRARED, lid=0):
    scene = np.full((*SHAPE, 3), colours[2], float)
    scene[disc(SHAPE, x, y, limbus)] = colours[1]
    scene[disc(SHAPE, x + 2, y, pupil)] = colours[0]
    scene[disc(SHAPE, x + 4, y - 3, 3)] = 255
    scene[np.arange(SHAPE[0])[:, None] < lid + (np.arange(SHAPE[1]) - x) ** 2 / 400] = 150
    return to_bytes(blur(scene, 1) + np.random.default_rng(0).normal(0, 1.5, scene.shape))


def locate(picture):
    return hough_circles(radial_suppression_edges(picture))


@settings(max_examples=25)
@given(
    st.integers(85, 170),
    st.integers(75, 115),
    st.integers(40, 75),
    st.floats(0.25, 0.55),
    st.sampled_from([INFRARED, BROWN]),
)
def test_both_boundaries_are_found_under_a_lid(x, y, limbus, ratio, colours):
    iris = locate(drawn_eye(x, y, ratio * limbus, limbus, colours, lid=y - 0.75 * limbus))
    assert (iris.pupil.x, iris.pupil.y, iris.pupil.radius) == pytest.approx(
        (x + 2, y, ratio * limbus), abs=2.5
    )
    assert (iris.limbus.x, iris.limbus.y, iris.limbus.radius) == pytest.approx((x, y, limbus), abs=3)


def test_edges_that_point_at_the_centre_are_suppressed():
    eye = drawn_eye()
    eye[95:98, 153:184] = 30
    pupil_edges, _ = radial_suppression_edges(eye).candidates[0]
    x, y = pupil_edges.points.T
    assert not np.any((x > 162) & (x < 176) & (abs(y - 96) < 6))
    assert np.sum(abs(np.hypot(x - 130, y - 96) - 20) < 2) > 100


def test_the_lid_a_lash_and_the_pupil_are_cut_out():
    eye = drawn_eye(lid=60)
    eye[70:100, 88:91] = 25
    kept = remove_lids_and_lashes(locate(eye)).any(axis=2)
    assert not kept[:18].any()
    assert not kept[40, 17]
    assert not kept[48, 48]
    assert kept[70:90, 40:56].all()


@pytest.mark.parametrize(
    "picture", [np.random.default_rng(0).integers(0, 256, SHAPE), np.tile(np.arange(256), (192, 1))]
)
def test_no_iris_is_invented(picture):
    with pytest.raises(SampleError, match="no iris found"):
        locate(picture.astype(np.uint8))
