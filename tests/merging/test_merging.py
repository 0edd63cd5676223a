import cv2
import numpy as np
import pytest

import polytrait
from polytrait.matchers.pairing import FINGER, paired_minutiae
from polytrait.merging.mosaic import thin_plate


def shared_minutiae(picture, other):
    one, two = (FINGER.extractor.extract([p]) for p in (picture, other))
    return len(paired_minutiae(one, two))


def test_a_thin_plate_keeps_an_affine_map_and_without_stiffness_meets_its_points():
    random = np.random.default_rng(0)
    sources, others, affine = (
        random.uniform(0, 99, (9, 2)),
        random.uniform(0, 99, (5, 2)),
        [[1, 0.2], [-0.1, 0.9]],
    )
    assert thin_plate(sources, sources @ affine + 3)(others) == pytest.approx(others @ affine + 3)
    targets = sources + random.normal(size=(9, 2))
    assert thin_plate(sources, targets, 0)(sources) == pytest.approx(targets)


def test_two_bent_parts_of_a_print_make_the_whole():
    counts = np.zeros(4)
    for whole in (polytrait.draw("right-finger", person) for person in range(4)):
        (y, x), cut = np.indices(whole.shape, np.float32), len(whole) // 4
        bent = cv2.remap(whole, x + 3 * np.sin(y / 50), y + 0.05 * x, cv2.INTER_CUBIC, borderValue=255)
        parts = whole[:-cut], np.rot90(bent[cut:], 2).copy()
        counts += [
            shared_minutiae(picture, whole) for picture in (whole, polytrait.merge_mosaic(parts), *parts)
        ]
    assert counts[1] > max(0.85 * counts[0], *counts[2:])


def test_another_finger_is_refused_by_name():
    prints = [polytrait.draw("right-finger", person, take) for person, take in ((1, 0), (2, 0), (1, 1))]
    with pytest.raises(polytrait.PolytraitError, match="picture 2: has too little in common"):
        polytrait.merge_mosaic(prints)


def test_spectra_keep_each_bands_sharp_part():
    scene = cv2.GaussianBlur(np.random.default_rng(0).uniform(0, 255, (121, 161)), (0, 0), 0.7).astype(
        np.uint8
    )
    soft, is_left = cv2.GaussianBlur(scene, (0, 0), 3), np.arange(161) < 80
    bands = np.where(is_left, scene, soft), np.where(is_left, soft, scene)
    assert np.array_equal(polytrait.merge_spectra([scene, scene]), scene)
    errors = [
        abs(picture - scene.astype(float)).mean() for picture in (polytrait.merge_spectra(bands), *bands)
    ]
    assert errors[0] < min(errors[1:]) / 5


@pytest.mark.parametrize(
    ("shapes", "output", "message"),
    [([9], None, "from 2 to 16"), ([9, 8], None, "not the size"), ([9, 9], "a.jpg", "must end in .png")],
)
def test_what_cannot_be_merged(shapes, output, message):
    with pytest.raises(polytrait.PolytraitError, match=message):
        polytrait.merge_spectra([np.eye(side) for side in shapes], output)


def test_features_are_vectors_that_tell_people_apart():
    def vector(person, take):
        return polytrait.fuse_features(
            [polytrait.features(t, polytrait.draw(t, person, take)) for t in ("gait", "handwriting")]
        )

    assert vector(0, 0) @ vector(0, 1) > vector(0, 0) @ vector(1, 1)
    with pytest.raises(polytrait.PolytraitError, match="no fixed length"):
        polytrait.features("left-finger", polytrait.draw("left-finger", 0))
