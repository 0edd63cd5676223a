"""Statistics of strokes that do not depend on the text, so that words, pages and signatures compare alike.

The hinge is from Bulacu and Schomaker (IEEE TPAMI 29(4), 2007). Lengths suit a pen `PEN` pixels wide.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.compiled import compiled
from polytrait.errors import SampleError
from polytrait.matchers.base import ChainExtractor, Histogram, Matcher
from polytrait.matchers.discriminant import DiscriminantScorer, PlainCloseness
from polytrait.preprocessing.chain import ORANGE, Chain
from polytrait.preprocessing.colour import to_colour
from polytrait.preprocessing.ink import PEN, lift_ink, normalise_pen
from polytrait.scores.tails import Prior, Tail

_INK = 110
_DIRECTIONS = 16
_LEGS = 3, 6, 12, 24
_RINGS = 3, 6, 12, 20
# The length of outline in a signature, or in a few words.
_ENOUGH_OUTLINE = 600 * PEN


@dataclass(frozen=True)
class Outlines:
    """The points of every outline in turn, as x + iy, and for each the start and the length of its own."""

    ink: Picture
    points: Array
    starts: Array
    lengths: Array

    def along(self, steps: int) -> Array:
        moved: Array = self.points[
            self.starts + (np.arange(len(self.points)) - self.starts + steps) % self.lengths
        ]
        return moved

    def draw(self) -> Picture:
        canvas = to_colour(255 - self.ink // 3)
        canvas[self.points.imag.round().astype(int), self.points.real.round().astype(int)] = ORANGE
        return canvas


def trace_outlines(ink: Picture) -> Outlines:
    contours = cv2.findContours((ink > _INK).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    contours = [contour for contour in contours if len(contour) > 2 * PEN]
    if not contours:
        raise SampleError("too little writing")
    lengths = np.array([len(contour) for contour in contours])
    points = np.concatenate(contours).astype(np.float32).view(np.complex64).ravel()
    places = np.repeat(np.cumsum(lengths) - lengths, lengths), np.repeat(lengths, lengths)
    rough = Outlines(ink, points, *places)
    return Outlines(ink, (rough.along(-1) + points + rough.along(1)) / 3, *places)


def count_strokes(outlines: Outlines) -> Histogram:
    points, ink = outlines.points, outlines.ink

    def toward(steps: int) -> Array:
        return _direction(outlines.along(steps) - points)

    heading = _direction(outlines.along(2) - outlines.along(-2))
    darkness = cv2.dilate(ink, np.ones((5, 5), np.uint8))[points.imag.astype(int), points.real.astype(int)]
    parts = [
        *(_joint(toward(-leg), toward(leg), _DIRECTIONS) for leg in _LEGS),
        *(_surroundings(ink, np.rint(radius * np.exp(2j * np.pi * np.arange(8) / 8))) for radius in _RINGS),
        # Pressure, by the way that the pen moves.
        _joint(heading, np.interp(darkness, (_INK, 255), (0, 3.99)), 5),
        # Where each direction lies, from left to right and from top to bottom. It tells most in a signature.
        _joint(heading, 7 * _share_before(points.real), 8),
        _joint(heading, 4 * _share_before(points.imag), 5),
    ]
    counts = np.concatenate([part * len(points) / max(part.sum(), 1) for part in parts]).astype(np.float32)
    return Histogram(counts, quality=float(np.tanh(len(points) / _ENOUGH_OUTLINE)))


def _direction(steps: Array) -> Array:
    return np.asarray(np.angle(steps) * np.float32(_DIRECTIONS / (2 * np.pi)) + _DIRECTIONS, np.float64)


def _share_before(values: Array) -> Array:
    whole = values.astype(int)
    counts = np.bincount(whole)
    return np.asarray((np.cumsum(counts) - counts / 2)[whole] / len(values))


@compiled
def _joint(directions: Array, values: Array, bins: int) -> Array:
    """A histogram of two quantities that wrap round. Each point is shared among its four nearest bins."""
    counts = np.zeros((_DIRECTIONS, bins))
    for n in range(len(values)):
        row, column = int(directions[n]), int(values[n])
        for down, height in enumerate((1 - directions[n] + row, directions[n] - row)):
            for across, width in enumerate((1 - values[n] + column, values[n] - column)):
                counts[(row + down) % _DIRECTIONS, (column + across) % bins] += height * width
    return counts.ravel()


@compiled
def _surroundings(ink: Picture, ring: Array) -> Array:
    """How often each of the 256 patterns of ink on a ring lies round a pixel of ink."""
    counts, (height, width) = np.zeros(256), ink.shape
    for y in range(height):
        for x in range(width):
            if ink[y, x] > _INK:
                pattern = 0
                for step in ring:
                    row, column = y + int(step.imag), x + int(step.real)
                    pattern = 2 * pattern + (
                        0 <= row < height and 0 <= column < width and ink[row, column] > _INK // 2
                    )
                counts[pattern] += 1
    return counts


HANDWRITING = Matcher(
    ChainExtractor(Chain(lift_ink, normalise_pen, trace_outlines, count_strokes), Histogram),
    DiscriminantScorer(
        prior=Prior(Tail(1.8, 1.5), genuine=12), plain=PlainCloseness(Tail(2.89, 0.135), own=3.6)
    ),
)
