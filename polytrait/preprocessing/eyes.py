"""Finding the pupil and the limbus to a fraction of a pixel, in infrared or in colour.

A search for circles of outward brightening (Daugman, IEEE TPAMI 15(11), 1993) on a small copy, then smooth
contours through the edges near them (Daugman, IEEE TSMC-B 37(5), 2007).
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.compiled import compiled
from polytrait.errors import SampleError
from polytrait.preprocessing.chain import CYAN, ORANGE, outline
from polytrait.preprocessing.colour import log_brightness, to_colour
from polytrait.preprocessing.resizing import thumbnail, warp
from polytrait.preprocessing.restoration import blur

# An eye is redrawn with its limbus at this radius, in the middle of a square.
RADIUS, SIDE = 96, 256

_SEARCH_SIDE = 160
_PUPIL_RADII = np.unique(np.geomspace(3, 54, 34).round())
# The limbus over the pupil: pupils run from about 2 to 9 mm in an iris of 12 mm.
_NARROWEST, _WIDEST = 1.3, 6.0
_SMALLEST_LIMBUS, _SMALLEST_IRIS = 10, 14
# The slope, in log brightness a pixel, at which an edge has half of its full vote.
_PUPIL_EDGE, _LIMBUS_EDGE = 0.04, 0.015
_ALL_ROUND = np.linspace(0, 2 * np.pi, 24, endpoint=False)
# Lids hide the top and the bottom of the limbus.
_SIDES = np.radians(np.concatenate([np.linspace(-30, 55, 14), np.linspace(125, 210, 14)]))
_CANDIDATES = 4
_LEAST_PUPIL_SUPPORT, _LEAST_LIMBUS_SUPPORT = 0.33, 0.13
# Lids seldom leave this much of a limbus in view.
_CLEAR_PUPIL = 0.75
_RAYS = np.linspace(0, 2 * np.pi, 96, endpoint=False)


class Circle(NamedTuple):
    x: float
    y: float
    radius: float
    support: float = 0  # the share of it that lies on edges

    def points(self, angles: Array = _RAYS) -> Array:
        return np.asarray(np.stack([np.cos(angles), np.sin(angles)], axis=1) * self.radius + (self.x, self.y))


@dataclass(frozen=True)
class Circles:
    picture: Picture
    pupil: Circle
    limbus: Circle

    def draw(self) -> Picture:
        canvas = outline(to_colour(self.picture).copy(), self.pupil.points(), ORANGE)
        return outline(canvas, self.limbus.points(), CYAN)


@dataclass(frozen=True)
class Contours:
    """An eye redrawn at `SIDE`, and its boundaries as (x, y) at equal angles, clockwise from the right."""

    grey: Picture
    pupil: Array
    limbus: Array

    def draw(self) -> Picture:
        return outline(outline(to_colour(self.grey), self.pupil, ORANGE), self.limbus, CYAN)


def _red(picture: Picture) -> Picture:
    """Melanin is most transparent to red, so a brown iris shows its pupil and its texture there."""
    return picture if picture.ndim == 2 else np.ascontiguousarray(picture[..., 0])


def _without_glare(grey: Picture, size: int) -> Picture:
    return cv2.morphologyEx(grey, cv2.MORPH_OPEN, np.ones((size, size), np.uint8))


def _logarithm(grey: Picture, sigma: float) -> Array:
    return blur(log_brightness(grey, floor=0.2), sigma)


def _slopes(values: Array) -> Array:
    return np.dstack([cv2.Sobel(values, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0)])


def find_circles(picture: Picture) -> Circles:
    small = thumbnail(picture, side=_SEARCH_SIDE)
    red = _without_glare(_red(small), 7)
    level = _logarithm(red, 0.8)
    fine = _slopes(level)
    # The white of the eye stands out most in blue.
    blue = _logarithm(cv2.medianBlur(_without_glare(to_colour(small)[..., 2], 7), 5), 1.2)
    coarse = _slopes(blue)
    pairs = []
    # The clearest circle is the pupil in infrared light, but may be the limbus of a dark eye in colour.
    for first in _dark_circles(level, fine):
        pairs.append((first, _limbus(coarse, first, _NARROWEST * first.radius + 4, _WIDEST * first.radius)))
        if first.radius >= _SMALLEST_LIMBUS and (small.ndim == 3 or first.support < _CLEAR_PUPIL):
            limbus = _limbus(coarse, first, 0.85 * first.radius, 1.15 * first.radius)
            radii = np.arange(max(3, limbus.radius // _WIDEST), limbus.radius / _NARROWEST - 2)
            pairs.append(
                (_best_near(fine, limbus, limbus.radius / 6, radii, _ALL_ROUND, _PUPIL_EDGE), limbus)
            )
    merits = [_merit(level, blue, *pair) for pair in pairs]
    # Smaller circles are sought too, so that the best of a picture of something else is likely among them.
    if max(merits, default=0) <= 0 or pairs[int(np.argmax(merits))][1].radius < _SMALLEST_IRIS:
        raise SampleError("no iris found")
    scale = max(picture.shape) / _SEARCH_SIDE
    pupil, limbus = (
        Circle((c.x + 0.5) * scale - 0.5, (c.y + 0.5) * scale - 0.5, c.radius * scale, c.support)
        for c in pairs[int(np.argmax(merits))]
    )
    return Circles(picture, pupil, limbus)


def _dark_circles(level: Array, slopes: Array) -> list[Circle]:
    darkest = level < np.quantile(level[::2, ::2], 0.25)
    centres = np.argwhere(darkest[::2, ::2])[:, ::-1] * 2
    support = _support(slopes, centres, _PUPIL_RADII, _ALL_ROUND, _PUPIL_EDGE)
    # A small circle finds support by chance more easily than a large one.
    merit = support * _PUPIL_RADII**0.2
    circles: list[Circle] = []
    while len(circles) < _CANDIDATES and merit.max(initial=0) > 0:
        at, size = np.unravel_index(merit.argmax(), merit.shape)
        rough = Circle(centres[at, 0], centres[at, 1], _PUPIL_RADII[size])
        circles.append(
            _best_near(slopes, rough, 1.5, rough.radius + np.arange(-1.0, 2), _ALL_ROUND, _PUPIL_EDGE)
        )
        is_near = np.hypot(*(centres - centres[at]).T) < 2 + rough.radius / 2
        merit[np.ix_(is_near, abs(np.log(_PUPIL_RADII / rough.radius)) < 0.4)] = 0
    return circles


def _limbus(slopes: Array, near: Circle, low: float, high: float) -> Circle:
    radii = np.arange(max(low, _SMALLEST_LIMBUS), min(high, 0.6 * _SEARCH_SIDE) + 1)
    return _best_near(slopes, near, 2 + near.radius / 6, radii, _SIDES, _LIMBUS_EDGE)


def _best_near(slopes: Array, near: Circle, reach: float, radii: Array, angles: Array, edge: float) -> Circle:
    span = int(reach)
    offsets = np.argwhere(np.hypot(*np.ogrid[-span : span + 1, -span : span + 1]) <= reach) - span
    centres = offsets + np.array([int(near.x), int(near.y)])
    # Of circles that fit about as well, the one nearest to where it was expected.
    support = (
        _support(slopes, centres, radii, angles, edge) * (1 - 0.15 * (offsets**2).sum(1) / reach**2)[:, None]
    )
    at, size = np.unravel_index(support.argmax(), support.shape)
    return Circle(float(centres[at, 0]), float(centres[at, 1]), float(radii[size]), float(support[at, size]))


@compiled
def _support(slopes: Array, centres: Array, radii: Array, angles: Array, edge: float) -> Array:
    """(centres, radii): the mean vote of the edges on each circle for brightening outward."""
    height, width = slopes.shape[:2]
    support = np.zeros((len(radii), len(centres)), np.float32)
    for angle in angles:
        cos, sin = np.float32(np.cos(angle)), np.float32(np.sin(angle))
        for size, radius in enumerate(radii):
            dx, dy = round(radius * cos), round(radius * sin)
            for at in range(len(centres)):
                x, y = centres[at, 0] + dx, centres[at, 1] + dy
                if 0 <= x < width and 0 <= y < height:
                    slope_x, slope_y = slopes[y, x, 0], slopes[y, x, 1]
                    outward = max(
                        slope_x * cos + slope_y * sin - abs(slope_y * cos - slope_x * sin), np.float32(0)
                    )
                    support[size, at] += outward / (outward + np.float32(edge))
    return support.T / len(angles)


def _merit(red: Array, blue: Array, pupil: Circle, limbus: Circle) -> float:
    """Positive if the two are clear enough, and the pupil is darker than the iris."""
    if pupil.support < _LEAST_PUPIL_SUPPORT or limbus.support < _LEAST_LIMBUS_SUPPORT:
        return 0

    def level(values: Array, circle: Circle, radius: float) -> float:
        return float(np.median(_sample(values, circle._replace(radius=radius).points(_SIDES))))

    between = (pupil.radius + limbus.radius) / 2
    darker = level(red, limbus, between) - level(red, pupil, 0.6 * pupil.radius)
    # A dark iris can pass for a pupil, but what surrounds the white of its eye is no brighter.
    brighter = level(blue, limbus, 1.15 * limbus.radius) - level(blue, limbus, between)
    contrast = np.clip(darker - 0.08, 0, 0.4) * np.clip(brighter + 0.25, 0.01, 1)
    return float(
        pupil.support**2 * limbus.support**0.7 * (pupil.radius * limbus.radius) ** 0.25 * contrast**0.5
    )


def _sample(values: Array, points: Array) -> Array:
    places = points[None] if points.ndim == 2 else points
    return cv2.remap(
        values, places.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )


def centred(circles: Circles, picture: Picture, *, radius: float, width: int, height: int) -> Picture:
    """Redraw a picture of the eye with the limbus in the middle and at `radius`."""
    x, y, step = circles.limbus.x, circles.limbus.y, circles.limbus.radius / radius
    frame = np.array([[step, 0, x - step * width / 2], [0, step, y - step * height / 2]])
    return warp(picture, frame, width=width, height=height)


def fit_contours(circles: Circles) -> Contours:
    grey = centred(circles, _red(circles.picture), radius=RADIUS, width=SIDE, height=SIDE)
    scale, (x, y, radius, _) = RADIUS / circles.limbus.radius, circles.pupil
    rough = Circle(
        (x - circles.limbus.x) * scale + SIDE / 2, (y - circles.limbus.y) * scale + SIDE / 2, radius * scale
    )
    clear = _without_glare(grey, 9)
    pupil = _contour(
        _logarithm(clear, 1.0), rough, reach=4 + radius * scale / 6, trust=np.ones(len(_RAYS)), order=3
    )
    sides = (np.sin(_RAYS) > -0.55) & (np.sin(_RAYS) < 0.85)
    limbus = _contour(
        _logarithm(clear, 3.0), Circle(SIDE / 2, SIDE / 2, RADIUS), reach=9, trust=sides * 1.0, order=1
    )
    return Contours(grey, pupil, limbus)


def _contour(level: Array, circle: Circle, *, reach: float, trust: Array, order: int) -> Array:
    """A Fourier series through the steepest rise on each ray, with strays given ever less weight."""
    steps = np.arange(-round(reach) - 1, round(reach) + 2)
    rays = Circle(0, 0, 1).points()
    profiles = _sample(level, rays[:, None] * (circle.radius + steps)[:, None] + circle[:2])
    rise = np.maximum(profiles[:, 2:] - profiles[:, :-2], 0) * trust[:, None]
    rise = (rise / (rise.max(axis=1, keepdims=True) + 0.3 * rise.max() + 1e-9)) ** 3
    terms = np.stack(
        [np.ones(len(_RAYS))] + [f(n * _RAYS) for n in range(1, order + 1) for f in (np.cos, np.sin)], 1
    )
    stiffness = np.diag(0.05 + 0.2 * ((np.arange(2 * order + 1) + 1) // 2) ** 2)
    offsets = np.zeros(len(_RAYS))
    for tolerance in np.geomspace(reach, reach / 4, 5):
        weights = rise * np.exp(-0.5 * ((steps[1:-1] - offsets[:, None]) / tolerance) ** 2)
        weights /= weights.sum(axis=1).mean() + 1e-9
        normal = (terms.T * weights.sum(axis=1)) @ terms + stiffness
        offsets = terms @ np.linalg.solve(normal, terms.T @ (weights @ steps[1:-1]))
    return np.asarray(rays * (circle.radius + offsets)[:, None] + circle[:2])
