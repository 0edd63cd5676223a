"""Histograms of a print's fine texture. Each counts a code for every pixel of a mask, and sums to 1."""

from typing import TypeAlias

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.errors import SampleError
from polytrait.preprocessing.colour import to_grey
from polytrait.preprocessing.restoration import blur

Texture: TypeAlias = list[Array]

_RING = (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)
# Each of the 256 patterns as one of the 36 that stay distinct when turned.
_TURNED = np.unique(
    [min((code >> k | code << 8 - k) & 255 for k in range(8)) for code in range(256)], return_inverse=True
)[1].astype(np.uint8)
_MARGIN, _LEAST_AREA = 8, 32**2
# Differences of three orders, and the steps in which they are counted: in grey levels, and in hundredths of
# the contrast between ridge and valley.
_FIRST, _SECOND, _THIRD = (-1, 1), (1, -2, 1), (1, -3, 3, -1)
_STEPS = {_FIRST: (2, 4, 8, 16), _SECOND: (2, 6, 12), _THIRD: (8,)}
_RELATIVE_STEPS = {_FIRST: 10, _SECOND: 8}
_CONTRASTS = np.array([-1, -0.4, -0.1, 0.1, 0.4, 1], np.float32)


def histogram(codes: Array, mask: Array, bins: int) -> Array:
    counts = cv2.calcHist([codes], [0], mask, [bins], [0, bins]).ravel().astype(float)
    return np.asarray(counts / counts.sum())


def _bits(flags: list[Array]) -> Array:
    return np.asarray(sum(flag.view(np.uint8) * np.uint8(1 << n) for n, flag in enumerate(flags)))


def local_binary_patterns(values: Array, *, radius: int = 1, margin: float = 0) -> Array:
    """A bit for each of eight neighbours, clockwise from the upper left, that is at least `margin` brighter.

    After Ojala, Pietikäinen and Mäenpää (IEEE TPAMI 24(7), 2002), on a square ring.
    """
    (height, width), padded = values.shape, np.pad(values, radius, "edge")
    level = values + margin if margin else values
    corners = ((radius * (1 + y), radius * (1 + x)) for y, x in _RING)
    return _bits([padded[y : y + height, x : x + width] >= level for y, x in corners])


def local_phase(values: Array, *, side: int) -> Array:
    """The signs of four low frequencies in a window round each pixel (Ojansivu and Heikkilä, ICISP 2008)."""
    angles = 2 * np.pi * (np.arange(side) - side // 2) / side
    flat, cos, sin = (
        np.asarray(kernel, np.float32) for kernel in (np.ones(side), np.cos(angles), np.sin(angles))
    )
    pairs = (cos, flat), (sin, flat), (flat, cos), (flat, sin), (cos, cos), (sin, sin), (cos, sin), (sin, cos)
    *straight, cc, ss, cs, sc = (cv2.sepFilter2D(values, cv2.CV_32F, across, down) for across, down in pairs)
    # Not 0, or rounding would set the bits of an even patch.
    return _bits([response > 0.01 for response in (*straight, cc - ss, cs + sc, cc + ss, sc - cs)])


def residual_runs(values: Array, mask: Array, kernel: tuple[int, ...], step: int) -> Array:
    """How four small residuals in a row go together (Fridrich and Kodovský, IEEE TIFS 7(3), 2012)."""
    taps, digits, counts = np.array([kernel], np.float32) / step, np.array([[1, 5, 25, 125]], np.float32), []
    for own, weights in ((taps, digits), (taps.T, digits.T)):
        levels = np.rint(cv2.filter2D(values, -1, own)).clip(-2, 2) + 2
        counts.append(histogram(cv2.filter2D(levels, -1, weights), mask, 625))
    runs = np.mean(counts, axis=0).reshape(5, 5, 5, 5)
    # A run read backward is the same texture; a difference of two pixels then changes its sign too.
    return np.asarray((runs + (np.flip(runs.T) if len(kernel) % 2 == 0 else runs.T)).ravel() / 2)


def find_print(picture: Picture) -> tuple[Array, Array]:
    """The grey levels and the mask of the area with ridges, cut down to it."""
    grey = to_grey(picture).astype(np.float32)
    contrast = cv2.stackBlur(abs(blur(grey, 1) - blur(grey, 4)), (37, 37))
    mask = np.zeros(grey.shape, np.uint8)
    inside = np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    mask[inside] = contrast[inside] > max(0.4 * np.quantile(contrast[::4, ::4], 0.95), 0.5)
    if np.count_nonzero(mask) < _LEAST_AREA:
        raise SampleError("no ridges found")
    left, top, width, height = cv2.boundingRect(mask)
    box = np.s_[top - _MARGIN : top + height + _MARGIN, left - _MARGIN : left + width + _MARGIN]
    return np.ascontiguousarray(grey[box]), np.ascontiguousarray(mask[box])


def lbp_histogram(picture: Picture) -> Array:
    """Agarwal and Chowdary's features: the 256 patterns, over the whole picture."""
    grey = to_grey(picture)
    return histogram(local_binary_patterns(grey), np.ones_like(grey), 256)


def describe_texture(picture: Picture) -> Texture:
    """The detector's histograms. Stored models rest on these, so a change here needs a new model format."""
    grey, mask = find_print(picture)

    def turned(values: Array, **options: int) -> Array:
        return cv2.LUT(local_binary_patterns(values, **options), _TURNED)

    fine, middle, coarse = turned(grey), turned(blur(grey, 0.8), radius=2), turned(blur(grey, 1.2), radius=3)
    darkest, lightest = (extreme(grey, np.ones((11, 11), np.uint8)) for extreme in (cv2.erode, cv2.dilate))
    height, depth = grey - darkest, lightest - darkest
    shade = (16 * height / (depth + 1)).astype(np.uint8)
    third = (3 * height / (depth + 1)).astype(np.uint8)  # ridge, flank or valley
    excitation = 9 * (cv2.blur(grey, (3, 3)) - grey) / (grey + 5)
    contrast = sum((excitation >= level).view(np.uint8) for level in _CONTRASTS)
    return [
        *(histogram(codes, mask, 36) for codes in (fine, middle, coarse)),
        *(histogram(codes * 3 + third, mask, 108) for codes in (fine, middle)),
        histogram(fine * 7 + contrast, mask, 252),
        histogram(shade * 8 + (8 * depth / (lightest + 1)).astype(np.uint8), mask, 128),
        np.concatenate([histogram(turned(side, margin=3), mask, 36) for side in (grey, -grey)]) / 2,
        histogram(local_phase(grey, side=3), mask, 256),
        *(residual_runs(grey, mask, kernel, step) for kernel, steps in _STEPS.items() for step in steps),
        *(residual_runs(100 * height / (depth + 8), mask, *own) for own in _RELATIVE_STEPS.items()),
    ]
