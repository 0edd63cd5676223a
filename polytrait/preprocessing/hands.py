"""Finding the same patch of skin in every picture of a hand or a wrist.

An open hand is aligned on the valleys between its fingers (Zhang, Kong, You and Wong, IEEE TPAMI 25(9),
2003). A fist or a wrist is cut round its widest part, and a picture that is all skin is taken whole.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.errors import SampleError
from polytrait.preprocessing.chain import CYAN, ORANGE, outline
from polytrait.preprocessing.colour import binarise, to_colour, to_grey
from polytrait.preprocessing.masks import largest_region
from polytrait.preprocessing.resizing import thumbnail, warp
from polytrait.preprocessing.restoration import line_depth

_SIDE = 256
# In distances between the outer two valleys: the square's side, and its centre's distance from them.
_PALM_SIDE, _PALM_DEPTH = 1.35, 0.85
# Against a backdrop, skin is at least this many times brighter or darker.
_BACKDROP_CONTRAST = 1.6
# The least share of that difference which an outline crosses within four pixels of it.
_SHARP_EDGE = 0.38
# An outline is this many times rougher than the skin inside it. Fingers vouch for a fainter one.
_CLEAR_HAND, _CLEAR_LIMB = 2.5, 3.8
# Or this many times rougher than the backdrop, as round a dim hand whose creases are deep.
_PLAIN_BACKDROP = 6
_GOOD_FIT = 0.6
# In log brightness. Lines on skin are shallower, even when its contrast has been stretched.
_DEEPEST_LINES = 0.35


@dataclass(frozen=True)
class Skin:
    """`mask` and the points are of a copy whose longest side is `_SIDE`. Bare skin has no mask."""

    picture: Picture
    mask: Array | None = None
    palm: tuple[Array, Array] | None = None  # the three valleys between four fingers, and the palm's middle

    def draw(self) -> Picture:
        return self.picture if self.mask is None else np.asarray(self.mask * np.uint8(255))


@dataclass(frozen=True)
class Region:
    """`frame` (2, 3) takes the unit square onto the picture."""

    picture: Picture
    frame: Array
    valleys: Array

    def draw(self) -> Picture:
        corners = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]]) @ self.frame.T
        canvas = outline(to_colour(self.picture).copy(), corners, CYAN)
        for x, y in self.valleys.astype(int).tolist():
            cv2.circle(canvas, (x, y), max(canvas.shape) // 80, ORANGE, -1, cv2.LINE_AA)
        return canvas


def separate_skin(picture: Picture) -> Skin:
    """By the way of telling skin from backdrop that best shows fingers, or else by the first of all."""
    skin, least = Skin(picture), 1.0
    spare: tuple[Array, float] | None = None
    for values, ceiling, rough in _ways(_small(picture)):
        if not _stands_out(np.minimum(values, ceiling), rough):
            continue
        mask = _cleaned(rough)
        (clarity, plainness), (centre, radius) = _outline_clarity(values, mask, ~rough), _widest_part(mask)
        has_backdrop = plainness > _PLAIN_BACKDROP
        for misfit, valleys in _trios(mask, centre, radius) if clarity > _CLEAR_HAND or has_backdrop else ():
            if misfit < least:
                skin, least = Skin(picture, mask, (valleys, centre)), misfit
        if least < _GOOD_FIT:
            break
        if skin.mask is None and radius > _SIDE / 6 and clarity > _CLEAR_LIMB:
            skin = Skin(picture, mask)
        spare = spare or ((mask, radius) if has_backdrop else None)
    if skin.mask is not None or spare is None:
        return skin
    # Taken whole, such a picture would match others by their backdrop.
    if spare[1] < _SIDE / 12:
        raise SampleError("no hand found")
    return Skin(picture, spare[0])


def _small(picture: Picture) -> Picture:
    return cv2.GaussianBlur(thumbnail(picture, side=_SIDE), (0, 0), 0.8)


def _ways(small: Picture) -> Iterator[tuple[Picture, int, Array]]:
    """Pictures in which skin may be the bright part, each with the skin's highest level, and that part."""
    grey = to_grey(small)
    # Lamps and their reflections are cut down to the level of what fills the middle of the picture.
    height, width = grey.shape
    middle = grey[height // 4 : height - height // 4 : 2, width // 4 : width - width // 4 : 2]
    ceiling = int(np.quantile(middle, 0.8))
    level, _ = cv2.threshold(np.minimum(grey, ceiling), 0, 1, cv2.THRESH_OTSU)
    # The shadow between fingers that touch is deepened, so that it parts them.
    parted = cv2.addWeighted(
        grey, 1, cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((5, 5), np.uint8)), -1.5, 0
    )
    # A badly lit finger shows only at a lower level.
    yield from ((grey, ceiling, parted > factor * level) for factor in (0.9, 0.6, 1.25, 0.45, 1.5))
    if small.ndim == 3:
        redness = np.maximum(cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb)[..., 1], 127) - 120
        yield redness, 255, binarise(redness) > 0
    yield 255 - grey, 255, binarise(grey) == 0


def _stands_out(values: Picture, mask: Array) -> bool:
    """Whether the mask is far brighter than the rest, and has an outline: bare skin only fades."""
    if not 0.03 < mask.mean() < 0.97:
        return False
    inside, near = mask.view(np.uint8), np.ones((9, 9), np.uint8)
    parts = inside, 1 - inside, inside - cv2.erode(inside, near), cv2.dilate(inside, near) - inside
    inner, outer, inner_rim, outer_rim = (cv2.mean(values, part)[0] for part in parts)
    return inner > _BACKDROP_CONTRAST * outer and inner_rim - outer_rim > _SHARP_EDGE * (inner - outer)


def _outline_clarity(values: Picture, mask: Array, backdrop: Array) -> list[float]:
    """Against the skin, and against the backdrop.

    Bare skin whose contrast was stretched stands out in parts, but is as rough in them as round them.
    """
    roughness = cv2.morphologyEx(values, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    edge = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    if not edge.any():
        return [0, 0]
    return [
        float(np.median(roughness[edge]) / (np.median(roughness[part][::5]) + 1)) for part in (mask, backdrop)
    ]


def _cleaned(mask: Array) -> Array:
    opened = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return largest_region(opened if opened.any() else mask)


def find_region(skin: Skin) -> Region:
    height, width = skin.picture.shape[:2]
    scale = max(height, width) / _SIDE
    if skin.palm is not None:
        valleys, centre = ((points + 0.5) * scale - 0.5 for points in skin.palm)
        return Region(skin.picture, _palm_frame(valleys, centre), valleys)
    if skin.mask is not None:
        return Region(skin.picture, _limb_frame(skin.mask) * scale, np.empty((0, 2)))
    return Region(skin.picture, np.array([[width, 0, -0.5], [0, height, -0.5]]), np.empty((0, 2)))


def _widest_part(mask: Array) -> tuple[Array, float]:
    """The centre and the radius of the largest disc of skin that is inside the picture."""
    without_creases = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    framed = cv2.copyMakeBorder(without_creases, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    depth = cv2.distanceTransform(framed, cv2.DIST_L2, 5)[1:-1, 1:-1]
    return np.argwhere(depth > 0.95 * depth.max()).mean(axis=0)[::-1], float(depth.max())


def _trios(mask: Array, centre: Array, radius: float) -> Iterator[tuple[float, Array]]:
    """Every three dents in the outline, in order, and how ill they fit the valleys between four fingers."""
    if radius < _SIDE / 14:
        return
    contours = cv2.findContours(mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)[0]
    found = [valley for contour in contours for valley in _valleys(contour[:, 0], centre, radius)]
    found = sorted(found, key=lambda valley: valley[2])[:8]
    for trio in combinations(found, 3):
        points, openings = (np.array([valley[part] for valley in trio]) for part in (0, 1))
        # The middle one is the nearest to their mean.
        order = np.argsort(np.hypot(*(points - points.mean(axis=0)).T))[[1, 0, 2]]
        yield _misfit(points[order], openings, centre, radius), points[order]


def _valleys(contour: Array, centre: Array, radius: float) -> Iterator[tuple[Array, Array, float]]:
    """Sharp dents in an outline: each one's bottom, the way that it opens, and how wide it does."""
    reach = max(3, round(radius / 4))
    if len(contour) < 3 * reach:
        return
    points = contour.astype(float)
    before, after = (np.roll(points, step, axis=0) - points for step in (reach, -reach))
    opening = (before + after) / 2
    depth = np.hypot(*opening.T) + 1e-9
    outward = points - centre
    distance = np.hypot(*outward.T) + 1e-9
    is_valley = (depth > 0.45 * reach) & (distance > 0.7 * radius) & (distance < 1.9 * radius)
    is_valley &= (opening * outward).sum(axis=1) > 0.4 * depth * distance
    around = cv2.dilate(np.pad(depth, reach, "wrap")[:, None], np.ones((2 * reach + 1, 1), np.uint8))[
        reach:-reach, 0
    ]
    for n in np.flatnonzero(is_valley & (depth == around)):
        near = points.take(range(n - reach, n + reach + 1), axis=0, mode="wrap")
        along = near @ opening[n] / depth[n]
        yield near[along < along.min() + 1.5].mean(axis=0), opening[n] / depth[n], 1 - depth[n] / reach


def _misfit(points: Array, openings: Array, centre: Array, radius: float) -> float:
    """Under 1 if three dents lie as finger valleys do: nearly in line, a finger apart, opening one way."""
    first, second = np.diff(points, axis=0)
    gaps, span = np.hypot(*np.diff(points, axis=0).T), np.hypot(*(first + second))
    if gaps.min() < 0.2 * radius:
        return np.inf
    inward = _palm_frame(points, centre)[:, 1] / (_PALM_SIDE * span + 1e-9)
    deviations = (
        np.log(gaps[0] / gaps[1]) / 0.6,
        np.log(span / radius / 1.15 + 1e-9) / 0.55,
        (1 - first @ second / gaps.prod()) / 0.6,
        (first + second) @ (centre - points[1]) / span**2 / 1.2,
        (1 + (openings @ inward).min()) / 0.7,
    )
    return float(np.linalg.norm(deviations))


def _palm_frame(valleys: Array, centre: Array) -> Array:
    """Fingers up, and never mirrored."""
    middle, across = (valleys[0] + valleys[2]) / 2, valleys[2] - valleys[0]
    down = np.array([-across[1], across[0]])
    if down @ (centre - middle) < 0:
        across, down = -across, -down
    corner = middle + _PALM_DEPTH * down - _PALM_SIDE * (across + down) / 2
    return np.stack([_PALM_SIDE * across, _PALM_SIDE * down, corner], axis=1)


def _limb_frame(mask: Array) -> Array:
    (x, y), radius = _widest_part(mask)
    side = 1.6 * radius
    return np.array([[side, 0, x - side / 2], [0, side, y - side / 2]])


def cut_region(region: Region, *, side: int) -> Picture:
    """The region as a grey square."""
    frame = region.frame @ np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, side]]) / side
    grey = warp(to_grey(region.picture), frame, width=side, height=side)
    if not 0 < line_depth(grey) < _DEEPEST_LINES:
        raise SampleError("no hand found")
    return grey
