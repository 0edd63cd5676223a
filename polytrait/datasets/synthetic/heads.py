"""Synthetic faces and eyes."""

import cv2
import numpy as np
from numpy.random import Generator

from polytrait.arrays import Array, Picture
from polytrait.datasets.synthetic.canvas import curve, ellipse, photograph, stroke, texture
from polytrait.preprocessing.colour import to_bytes
from polytrait.preprocessing.masks import disc


def _skin(person: Generator) -> Array:
    return np.asarray(np.array([235, 190, 160]) * person.uniform(0.55, 1) + person.normal(0, 6, 3))


def face(person: Generator, take: Generator) -> Picture:
    """Expression, gaze and the turn of the head vary."""
    canvas = np.full((200, 180, 3), (70, 120, 150), np.uint8)
    skin, hair = _skin(person), np.array([1, 0.75, 0.5]) * person.uniform(15, 170)
    width, height = person.uniform(38, 52), person.uniform(52, 66)
    ellipse(canvas, (90, 215), (person.uniform(65, 90), 50), person.uniform(20, 235, 3))
    ellipse(
        canvas, (90, person.uniform(75, 98)), (width + person.uniform(3, 16), person.uniform(52, 70)), hair
    )
    stroke(canvas, [(90, 140), (90, 165)], 0.8 * width, 0.85 * skin)
    ellipse(canvas, (90, 100), (width, height), skin)
    ellipse(canvas, (90 + person.normal(0, 8), 104 - height), (0.8 * width, person.uniform(10, 24)), hair)
    middle, eyes, apart = 90 + take.normal(0, 2), person.uniform(86, 96), person.uniform(15, 22)
    opening, gaze = take.uniform(3, 5), take.normal(0, 1.2)
    brow, brow_width = person.uniform(8, 13) + take.normal(0, 1), person.uniform(1.5, 4)
    for x in (middle - apart, middle + apart):
        ellipse(canvas, (x, eyes), (8, opening), (240, 240, 235))
        ellipse(canvas, (x + gaze, eyes), (3, 3), 0.5 * hair)
        stroke(
            canvas, curve((x - 9, eyes - brow), (x, eyes - brow - 4), (x + 9, eyes - brow)), brow_width, hair
        )
    nose, lips = eyes + person.uniform(18, 26), person.uniform(11, 19)
    stroke(canvas, [(middle, eyes + 4), (middle - 5, nose), (middle + 4, nose)], 2, 0.7 * skin)
    mouth = curve(
        (middle - lips, nose + 15), (middle, nose + 15 + take.uniform(-4, 12)), (middle + lips, nose + 15)
    )
    stroke(canvas, mouth, 3, skin * (0.8, 0.45, 0.45))
    return photograph(canvas, take, shift=2, turn=2)


def eye(person: Generator, take: Generator) -> Picture:
    """The pupil's size, the gaze and the lids vary."""
    shape = (240, 320)
    skin, radius = _skin(person), person.uniform(50, 62)
    x, y = 160 + take.normal(0, 3), 120 + take.normal(0, 2)
    pupil = radius * (person.uniform(0.3, 0.42) + take.normal(0, 0.025))
    ball = np.full((*shape, 3), (235, 228, 222), np.float32)
    inside = disc(shape, x, y, radius)
    ball[inside] = _iris_tissue(person, shape, x, y, pupil, radius)[inside]
    ball[disc(shape, x, y, pupil)] = 12
    ball[disc(shape, x + 0.3 * pupil, y - 0.3 * pupil, 3.5)] = 255

    left, right = (
        (person.uniform(25, 55), person.normal(128, 8)),
        (person.uniform(265, 295), person.normal(128, 8)),
    )
    top = 120 - radius * (person.uniform(1.45, 1.9) + take.normal(0, 0.08))
    upper = curve(left, (person.normal(160, 15), top), right)
    lower = curve(right, (160, 120 + radius * person.uniform(1.4, 1.8)), left)
    opening = cv2.fillPoly(np.zeros(shape, np.uint8), [np.concatenate([upper, lower]).astype(np.int32)], 1)
    canvas = to_bytes(
        np.where(opening[..., None], ball, skin * (1 + 0.05 * texture(person, shape, 14))[..., None])
    )
    stroke(canvas, upper - (0, person.uniform(14, 30)), 2, 0.75 * skin)
    stroke(canvas, upper, 3, (45, 30, 25))
    for root in upper[2:-2]:
        stroke(
            canvas, [root, root + np.array([(root[0] - 160) / 9 + take.normal(0, 2), -14])], 1, (35, 25, 20)
        )
    return photograph(canvas, take, shift=3, turn=2)


def _iris_tissue(
    person: Generator, shape: tuple[int, int], x: float, y: float, pupil: float, radius: float
) -> Array:
    """A pattern on a rubber sheet, which stretches with the pupil."""
    sheet = 0.16 * texture(person, (24, 180), 4) + 0.08 * np.repeat(texture(person, (1, 180), 1), 24, axis=0)
    rows, columns = np.indices(shape)
    angle = (np.arctan2(rows - y, columns - x) / (2 * np.pi) % 1 * 179).astype(int)
    depth = ((np.hypot(rows - y, columns - x) - pupil) / (radius - pupil) * 23).clip(0, 23).astype(int)
    brown = person.uniform()
    colour = brown * np.array([135, 80, 40]) + (1 - brown) * np.array([85, 130, 160])
    return np.asarray((1 + sheet[depth, angle, None]) * colour)
