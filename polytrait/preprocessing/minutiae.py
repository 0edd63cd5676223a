"""Where ridges end or fork.

Either is a point round which the ridges' phase turns once (Larkin and Fletcher, Optics Express 15(14),
2007). Finding those needs no thinning, and gives the same place whether pressure shows an end or a fork.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.compiled import compiled
from polytrait.errors import SampleError
from polytrait.preprocessing.chain import CYAN, ORANGE, masked, outline
from polytrait.preprocessing.colour import to_bytes
from polytrait.preprocessing.restoration import blur
from polytrait.preprocessing.ridges import CELL, PERIOD, Ridges, angle_across, enlarge

MOST_MINUTIAE = 64
_FEWEST_MINUTIAE = 4
# Certainty rises from 0 to 1 between these: how well clean ridges fit, and the cells to the print's edge.
_FIT, _DEPTH = (0.42, 0.8), (0.6, 2.8)
_LEAST_CERTAINTY = 0.2


@dataclass(frozen=True)
class Marked:
    ridges: Ridges
    places: Array  # complex: x + iy
    directions: Array  # complex, of unit length: the way that the extra ridge runs
    certainties: Array

    def draw(self) -> Picture:
        wave = self.ridges.wave
        canvas = masked(to_bytes(170 - 70 * np.tanh(2 * wave)), enlarge(self.ridges.mask, wave.shape) > 0.5)
        canvas = cv2.resize(canvas, None, fx=2, fy=2)
        ring = np.exp(2j * np.pi * np.arange(13) / 12) * 2.5
        for place, direction, certainty in zip(self.places, self.directions, self.certainties, strict=True):
            points = 2 * (place + direction * np.append(ring, 9)) + 0.5 + 0.5j
            outline(
                canvas,
                np.stack([points.real, points.imag], 1),
                ORANGE if certainty > 0.5 else CYAN,
                closed=False,
            )
        return canvas


def find_minutiae(ridges: Ridges) -> Marked:
    wave = blur(ridges.wave, 0.7)
    slope_x, slope_y = (cv2.Scharr(wave, cv2.CV_32F, dx, 1 - dx) for dx in (1, 0))
    across_x, across_y = cv2.polarToCart(np.ones_like(wave), angle_across(ridges))
    places, directions = _phase_turns(wave, slope_x * across_x + slope_y * across_y, across_x + 1j * across_y)
    places, directions = _without_cancelling_pairs(places, directions, 0.9 * PERIOD)
    rows, columns = (places.imag // CELL).astype(int), (places.real // CELL).astype(int)
    depth = cv2.distanceTransform(np.pad(ridges.mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    fit = blur(abs(ridges.flow), 1.0) / (blur(ridges.mask, 1.0) + 1e-6)
    crowding = np.exp(-((abs(places[:, None] - places) / (1.6 * PERIOD)) ** 2)).sum(axis=1)
    certainties = (
        np.interp(fit[rows, columns], _FIT, (0, 1))
        * np.interp(depth[rows, columns], _DEPTH, (0, 1))
        / np.sqrt(crowding)
    )
    kept = np.argsort(-certainties, kind="stable")[
        : min(MOST_MINUTIAE, (certainties > _LEAST_CERTAINTY).sum())
    ]
    if len(kept) < _FEWEST_MINUTIAE:
        raise SampleError(f"only {len(kept)} minutiae found")
    return Marked(ridges, places[kept], directions[kept], certainties[kept])


@compiled
def _phase_turns(wave: Array, slope: Array, across: Array) -> tuple[Array, Array]:
    """The wave and its slope across the ridges are the phase's cosine and sine."""
    places, directions = [], []
    for y in range(wave.shape[0] - 1):
        for x in range(wave.shape[1] - 1):
            # On the way round four pixels, count the signed crossings of one half axis.
            turns, cos, sin = 0, wave[y + 1, x], slope[y + 1, x]
            normal = across[y + 1, x]
            for row, column in ((y, x), (y, x + 1), (y + 1, x + 1), (y + 1, x)):
                # "Across" is only known up to its sign, which must be the same at all four.
                agrees = (across[row, column] * normal.conjugate()).real > 0
                next_cos, next_sin = wave[row, column], slope[row, column] if agrees else -slope[row, column]
                if (cos > 0) != (next_cos > 0) and (cos * next_sin - sin * next_cos > 0) == (cos > 0):
                    turns += 1 if cos > 0 else -1
                cos, sin = next_cos, next_sin
            if turns != 0:
                places.append(complex(x + 0.5, y + 0.5))
                directions.append(1j * complex(normal) * np.sign(turns))
    return np.array(places), np.array(directions)


@compiled
def _without_cancelling_pairs(places: Array, directions: Array, reach: float) -> tuple[Array, Array]:
    """Two that are close and opposed are a break in one ridge, or a bridge between two."""
    kept = np.ones(len(places), np.bool_)
    for limit in (reach / 2, reach):
        for one in range(len(places)):
            other = one + 1
            while kept[one] and other < len(places) and places[other].imag - places[one].imag < limit:
                is_opposed = (directions[one] * directions[other].conjugate()).real < -0.3
                if kept[other] and is_opposed and abs(places[other] - places[one]) < limit:
                    kept[one] = kept[other] = False
                other += 1
    return places[kept], directions[kept]
