"""One fingerprint from several impressions (Ross, Shah and Shah, SPIE 6202, 2006).

Paired minutiae fix a thin-plate spline from one impression to the next. The ridges between them then refine
it, and each place is taken mostly from the impression that shows it best.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from polytrait.arrays import Array, Picture
from polytrait.errors import SampleError
from polytrait.matchers.fingers import Minutiae, X, Y, describe_minutiae
from polytrait.matchers.pairing import PairingScorer, paired_minutiae
from polytrait.preprocessing.colour import to_bytes
from polytrait.preprocessing.minutiae import find_minutiae
from polytrait.preprocessing.restoration import blur
from polytrait.preprocessing.ridges import PERIOD, enhance, enlarge, estimate_flow, normalise_spacing, segment

# About one pair of different fingers in 100,000 scores this.
_SAME_FINGER = 1.0
_FEWEST_PAIRS = 5
# How far the spline may miss its points, in squared pixels of bending: minutiae are placed to a pixel or two.
_STIFFNESS = 3000
_GRID = 8
_PATCH, _SLIDE, _IN_STEP = 12, 3, 0.6  # a patch's reach and its largest move; the correlation that counts
_FEATHER = 3 * PERIOD
# The better impression's weight is raised to this power, so that ridges out of step do not cancel.
_SHARPNESS = 4


class NoOverlapError(SampleError):
    def __init__(self, number: int) -> None:
        super().__init__("has too little in common with the others; is it the same finger?")
        self.number = number


@dataclass(frozen=True)
class Impression:
    wave: Array  # ridges of unit contrast, `PERIOD` apart
    weight: Array  # how well each pixel shows them, falling to 0 at the edge
    minutiae: Minutiae

    @classmethod
    def of(cls, picture: Picture) -> "Impression":
        ridges = estimate_flow(segment(normalise_spacing(picture)))
        cleaned, shape = enhance(ridges), ridges.wave.shape
        inside = np.pad(enlarge(ridges.mask, shape) > 0.5, 1).view(np.uint8)
        depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)[1:-1, 1:-1]
        weight = np.minimum(depth / _FEATHER, 1) * (0.05 + enlarge(blur(abs(cleaned.flow), 2), shape))
        return cls(ridges.wave, weight.astype(np.float32), describe_minutiae(find_minutiae(cleaned)))


Spline = Callable[[Array], Array]


def thin_plate(sources: Array, targets: Array, stiffness: float = _STIFFNESS) -> Spline:
    """The map of (points, 2) that bends least in taking the sources near to the targets."""
    spline: Spline = RBFInterpolator(sources, targets, smoothing=stiffness, kernel="thin_plate_spline")
    return spline


def mosaic(impressions: Sequence[Impression]) -> Picture:
    """In the frame of the one that is most like the rest, with dark ridges on white."""
    scorer, templates = PairingScorer(), [impression.minutiae for impression in impressions]
    scores = scorer.score(scorer.fit(templates, np.arange(len(templates)), 0), [[t] for t in templates])
    scores = np.where(np.eye(len(scores)), 0, (scores + scores.T) / 2)
    first = int(scores.sum(axis=1).argmax())
    margin = max(max(impression.wave.shape) for impression in impressions) // _GRID * _GRID
    layers = {
        first: [np.pad(values, margin) for values in (impressions[first].wave, impressions[first].weight)]
    }
    places = {first: templates[first].places[[X, Y]].T + margin}  # of each one's minutiae, on the canvas
    while left := [n for n in range(len(impressions)) if n not in layers]:
        score, new, old = max((scores[new, old], new, old) for new in left for old in layers)
        pairs, own = (
            np.array(paired_minutiae(templates[new], templates[old])),
            templates[new].places[[X, Y]].T,
        )
        if score < _SAME_FINGER or len(pairs) < _FEWEST_PAIRS:
            raise NoOverlapError(new)
        here, there = _consistent(places[old][pairs[:, 1]], own[pairs[:, 0]])
        for _ in range(3):
            laid = _laid(impressions[new], thin_plate(here, there), layers[old][0].shape)
            here, there = _refined(_blend(list(layers.values())), laid, here, there)
        layers[new] = _laid(impressions[new], thin_plate(here, there), layers[old][0].shape)
        places[new] = thin_plate(there, here)(own)
    wave, weight = _blend(list(layers.values()))
    left_edge, top, width, height = cv2.boundingRect((weight > 0).view(np.uint8))
    shades = 255 - (127 + 80 * wave) * np.minimum(weight / 0.08, 1)
    return np.pad(
        to_bytes(shades[top : top + height, left_edge : left_edge + width]), _GRID, constant_values=255
    )


def _consistent(here: Array, there: Array) -> tuple[Array, Array]:
    """Without the pairs that the others' spline misses by more than a ridge's period."""
    while len(here) > _FEWEST_PAIRS:
        misses = [
            np.linalg.norm(thin_plate(np.delete(here, n, 0), np.delete(there, n, 0))(here[[n]]) - there[n])
            for n in range(len(here))
        ]
        if max(misses) < PERIOD:
            break
        here, there = (np.delete(points, np.argmax(misses), 0) for points in (here, there))
    return here, there


def _laid(impression: Impression, spline: Spline, shape: tuple[int, ...]) -> list[Array]:
    """Its wave and its weight on the canvas. The spline is smooth, so a coarse grid of it is enough."""
    rows, columns = (-(-n // _GRID) for n in shape)
    centres = np.indices((rows, columns))[::-1].reshape(2, -1).T * _GRID + (_GRID - 1) / 2
    coarse = spline(centres).reshape(rows, columns, 2).astype(np.float32)
    places = np.ascontiguousarray(cv2.resize(coarse, None, fx=_GRID, fy=_GRID)[: shape[0], : shape[1]])
    across, down = cv2.split(places)
    return [
        cv2.remap(impression.wave, across, down, cv2.INTER_CUBIC),
        cv2.remap(impression.weight, across, down, cv2.INTER_LINEAR),
    ]


def _refined(base: Sequence[Array], laid: Sequence[Array], here: Array, there: Array) -> tuple[Array, Array]:
    """New points for the spline: wherever a patch of ridges falls into step after a small move."""
    step, reach = 2 * _PATCH - 4, _PATCH + _SLIDE
    shared = (np.minimum(base[1], laid[1]) > 0.2)[reach:-reach:step, reach:-reach:step]
    centres, moves = [], []
    distances = np.hypot(*np.mgrid[-_SLIDE : _SLIDE + 1, -_SLIDE : _SLIDE + 1])
    for y, x in np.argwhere(shared) * step + reach:
        around = laid[0][y - reach : y + reach + 1, x - reach : x + reach + 1]
        patch = base[0][y - _PATCH : y + _PATCH + 1, x - _PATCH : x + _PATCH + 1]
        # Along straight ridges every move fits, so the shortest is taken.
        fits = cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED) - 0.02 * distances
        if fits.max() > _IN_STEP:
            centres.append((x, y))
            moves.append(np.array(np.unravel_index(fits.argmax(), fits.shape))[::-1] - _SLIDE)
    points = np.array(centres, float).reshape(-1, 2)
    if len(points) < len(here) or np.linalg.matrix_rank(points - points[0]) < 2:
        return here, there
    return points, thin_plate(here, there)(points + moves)


def _blend(layers: Sequence[Sequence[Array]]) -> list[Array]:
    waves, weights = (np.array(own) for own in zip(*layers, strict=True))
    says = weights**_SHARPNESS
    return [(waves * says).sum(axis=0) / (says.sum(axis=0) + np.float32(1e-20)), weights.max(axis=0)]
