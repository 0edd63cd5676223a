"""A fingerprint's ridges: their spacing, extent, flow, and a cleaned picture of them.

Orientation is from the structure tensor (Bazen and Gerez, IEEE TPAMI 24(7), 2002), and cleaning is by Gabor
filters that follow it (Hong, Wan and Jain, IEEE TPAMI 20(8), 1998). Lengths suit ridges `PERIOD` apart.
"""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.compiled import compiled
from polytrait.errors import SampleError
from polytrait.preprocessing.chain import ORANGE, masked, outline
from polytrait.preprocessing.colour import to_bytes, to_grey
from polytrait.preprocessing.masks import regions
from polytrait.preprocessing.resizing import normalise_size, rescale
from polytrait.preprocessing.restoration import blur

PERIOD = 7.5
CELL = 4  # fields that vary slowly have a value for each square of this many pixels

_TILE = 64
_ANGLES, _REACH = 32, 7
_KERNEL = 16  # one more than it needs, to fill vector registers
_PERIODS = PERIOD * np.geomspace(0.72, 1.4, 7)
_LEAST_FIT = 0.57  # the filters explain about 0.54 of pure noise
_NO_RIDGES = "no ridges found"
# The Gabor window's spread, in pixels.
_ALONG, _ACROSS = 4.0, 3.0


@dataclass(frozen=True)
class Ridges:
    """`wave` is positive on ridges and has unit contrast. The other arrays have a value for each cell."""

    wave: Array
    mask: Array
    flow: Array  # complex: twice the angle across the ridges, as long as that angle is certain
    period: Array

    def draw(self) -> Picture:
        canvas = masked(to_bytes(128 - 90 * self.wave), enlarge(self.mask, self.wave.shape) > 0.5)
        for row, column in np.argwhere(self.mask[::3, ::3] & (self.flow[::3, ::3] != 0)) * 3:
            along = 4j * np.sqrt(self.flow[row, column])
            ends = CELL * (column + 0.5 + 1j * (row + 0.5)) + np.array([-along, along])
            outline(canvas, np.stack([ends.real, ends.imag], axis=1), ORANGE, closed=False)
        return canvas


def cells(values: Array) -> Array:
    return normalise_size(values, width=values.shape[1] // CELL, height=values.shape[0] // CELL)


def enlarge(field: Array, shape: tuple[int, ...]) -> Array:
    return cv2.resize(field.astype(np.float32), shape[::-1])


def normalise_spacing(picture: Picture) -> Picture:
    """Resize so that ridges are `PERIOD` apart, whatever the sensor's resolution."""
    grey = to_grey(picture)
    if min(grey.shape) < _TILE:
        raise SampleError(_NO_RIDGES)
    # A tile measures periods of about 4 to 16 pixels, so coarser ridges are sought in a halved picture.
    found: list[tuple[float, float]] = []
    level = grey
    while min(level.shape) >= _TILE and (not found or max(level.shape) >= 200):
        period, clarity = _spacing(level)
        # Near the longest period that a tile measures, half of the peak is cut off.
        found.append((clarity * (1 if period < 13 else 0.1), period * max(grey.shape) / max(level.shape)))
        level = rescale(level, side=max(level.shape) // 2)
    if max(found)[0] <= 0:
        raise SampleError(_NO_RIDGES)
    height, width = (max(CELL, round(n * PERIOD / max(found)[1] / CELL) * CELL) for n in grey.shape)
    if height < 0.6 * grey.shape[0]:
        return normalise_size(grey, width=width, height=height)
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_CUBIC)


def _spacing(grey: Picture) -> tuple[float, float]:
    """The typical period in tiles whose spectrum has one clear peak, and how much power those peaks have."""
    step = max(_TILE // 2, max(grey.shape) // 11)
    tiles = np.lib.stride_tricks.sliding_window_view(grey, (_TILE, _TILE))[::step, ::step]
    tiles = tiles.reshape(-1, _TILE, _TILE).astype(np.float32)
    window = np.hanning(_TILE).astype(np.float32)
    tiles = (tiles - tiles.mean(axis=(1, 2), keepdims=True)) * np.outer(window, window)
    down, across = np.meshgrid(*[np.fft.fftfreq(_TILE).astype(np.float32)] * 2, indexing="ij")
    radius = np.hypot(down, across).ravel()
    band = np.flatnonzero((radius > 1 / 18) & (radius < 1 / 3) & (across.ravel() >= 0))
    frequency = radius[band]
    spectra = np.stack(
        [cv2.dft(tile, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64).take(band) for tile in tiles]
    )
    power = (spectra.real**2 + spectra.imag**2) * frequency
    sharp = (power / (power.max(axis=1, keepdims=True) + 1e-9)) ** 2
    peaks = sharp @ np.log(frequency) / (sharp.sum(axis=1) + 1e-9)
    weights = np.sqrt(power.max(axis=1)) * power.max(axis=1) / (power.sum(axis=1) + 1e-9)
    if not weights.any():
        return PERIOD, 0
    typical = peaks[np.argmax(np.exp(-(((peaks[:, None] - peaks) / 0.2) ** 2)) @ weights)]
    near = np.exp(-(((peaks - typical) / 0.35) ** 2)) * weights
    return float(np.exp(-np.average(peaks, weights=np.sqrt(near)))), float(near.mean() * np.exp(-typical / 2))


def segment(grey: Picture) -> Ridges:
    """Keep the largest area that has contrast at the ridges' scale, and even that contrast out."""
    # Sensors pad their window with white, whose edge would pass for a ridge.
    white = (grey >= grey.max() - 1).view(np.uint8)
    padding = cv2.morphologyEx(white, cv2.MORPH_OPEN, np.ones((13, 5), np.uint8))
    live = np.float32(1) - cv2.dilate(padding, np.ones((3, 5), np.uint8))
    wide, narrow = (
        blur(grey * live, sigma) / (blur(live, sigma) + 1e-4) for sigma in (PERIOD / 2.2, PERIOD / 9)
    )
    band = (wide - narrow) * live
    contrast = np.sqrt(blur(cells(band * band), 1.0))
    # The second is for a print that is a small part of the picture.
    strong = float(max(np.quantile(contrast, [0.92, 0.995]) * [1, 0.5]))
    wave = band / enlarge(contrast + 0.08 * strong + 0.3, band.shape)
    tensor, energy = _tensor(wave)
    coherence = abs(_smooth(tensor, 2.0)) / (blur(energy, 2.0) + 1e-6)
    ridged = (
        blur(np.minimum(contrast / (0.25 * strong + 0.5), 1.3) * np.minimum(0.45 + coherence, 1), 1.0) > 0.56
    )
    labels, areas = regions(
        cv2.morphologyEx(
            ridged.view(np.uint8),
            cv2.MORPH_OPEN,
            cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9)),
            borderValue=0,
        )
    )
    if areas.max() * CELL**2 < (8 * PERIOD) ** 2:
        raise SampleError(_NO_RIDGES)
    mask = np.pad((areas > 0.2 * areas.max())[labels].view(np.uint8), 4)
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))[4:-4, 4:-4]
    left, top, width, height = cv2.boundingRect(mask)
    mask = mask[top : top + height, left : left + width] > 0
    wave = wave[CELL * top : CELL * (top + height), CELL * left : CELL * (left + width)]
    return Ridges(
        np.ascontiguousarray(wave), mask, np.zeros(mask.shape, np.complex64), np.full(mask.shape, PERIOD)
    )


def _tensor(wave: Array) -> tuple[Array, Array]:
    x, y = (cv2.Scharr(wave, cv2.CV_32F, dx, 1 - dx, scale=1 / 32) for dx in (1, 0))
    xx, yy, xy = cells(x * x), cells(y * y), cells(x * y)
    return xx - yy + 2j * xy, xx + yy


def _smooth(field: Array, sigma: float) -> Array:
    return blur(field.real, sigma) + 1j * blur(field.imag, sigma)


def estimate_flow(ridges: Ridges) -> Ridges:
    """Where the ridges near by disagree, as at a crease or a smudge, those further off decide."""
    tensor, energy = _tensor(ridges.wave)
    near = _smooth(tensor * ridges.mask, 2.0) / (blur(energy * ridges.mask, 2.0) + 0.01)
    far = _smooth(near * abs(near) * ridges.mask, 5.0)
    far /= abs(far) + 0.02
    flow = _smooth(near * abs(near) + 0.35 * (1 - abs(near)) ** 2 * far, 1.0)
    return replace(ridges, flow=flow / (abs(flow) + 1e-6) * abs(near))


def enhance(ridges: Ridges) -> Ridges:
    """Filter, measure the flow and the period again on the result, and filter the first picture by those."""
    first = _filtered(ridges)
    tensor, energy = _tensor(first)
    power = blur(cells(first * first), 3.0)
    # A wave's slope over its height gives its frequency; a difference over two pixels measures the sine.
    sine = np.sqrt((blur(energy, 3.0) + 0.02 * np.sin(2 * np.pi / PERIOD) ** 2) / (power + 0.02))
    period = 2 * np.pi / np.arcsin(sine.clip(0.3, 0.98))
    flow = _smooth(tensor, 1.8) / (blur(energy, 1.8) + 0.05) + 0.5 * ridges.flow
    second = _filtered(replace(ridges, flow=flow, period=period))
    # How much of the picture the filtered ridges explain.
    shared, own, raw = (
        blur(cells(a * b), 1.5) for a, b in ((second, ridges.wave), (second, second), (ridges.wave,) * 2)
    )
    fit = (shared / np.sqrt((own + 0.02) * (raw + 0.05))).clip(0) * ridges.mask
    if fit[ridges.mask].mean() < _LEAST_FIT:
        raise SampleError(_NO_RIDGES)
    wave = second / enlarge(np.sqrt(own + 0.01), second.shape)
    return Ridges(wave, ridges.mask, flow / (abs(flow) + 1e-6) * fit, period)


def angle_across(ridges: Ridges) -> Array:
    """At each pixel, from 0 to pi."""
    x, y = (enlarge(part, ridges.wave.shape) for part in (ridges.flow.real, ridges.flow.imag))
    return np.asarray(cv2.phase(x, y) / 2)


def _filtered(ridges: Ridges) -> Array:
    angles = np.rint(angle_across(ridges) * np.float32(_ANGLES / np.pi)).astype(np.int32) & (_ANGLES - 1)
    sizes = np.rint(np.interp(ridges.period, _PERIODS, np.arange(len(_PERIODS)))).astype(np.int32)
    sizes[cv2.dilate(ridges.mask.view(np.uint8), np.ones((3, 3), np.uint8)) == 0] = len(_PERIODS)
    return _follow(np.pad(ridges.wave, (_REACH, _KERNEL - _REACH)), _gabor_bank(), angles, sizes)


@cache
def _gabor_bank() -> Array:
    """(periods, angles, pixels)"""
    y, x = np.indices((_KERNEL, _KERNEL)) - _REACH
    turned = (x + 1j * y) * np.exp(-1j * np.pi * np.arange(_ANGLES) / _ANGLES)[:, None, None]
    window = np.exp(-((turned.real / _ACROSS) ** 2 + (turned.imag / _ALONG) ** 2) / 2) * (
        np.hypot(x, y) <= _REACH + 0.9
    )
    wave = np.cos(2 * np.pi * turned.real / _PERIODS[:, None, None, None])
    kernels = window * (
        wave - (window * wave).sum(axis=(2, 3), keepdims=True) / window.sum(axis=(1, 2), keepdims=True)
    )
    return np.asarray(kernels / (kernels * wave).sum(axis=(2, 3), keepdims=True), np.float32).reshape(
        len(_PERIODS), _ANGLES, -1
    )


@compiled
def _follow(padded: Array, bank: Array, angles: Array, sizes: Array) -> Array:
    filtered = np.zeros(angles.shape, np.float32)
    # Copied out, a column of patches lies in one run of memory, and each patch is a plain dot product.
    strip = np.empty(len(padded) * _KERNEL, np.float32)
    for x in range(angles.shape[1]):
        for row in range(len(padded)):
            source, target = padded[row, x:], strip[row * _KERNEL :]
            for column in range(_KERNEL):
                target[column] = source[column]
        for y in range(angles.shape[0]):
            size = sizes[y // CELL, x // CELL]
            if size < len(bank):
                kernel, patch, total = bank[size, angles[y, x]], strip[y * _KERNEL :], np.float32(0)
                for n in range(len(kernel)):
                    total += kernel[n] * patch[n]
                filtered[y, x] = total
    return filtered
