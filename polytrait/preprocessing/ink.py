"""Ink without its paper, at one pen width."""

import cv2
import numpy as np

from polytrait.arrays import Picture
from polytrait.errors import SampleError
from polytrait.preprocessing.colour import binarise, to_bytes, to_grey
from polytrait.preprocessing.masks import without_specks
from polytrait.preprocessing.resizing import crop, normalise_size, shrink

PEN = 4.0  # pixels

_MOST_PIXELS = 6_000_000  # a page of fine writing, at that pen width
_FAINTEST_INK = 0.12  # as a share of the paper's brightness
_MOST_INK = 0.6  # as a share of the picture; even a word cut out tightly is mostly paper
_MOST_SMUDGE = 7  # the mean level between the strokes, of 255: under 3 on paper, over 10 in most photographs


def lift_ink(picture: Picture) -> Picture:
    """White on black, from 0 on bare paper to 255 in the heart of a stroke, however the page is lit."""
    grey = to_grey(picture)
    small = shrink(grey, side=max(160, max(grey.shape) // 8))
    reach = max(small.shape) // 5 | 15
    paper = cv2.blur(
        cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8)), (reach, reach)
    )
    dark = 255 - cv2.divide(grey, cv2.resize(paper, grey.shape[::-1]), scale=255)
    ink = binarise(dark) > 0
    if not 0 < ink.mean() < _MOST_INK:
        raise SampleError("no ink found")
    bare, full = np.median(dark[~ink][::3]), np.quantile(dark[ink], 0.7)
    if full - bare < 255 * _FAINTEST_INK:
        raise SampleError("no ink found")
    lifted = cv2.LUT(dark, to_bytes(np.interp(np.arange(256), (bare + 0.1 * (full - bare), full), (0, 255))))
    clear = cv2.erode((lifted <= 100).view(np.uint8), np.ones((3, 3), np.uint8))
    if not clear.any() or cv2.mean(lifted, clear)[0] > _MOST_SMUDGE:
        raise SampleError("no ink on plain paper found")
    return lifted


def pen_width(ink: Picture) -> float:
    """Twice the ink's area over the length of its edge. Both are sums, so blur changes neither much."""
    framed = np.pad(ink, 2)
    x, y = (cv2.Scharr(framed, cv2.CV_32F, dx, 1 - dx, scale=1 / 32) for dx in (1, 0))
    near = cv2.dilate((framed > 127).view(np.uint8), np.ones((5, 5), np.uint8))
    return float(2 * cv2.mean(framed, near)[0] / cv2.mean(cv2.magnitude(x, y), near)[0])


def normalise_pen(ink: Picture) -> Picture:
    """Resize so that strokes are `PEN` wide, whatever the resolution, and crop to the writing."""
    width = pen_width(ink)
    strokes = without_specks(ink > 90, min_area=width**2)
    if strokes.sum() < 12 * width**2:
        raise SampleError("too little writing")
    ink = crop(ink, strokes)
    scale = min(PEN / width, (_MOST_PIXELS / ink.size) ** 0.5)
    rows, columns = (max(1, round(n * scale)) for n in ink.shape)
    return cv2.GaussianBlur(np.pad(normalise_size(ink, width=columns, height=rows), 6), (0, 0), 0.7)
