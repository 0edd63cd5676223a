"""Codes: the signs of six filters at every cell of a grid. Irises, eyes, palms and veins all make one."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from polytrait.arrays import Array, Picture, unit
from polytrait.errors import SampleError
from polytrait.matchers.base import FixedLength
from polytrait.preprocessing.chain import masked
from polytrait.preprocessing.colour import log_brightness, to_bytes
from polytrait.preprocessing.resizing import normalise_size

PLANES = 6
VALID = 1 << PLANES

_ANGLES = np.arange(PLANES) * np.pi / PLANES


@dataclass(frozen=True)
class Code(FixedLength):
    """A byte a cell: a bit for each filter, then the `VALID` bit. Both sides are multiples of 8."""

    cells: Array

    @classmethod
    def of(cls, responses: Array, mask: Array | bool, quality: float) -> "Code":
        """From (planes, rows, columns)."""
        signs = np.packbits(responses > 0, axis=0, bitorder="little")[0]
        return cls(np.where(mask, signs | VALID, 0).astype(np.uint8), quality=float(np.clip(quality, 0, 1)))

    def _signs(self) -> Array:
        bits = np.unpackbits(self.cells[..., None], axis=2, bitorder="little").astype(np.float32)
        return np.asarray((2 * bits[..., :PLANES] - 1) * bits[..., PLANES, None])

    def patterns(self) -> Array:
        return unit(self._signs().reshape(1, -1))

    def draw(self) -> Picture:
        """Each of red, green and blue shows two filters."""
        colours = to_bytes(128 - 60 * self._signs().reshape(*self.cells.shape, 3, 2).sum(axis=3))
        return masked(colours, self.cells >= VALID)


@dataclass(frozen=True)
class Lines:
    """How much of a bright line runs through each cell, at six angles, in log brightness."""

    responses: Array
    mask: Array | bool
    quality: float

    def draw(self) -> Picture:
        depth = -self.responses.min(axis=0) * self.mask
        return to_bytes(255 - 255 * depth.clip(0) / (np.quantile(depth, 0.98) + 1e-9))


@dataclass(frozen=True)
class LineFilters:
    """Even Gabor filters at six angles. Lengths are in pixels of the picture, of which `step` make a cell."""

    wavelength: float
    step: int
    # The depth of a clear line, as a share of the brightness round it.
    clear: float

    @cached_property
    def _kernels(self) -> list[Array]:
        across, along = self.wavelength / 4, 1.5 * self.wavelength / 4
        reach = round(2.6 * along)
        y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
        kernels = []
        for cos, sin in zip(np.cos(_ANGLES), np.sin(_ANGLES), strict=True):
            u, v = x * cos + y * sin, y * cos - x * sin
            window, wave = (
                np.exp(-((u / across) ** 2 + (v / along) ** 2) / 2),
                np.cos(2 * np.pi * u / self.wavelength),
            )
            kernel = window * (wave - np.average(wave, weights=window))
            kernels.append((kernel / kernel.clip(0).sum()).astype(np.float32))
        return kernels

    def __call__(self, grey: Picture, mask: Array | bool = True) -> Lines:
        level = log_brightness(grey)
        height, width = (n // self.step for n in grey.shape)
        responses = np.stack(
            [normalise_size(cv2.filter2D(level, -1, k), width=width, height=height) for k in self._kernels]
        )
        depth = float(np.mean(-responses.min(axis=0), where=mask))
        return Lines(responses, mask, float(np.tanh(depth / self.clear) * np.mean(mask)))


def orientation_code(lines: Lines) -> Code:
    """After Guo, Zhang, Zhang and Zuo (Pattern Recognition Letters 30(13), 2009).

    Half of what the six angles share is taken out: blobs would otherwise set every bit alike.
    """
    if lines.quality < 0.02:
        raise SampleError("no lines found")
    return Code.of(lines.responses - lines.responses.mean(axis=0) / 2, lines.mask, lines.quality)
