"""A fingerprint's template: its minutiae, each described in bits by what lies round it.

The bits hold the flow of the ridges (Tico and Kuosmanen, IEEE TPAMI 25(8), 2003) and the other minutiae
(the cylinder code of Cappelli, Ferrara and Maltoni, IEEE TPAMI 32(12), 2010), at the same 64 points.
"""

from dataclasses import dataclass

import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.matchers.base import ChainExtractor, Template
from polytrait.preprocessing.chain import Chain
from polytrait.preprocessing.colour import to_bytes
from polytrait.preprocessing.minutiae import Marked, find_minutiae
from polytrait.preprocessing.resizing import normalise_size
from polytrait.preprocessing.ridges import CELL, PERIOD, enhance, estimate_flow, normalise_spacing, segment

# The rows of `Minutiae.bits` and of `Minutiae.places`.
FLOW_WORDS, CYLINDER_WORDS = 4, 4
MASK = FLOW_WORDS + CYLINDER_WORDS
X, Y, COS, SIN, CERTAINTY = range(5)
MAP_SIDE = 32

# A sunflower's seeds, which cover a disc evenly.
_POINTS = np.sqrt((np.arange(64) + 0.5) / 64) * np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(64))
# Most ridges near a minutia run nearly as it does, so the flow is cut finest there. In twice the angle.
_FLOW_CUTS = np.radians([-14, 14, -55, 55])
# The certainties of a good flat print sum to about this.
_ENOUGH_MINUTIAE = 25
_RADIUS = 7.5 * PERIOD
# A neighbour sets the bits at points about this near to it, and for directions about this like its own.
_NEAR, _LIKE, _ENOUGH = 1.2 * PERIOD, 0.5, 0.3
_CLEAR_FLOW = 0.35


@dataclass(frozen=True)
class Minutiae(Template):
    """`places` and `bits` have a column for each minutia."""

    places: Array
    bits: Array
    clarity: Array  # a small map of how well the ridges show, from 0 to 255
    extent: Array  # the width and the height that the map covers

    def draw(self) -> Picture:
        """A row for each minutia."""
        return np.unpackbits(np.ascontiguousarray(self.bits.T).view(np.uint8), axis=1).repeat(6, axis=0) * 255


def describe_minutiae(marked: Marked) -> Minutiae:
    places, directions = marked.places.astype(np.complex64), marked.directions.astype(np.complex64)
    points = places[:, None] + directions[:, None] * (_POINTS * _RADIUS).astype(np.complex64)
    framed = np.pad(marked.ridges.flow, 1)
    rows, columns = (
        (v // CELL + 1).astype(int).clip(0, n - 1)
        for v, n in zip((points.imag, points.real), framed.shape, strict=True)
    )
    flow = -framed[rows, columns] * np.conj(directions**2)[:, None]
    shown = abs(flow[:, None]) > _CLEAR_FLOW
    planes = [
        (flow[:, None] * np.exp(1j * _FLOW_CUTS)[:, None]).imag > 0,
        _cylinders(points, places, directions, marked.certainties) & shown,
        shown,
    ]
    words = np.packbits(np.ascontiguousarray(np.concatenate(planes, axis=1)), axis=2).view(np.uint64)
    clarity = normalise_size(abs(marked.ridges.flow) ** 2, width=MAP_SIDE, height=MAP_SIDE)
    return Minutiae(
        np.array(
            [places.real, places.imag, directions.real, directions.imag, marked.certainties], np.float32
        ),
        np.ascontiguousarray(words[..., 0].T),
        to_bytes(255 * clarity),
        np.array(marked.ridges.wave.shape[::-1], np.float32),
        quality=float(np.tanh(marked.certainties.sum() / _ENOUGH_MINUTIAE) * marked.certainties.mean()),
    )


def _cylinders(points: Array, places: Array, directions: Array, certainties: Array) -> Array:
    """(minutiae, directions, points): whether another minutia lies near that point and faces that way."""
    squared = (points.real[..., None] - places.real) ** 2 + (points.imag[..., None] - places.imag) ** 2
    near = np.exp(-np.minimum(squared / (2 * _NEAR**2), 20))
    turns = (directions * np.conj(directions)[:, None])[..., None] * 1j ** -np.arange(CYLINDER_WORDS)
    weights = np.exp((turns.real - 1) / _LIKE) * (np.sqrt(certainties) * (1 - np.eye(len(places))))[..., None]
    present: Array = (near @ weights.astype(np.float32)).swapaxes(1, 2) > _ENOUGH
    return present


MINUTIAE = ChainExtractor(
    Chain(normalise_spacing, segment, estimate_flow, enhance, find_minutiae, describe_minutiae), Minutiae
)
