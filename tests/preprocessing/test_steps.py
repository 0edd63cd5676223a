from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.restoration import richardson_lucy, wiener

import polytrait
from polytrait.errors import SampleError
from polytrait.preprocessing.background import is_blank, remove_backdrop, remove_paper, remove_platen
from polytrait.preprocessing.colour import binarise_locally, flatten, to_bytes
from polytrait.preprocessing.masks import disc
from polytrait.preprocessing.resizing import mode_compress
from polytrait.preprocessing.restoration import blur, denoise, lucy_richardson_deblur, wiener_deblur
from polytrait.preprocessing.silhouettes import centre_silhouette

PRINT = polytrait.draw("right-finger", 0)
PSF = cv2.getGaussianKernel(9, 1) @ cv2.getGaussianKernel(9, 1).T
INTERIOR = np.s_[40:-40, 40:-40]


@given(st.integers(1, 4).flatmap(lambda b: arrays(np.uint8, (3 * b, 2 * b), elements=st.integers(0, 5))))
def test_each_block_becomes_a_most_frequent_value(picture):
    block = len(picture) // 3
    for (row, column), value in np.ndenumerate(mode_compress(picture, side=3)):
        counts = Counter(picture[row * block :, column * block :][:block, :block].ravel())
        assert counts[value] == max(counts.values())


def test_mode_ties_go_to_the_value_nearest_the_mean_in_each_channel():
    picture = np.dstack([[[0, 90], [100, 255]], [[7, 7], [200, 9]], [[1, 2], [2, 2]]]).astype(np.uint8)
    assert mode_compress(picture, side=1).tolist() == [[[100, 7, 2]]]


def test_lucy_richardson_agrees_with_scikit_image():
    expected = 255 * richardson_lucy(PRINT / 255, PSF, num_iter=5)
    assert np.abs(lucy_richardson_deblur(PRINT) - expected)[INTERIOR].max() < 1


def test_wiener_agrees_with_scikit_image():
    expected = 255 * 1.05 * wiener(PRINT / 255, PSF, 0.05, reg=np.pad([[1.0]], 1), clip=False)
    assert np.abs(wiener_deblur(PRINT) - expected.clip(0, 255))[INTERIOR].max() < 1


@pytest.mark.parametrize("deblur", [lucy_richardson_deblur, wiener_deblur])
def test_deblurring_comes_closer_to_the_sharp_picture(deblur):
    blurred, sharp = to_bytes(blur(PRINT, 1)), PRINT.astype(float)
    assert np.std(deblur(blurred) - sharp) < 0.6 * np.std(blurred - sharp)


def test_denoise_removes_specks():
    picture = np.full((20, 20), 100, np.uint8)
    picture[3::5, 3::5] = 255
    assert (denoise(picture) == 100).all()


def test_the_backdrop_goes_and_the_head_stays_even_where_it_has_the_same_colour():
    head, eye = disc((120, 100), 50, 65, 38), disc((120, 100), 50, 38, 4)
    scene = np.where((head & ~eye)[..., None], (200, 150, 120), (40, 140, 60))
    kept = remove_backdrop(to_bytes(scene + np.random.default_rng(0).normal(0, 4, scene.shape))).any(axis=2)
    assert np.mean(kept == head) > 0.99
    assert kept[eye].all()


def test_a_fingerprint_is_cropped_to_its_ridges():
    ridges = 128 + 90 * np.sin(np.arange(300) * 0.7)
    cut = remove_platen(to_bytes(np.where(disc((300, 300), 110, 170, 70), ridges, 140)))
    assert cut.shape == pytest.approx((140, 140), abs=10)
    assert cut[0, 0] == 255


def test_ink_is_found_on_unevenly_lit_paper():
    page = np.tile(np.linspace(110, 250, 400), (200, 1))
    page[90:94, 50:350] *= 0.5
    assert np.array_equal(remove_paper(to_bytes(page)), np.zeros((4, 300)))


@pytest.mark.parametrize("step", [remove_platen, remove_paper])
def test_smooth_shading_has_neither_ridges_nor_ink(step):
    with pytest.raises(SampleError, match="found"):
        step(to_bytes(np.tile(np.linspace(200, 230, 300), (300, 1))))


def test_a_silhouette_is_the_same_wherever_it_is_and_in_either_polarity():
    frame = denoise(polytrait.draw("gait", 0)[2])
    moved = np.pad(frame, ((30, 5), (70, 0)))
    moved[2:6, 2:6] = 255
    expected = centre_silhouette(frame, side=64)
    assert np.array_equal(centre_silhouette(255 - moved, side=64), expected)
    assert expected[0].any()
    assert np.average(np.arange(64), weights=expected.sum(axis=0)) == pytest.approx(31.5, abs=0.3)


def test_local_binarisation_keeps_a_faint_line_on_a_bright_hand():
    hand = np.pad(np.full((24, 24), 200, np.uint8), 4)
    hand[16, 4:-4] = 170
    assert binarise_locally(hand)[14:19, 16].tolist() == [255, 255, 0, 255, 255]


def test_flattening_ignores_exposure():
    assert np.allclose(flatten(PRINT // 4), flatten(PRINT // 4 * 3 + 20), atol=1e-6)


def test_sensor_noise_is_blank_and_thin_writing_is_not():
    assert is_blank(to_bytes(np.random.default_rng(0).normal(30, 2, (480, 640))))
    assert not is_blank(polytrait.draw("handwriting", 0))
