"""An iris as a strip, with what hides it masked: Daugman's rubber sheet."""

from dataclasses import dataclass

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.preprocessing.chain import masked
from polytrait.preprocessing.eyes import RADIUS, SIDE, Contours
from polytrait.preprocessing.restoration import blur

ROWS, COLUMNS = 48, 384
_BAND = 0.04, 0.9  # from the pupil, at 0, to the limbus

_LID_X = np.arange(SIDE // 2 - 80, SIDE // 2 + 81, 4)
# Parabolas: each one's tilt and sag, as rows from its middle.
_LID_SHAPES = np.array(
    [
        tilt * (_LID_X - SIDE / 2) + sag * (_LID_X - SIDE / 2) ** 2 / RADIUS
        for tilt in np.linspace(-0.35, 0.35, 9)
        for sag in np.linspace(0.03, 0.43, 6)
    ]
)


@dataclass(frozen=True)
class Exposed:
    contours: Contours
    between_lids: Array

    def draw(self) -> Picture:
        return masked(self.contours.draw(), self.between_lids)


@dataclass(frozen=True)
class Strip:
    """Rows run from the pupil outward, and columns clockwise from the right."""

    grey: Picture
    mask: Array

    def draw(self) -> Picture:
        return masked(cv2.normalize(self.grey, None, 0, 255, cv2.NORM_MINMAX), self.mask)


def find_lids(contours: Contours) -> Exposed:
    smooth = blur(np.log(cv2.medianBlur(contours.grey, 5) + np.float32(10)), 2.0)
    slope = cv2.Sobel(smooth, cv2.CV_32F, 0, 1, scale=1 / 8)
    # The pupil's own edge is no lid.
    centre = contours.pupil.mean(axis=0)
    cv2.fillPoly(slope, [np.rint(centre + 1.2 * (contours.pupil - centre)).astype(np.int32)], 0)
    rows = np.arange(SIDE)[:, None]
    return Exposed(contours, (rows > _lid(slope)) & (rows < SIDE - 1 - _lid(-slope[::-1])))


def _lid(slope: Array) -> Array:
    """For each column, the row of the parabola in the upper half that has the clearest edge of one sign."""
    votes = np.tanh(slope[:, _LID_X] / 0.02)
    tops = np.arange(SIDE // 2 - RADIUS - 6, SIDE // 2 - 8, 2)
    rows = tops[:, None, None] + np.rint(_LID_SHAPES).astype(int)
    support = abs(votes[rows.clip(0), np.arange(len(_LID_X))].mean(axis=2))
    top, shape = np.unravel_index(support.argmax(), support.shape)
    if support.max() < 0.3:
        return np.zeros(SIDE)
    return np.asarray(np.polyval(np.polyfit(_LID_X, rows[top, shape], 2), np.arange(SIDE)) + 3)


def unwrap(exposed: Exposed) -> Strip:
    contours = exposed.contours
    turn, known = (np.arange(n) / n for n in (COLUMNS, len(contours.pupil)))
    inner, outer = (
        np.stack([np.interp(turn, known, axis, period=1) for axis in boundary.T]).astype(np.float32)
        for boundary in (contours.pupil, contours.limbus)
    )
    x, y = inner[:, None] + np.linspace(*_BAND, ROWS, dtype=np.float32)[:, None] * (outer - inner)[:, None]
    grey = cv2.remap(contours.grey, x, y, cv2.INTER_LINEAR)
    return Strip(grey, cv2.remap(exposed.between_lids.view(np.uint8), x, y, cv2.INTER_NEAREST) > 0)


def mask_lashes_and_glare(strip: Strip) -> Strip:
    """Mask what is far darker or brighter than the iris at the same distance from the pupil."""
    if not strip.mask.any():
        return strip
    columns = strip.mask.sum(axis=0) >= np.median(strip.mask.sum(axis=0))
    difference = strip.grey - np.median(strip.grey[:, columns], axis=1, keepdims=True).astype(np.float32)
    spread = 1.48 * np.median(abs(difference[strip.mask])) + 1
    odd = (difference > 4.5 * spread) | (difference < -3.5 * spread)
    return Strip(strip.grey, strip.mask & (cv2.dilate(odd.view(np.uint8), np.ones((3, 3), np.uint8)) == 0))
