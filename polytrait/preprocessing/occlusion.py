"""Cutting the iris out of the eye, without lids, lashes, glare or pupil."""

import itertools

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.errors import SampleError
from polytrait.preprocessing.colour import to_grey
from polytrait.preprocessing.iris import Iris
from polytrait.preprocessing.masks import disc
from polytrait.preprocessing.restoration import blur

_SIDE = 96
_RADIUS = _SIDE / 2
# Iris texture stays within these multiples of its median brightness. Lashes are darker, glare brighter.
_TISSUE = (0.55, 1.6)
# The mean slope of log brightness across a curve, a pixel, from which the curve is a lid.
_LID_EDGE = 0.008


def remove_lids_and_lashes(iris: Iris) -> Picture:
    """The square round the limbus, 96 pixels a side, black wherever it shows no iris."""
    scale = _RADIUS / iris.limbus.radius
    move = np.array(
        [[scale, 0, _RADIUS - scale * iris.limbus.x], [0, scale, _RADIUS - scale * iris.limbus.y]]
    )
    square = cv2.warpAffine(iris.picture, move, (_SIDE, _SIDE), borderMode=cv2.BORDER_REPLICATE)
    in_frame = cv2.warpAffine(np.ones(iris.picture.shape[:2], np.uint8), move, (_SIDE, _SIDE)) > 0
    x, y = move @ (iris.pupil.x, iris.pupil.y, 1)
    pupil = disc(square.shape, x, y, scale * iris.pupil.radius + 1)
    ring = disc(square.shape, _RADIUS, _RADIUS, _RADIUS - 1) & ~pupil & in_frame

    grey = to_grey(square)
    slope = np.gradient(blur(np.log(cv2.medianBlur(grey, 5) + 10.0), 1.5), axis=0)
    # The two boundaries have slopes of their own, which must not pass for a lid. Nor must shading.
    interior = cv2.erode(ring.astype(np.uint8), np.ones((7, 7), np.uint8), borderValue=0) > 0
    interior &= ~disc(square.shape, x, y, scale * iris.pupil.radius + 8)
    slope -= blur(slope * interior, 8) / (blur(interior, 8) + 1e-6)
    # The upper lid may droop over part of the pupil; the lower one stays under it.
    ring &= _below_lid(slope, interior, lowest=y)
    ring &= _below_lid(slope[::-1], interior[::-1], lowest=_SIDE - y - scale * iris.pupil.radius - 4)[::-1]
    if not ring.any():
        raise SampleError("the lids hide the iris")
    darkest, brightest = np.median(grey[ring]) * np.array(_TISSUE)
    square[~ring | (grey < darkest) | (grey > brightest)] = 0
    return square


def _below_lid(slope: Array, interior: Array, *, lowest: float) -> Array:
    """Under the parabola on the strongest edge above the row `lowest`; everything if there is none."""
    columns = np.arange(_SIDE)
    across = columns / _RADIUS - 1
    shapes = itertools.product(range(max(1, int(lowest))), range(-12, 13, 4), (2, 6, 10, 15))
    curves = np.array(list(shapes)) @ np.stack([across**0, across, across**2])
    rows = np.rint(curves).astype(int).clip(0, _SIDE - 1)
    seen = interior[rows, columns] & (rows < lowest)
    # The added length keeps a short curve from winning on a few pixels.
    edge = np.abs((slope[rows, columns] * seen).sum(axis=1)) / (seen.sum(axis=1) + _SIDE / 6)
    lid = curves[edge.argmax()] + 2 if edge.max() > _LID_EDGE else np.zeros(_SIDE)
    below: Array = columns[:, None] >= lid
    return below
