"""Shapes with a known answer, for the steps that find an eye, a palm, ridges and ink."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polytrait.preprocessing import eyes, hands, ink, minutiae, ridges, unwrapping
from polytrait.preprocessing.resizing import warp

few = settings(max_examples=12)


def eye(x, y, pupil, limbus, lid=0):
    rows, columns = np.mgrid[:480, :640]
    distance = np.hypot(columns - x, rows - y)
    picture = np.select([rows < lid, distance < pupil, distance < limbus], [160, 20, 105], 200)
    return cv2.GaussianBlur(picture.astype(np.uint8), (0, 0), 1.5)


@few
@given(st.integers(220, 420), st.integers(190, 290), st.floats(0.22, 0.6), st.integers(80, 170))
def test_both_boundaries_of_an_eye_are_found_closely(x, y, ratio, radius):
    circles = eyes.find_circles(eye(x, y, ratio * radius, radius))
    contours, step = eyes.fit_contours(circles), circles.limbus.radius / eyes.RADIUS
    for boundary, expected in ((contours.pupil, ratio * radius), (contours.limbus, radius)):
        points = (boundary - eyes.SIDE / 2) * step + circles.limbus[:2]
        assert np.hypot(*(points - (x, y)).T) == pytest.approx(expected, abs=0.035 * radius)


def test_a_lid_is_masked_and_the_rest_is_not():
    strip = unwrapping.unwrap(
        unwrapping.find_lids(eyes.fit_contours(eyes.find_circles(eye(320, 240, 40, 130, lid=170))))
    )
    assert not (strip.mask & (strip.grey > 135)).any()
    assert strip.mask[:, : unwrapping.COLUMNS // 2].all()


def hand(degrees, skin=170, backdrop=20):
    picture = np.full((600, 600, 3), backdrop, np.uint8)
    cv2.rectangle(picture, (200, 280), (400, 500), np.broadcast_to(skin, 3).tolist(), -1)
    for left in range(200, 400, 54):
        cv2.rectangle(picture, (left, 110), (left + 38, 280), np.broadcast_to(skin, 3).tolist(), -1)
    turn = cv2.getRotationMatrix2D((300, 300), degrees, 1)
    valleys = np.array([[246, 280, 1], [300, 280, 1], [354, 280, 1]]) @ turn.T
    return cv2.warpAffine(picture, turn, (600, 600), borderMode=cv2.BORDER_REPLICATE), valleys, turn[:, 1]


@pytest.mark.parametrize(("skin", "backdrop"), [(170, 20), (90, 240), ((200, 140, 120), (120, 170, 190))])
@few
@given(st.integers(-180, 180))
def test_a_palm_hangs_from_its_finger_valleys_on_any_backdrop(skin, backdrop, degrees):
    picture, valleys, down = hand(degrees, skin, backdrop)
    region = hands.find_region(hands.separate_skin(picture))
    assert np.linalg.norm(region.valleys[:, None] - valleys, axis=2).min(axis=0).max() < 9
    assert region.frame[:, 1] @ down > 0.99 * np.linalg.norm(region.frame[:, 1])
    assert np.linalg.det(region.frame[:, :2]) > 0


def test_a_wrist_is_cut_inside_its_outline_and_bare_skin_is_taken_whole():
    wrist = np.full((480, 640), 15, np.uint8)
    wrist[60:340] = 150
    frame = hands.find_region(hands.separate_skin(wrist)).frame
    assert 60 < frame[1, 2] < frame[1, 2] + frame[1, 1] < 340
    fading = np.tile(np.linspace(40, 200, 200).astype(np.uint8), (100, 1))
    assert hands.find_region(hands.separate_skin(fading)).frame.tolist() == [[200, 0, -0.5], [0, 100, -0.5]]


@pytest.mark.parametrize("seed", range(6))
def test_skin_with_its_contrast_stretched_is_still_bare_skin(seed):
    random = np.random.default_rng(seed)
    skin = sum(
        sigma * cv2.GaussianBlur(random.normal(size=(128, 128)), (0, 0), sigma) for sigma in (1, 3, 12)
    )
    stretched = cv2.equalizeHist(cv2.normalize(skin, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8))
    assert hands.separate_skin(stretched).mask is None


def print_with(spirals, period, degrees):
    """Straight ridges, and a minutia wherever their phase turns round a point."""
    side = round(32 * period)
    places = (np.add.outer(1j * np.arange(side), np.arange(side))) / side
    phase = 2 * np.pi * 32 * (places * np.exp(-1j * np.radians(degrees))).real
    phase += sum(sign * np.angle(places - place) for place, sign in spirals)
    return (128 + 100 * np.cos(phase)).astype(np.uint8)


@few
@given(st.floats(4.5, 24), st.integers(0, 179))
def test_minutiae_are_found_at_any_ridge_spacing(period, degrees):
    spirals = [(0.3 + 0.3j, 1), (0.7 + 0.25j, -1), (0.5 + 0.5j, 1), (0.25 + 0.7j, -1), (0.72 + 0.7j, 1)]
    grey = ridges.normalise_spacing(print_with(spirals, period, degrees))
    assert len(grey) == pytest.approx(32 * ridges.PERIOD, rel=0.05)
    marked = minutiae.find_minutiae(ridges.enhance(ridges.estimate_flow(ridges.segment(grey))))
    assert len(marked.places) == len(spirals)
    for place, sign in spirals:
        nearest = abs(marked.places - place * len(grey)).argmin()
        assert abs(marked.places[nearest] - place * len(grey)) < 0.7 * ridges.PERIOD
        # The phase runs faster on the side that has the extra ridge.
        assert (marked.directions[nearest] / (-1j * sign * np.exp(1j * np.radians(degrees)))).real > 0.9


@few
@given(st.integers(3, 15), st.integers(0, 120))
def test_a_pen_is_measured_whatever_its_ink_and_the_light(width, shade):
    page = np.full((500, 700), 230, np.uint8)
    for row in range(60, 460, 60):
        page[row : row + width, 50:650] = shade
    lit = (page * np.linspace(0.6, 1, 700)).astype(np.uint8)
    assert ink.pen_width(ink.lift_ink(lit)) == pytest.approx(width, rel=0.08)


@given(st.floats(0.5, 5), st.floats(-3, 3))
def test_warp_samples_where_its_frame_says(step, angle):
    turn = step * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    ramp = np.add.outer(np.arange(120), 2 * np.arange(120)).astype(np.float32)
    cut = warp(ramp, np.column_stack([turn, (60, 58)]), width=4, height=4)
    x, y = turn @ (3, 2) + (60, 58)
    assert cut[2, 3] == pytest.approx(2 * x + y, abs=0.3)


def test_a_dim_hand_with_deep_creases_is_not_taken_whole_with_its_backdrop():
    picture, valleys, _ = hand(0, skin=60, backdrop=10)
    picture, (y, x) = picture[..., 0], np.indices(picture.shape[:2])
    creased = np.where(picture > 30, picture * (1 + 0.45 * np.sin(x / 4) * np.sin(y / 4)), picture).astype(
        np.uint8
    )
    assert hands.find_region(hands.separate_skin(creased)).valleys.shape == valleys.shape
