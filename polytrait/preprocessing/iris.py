"""Finding the pupil and the limbus: radial-suppression edges, then a circular Hough transform.

The edges follow Huang, You, Tang, Du and Yuan (Signal Processing, 2009), with Gaussian derivatives in
place of their wavelet. Lengths in pixels suit a picture whose longest side is `SIDE`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.errors import SampleError
from polytrait.preprocessing.colour import log_brightness, to_colour, to_grey
from polytrait.preprocessing.masks import disc, without_specks
from polytrait.preprocessing.restoration import blur

SIDE = 256

_PUPIL_RADII = (6, 64)
# The limbus over the pupil: pupils run from about 2 to 9 mm in an iris of 12 mm.
_LIMBUS_RATIOS = (1.3, 6.0)
_SMALLEST_LIMBUS = 18
_ROUGH_CENTRES = 3
# The slope, in log brightness a pixel, from which an edge point has nearly its full vote.
_PUPIL_EDGE, _LIMBUS_EDGE = 0.025, 0.008
# Cosine of the angle by which an edge may face away from the centre.
_ALIGNMENT = 0.92
# The share of each circle that must lie on edges.
_LEAST_SUPPORT = 0.15
# Lids seldom leave this much of a limbus in view.
_CLEAR_PUPIL = 0.85


@dataclass(frozen=True)
class Circle:
    x: float
    y: float
    radius: float
    support: float


@dataclass(frozen=True)
class Gradient:
    """Modulus, and the unit vector toward the brighter side."""

    modulus: Array
    x: Array
    y: Array


@dataclass(frozen=True)
class Edges:
    """Points where the picture brightens on the way out from `centre`."""

    centre: tuple[int, int]
    points: Array  # (n, 2): x, y
    normals: Array  # (n, 2)
    strengths: Array  # (n,), 0 to 1


@dataclass(frozen=True)
class EdgeMaps:
    """The pupil's and the limbus's edges about each rough centre, the likeliest first."""

    picture: Picture
    candidates: list[tuple[Edges, Edges]]

    def draw(self) -> Picture:
        canvas = to_colour(self.picture) // 3
        for edges in self.candidates[0]:
            canvas[edges.points[:, 1], edges.points[:, 0]] = 255
        return cv2.drawMarker(canvas, self.candidates[0][0].centre, (255, 160, 0), markerSize=7)


@dataclass(frozen=True)
class Iris:
    picture: Picture
    pupil: Circle
    limbus: Circle

    def draw(self) -> Picture:
        canvas = to_colour(self.picture).copy()
        for circle, colour in ((self.pupil, (255, 160, 0)), (self.limbus, (0, 230, 255))):
            centre = round(16 * circle.x), round(16 * circle.y)
            cv2.circle(canvas, centre, round(16 * circle.radius), colour, 1, cv2.LINE_AA, shift=4)
        return canvas


def radial_suppression_edges(picture: Picture) -> EdgeMaps:
    """Edges that curve round the eye's centre; those that point at it, such as lashes, are suppressed."""
    # Melanin is most transparent to red, so a brown iris stands out from its pupil there.
    red = _without_glare(to_colour(picture)[..., 0])
    # The limbus is a soft edge, and a median keeps it while wiping out lashes and iris texture.
    smooth = cv2.medianBlur(_without_glare(to_grey(picture)), 7)
    fine, coarse = _gradient(red, sigma=1.2), _gradient(smooth, sigma=2.0)
    centres = _rough_centres(red, fine)
    if not centres:
        raise SampleError("no iris found")
    return EdgeMaps(
        picture, [(_suppress(fine, at, _PUPIL_EDGE), _suppress(coarse, at, _LIMBUS_EDGE)) for at in centres]
    )


def hough_circles(maps: EdgeMaps) -> Iris:
    """The pupil and the limbus that the most edge points vote for."""
    found = [Iris(maps.picture, *pair) for edges in maps.candidates for pair in _boundaries(*edges)]
    # A small circle finds support by chance more easily than a large one.
    found.sort(key=lambda iris: iris.pupil.support * iris.limbus.support * iris.limbus.radius**0.5)
    for iris in reversed(found):
        if min(iris.pupil.support, iris.limbus.support) >= _LEAST_SUPPORT and _has_dark_pupil(iris):
            return iris
    raise SampleError("no iris found")


def _has_dark_pupil(iris: Iris) -> bool:
    """Noise, or a ring of reflected lamps, has edges enough for a circle but is no darker inside it."""
    red = blur(to_colour(iris.picture)[..., 0], 1.0)
    pupil, limbus = (disc(red.shape, c.x, c.y, c.radius) for c in (iris.pupil, iris.limbus))
    ring = limbus & ~pupil
    if not (pupil.any() and ring.any()):
        return False
    # Lower quartiles, since glare may cover half of a pupil.
    return bool(np.quantile(red[pupil], 0.25) < 0.85 * np.quantile(red[ring], 0.25))


def _boundaries(pupil_edges: Edges, limbus_edges: Edges) -> Iterator[tuple[Circle, Circle]]:
    """The clearest circle is the pupil in infrared light, but may be the limbus of a dark eye in colour."""
    narrowest, widest = _LIMBUS_RATIOS

    def limbus(near: tuple[float, float], low: float, high: float) -> Circle:
        radii = max(low, _SMALLEST_LIMBUS), min(high, SIDE / 2)
        return _hough(_at_the_sides(limbus_edges), near, radii, reach=8, visible=0.55)

    first = _hough(pupil_edges, pupil_edges.centre, _PUPIL_RADII, reach=7)
    yield first, limbus((first.x, first.y), narrowest * first.radius + 4, widest * first.radius)
    if first.radius >= _SMALLEST_LIMBUS and first.support < _CLEAR_PUPIL:
        outer = limbus((first.x, first.y), 0.85 * first.radius, 1.15 * first.radius)
        radii = max(outer.radius / widest, _PUPIL_RADII[0]), outer.radius / narrowest - 4
        yield _hough(pupil_edges, (outer.x, outer.y), radii, reach=5), outer


def _without_glare(grey: Picture) -> Picture:
    return cv2.morphologyEx(grey, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13)))


def _gradient(grey: Picture, *, sigma: float) -> Gradient:
    smooth = blur(log_brightness(grey, floor=0.2), sigma)
    x, y = (cv2.Sobel(smooth, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    modulus = np.hypot(x, y) + 1e-9
    return Gradient(modulus, x / modulus, y / modulus)


def _rough_centres(grey: Picture, gradient: Gradient) -> list[tuple[int, int]]:
    """Dark points that edges face from all sides."""
    height, width = (n // 2 + 1 for n in grey.shape)
    y, x = np.nonzero(gradient.modulus > 0.01)
    strength = np.minimum(gradient.modulus[y, x], 0.06)
    dx, dy = gradient.x[y, x], gradient.y[y, x]
    symmetry = np.zeros((height, width), np.float32)
    for radius in np.geomspace(*_PUPIL_RADII, 18):
        column, row = (np.rint((at - radius * d) / 2).astype(int) for at, d in ((x, dx), (y, dy)))
        inside = (column >= 0) & (column < width) & (row >= 0) & (row < height)
        votes = np.bincount((row * width + column)[inside], strength[inside], height * width)
        spread = 1 + radius / 25
        symmetry = np.maximum(symmetry, blur(votes.reshape(height, width), spread) * spread**2 / radius)
    # The darkest pixel nearby, so that what is left of a reflection does not hide the pupil's middle.
    level = cv2.resize(blur(cv2.erode(grey, np.ones((11, 11), np.uint8)), 2), (width, height))
    symmetry *= np.clip(1 - level / (grey.mean() + 1), 0, 1)
    is_peak = (symmetry == cv2.dilate(symmetry, np.ones((7, 7), np.uint8))) & (symmetry > 0)
    peaks = np.argwhere(is_peak)[np.argsort(-symmetry[is_peak])[:_ROUGH_CENTRES]]
    return [(2 * int(column), 2 * int(row)) for row, column in peaks]


def _suppress(gradient: Gradient, centre: tuple[int, int], full_strength: float) -> Edges:
    """Keep the maxima of the modulus along rays from `centre`, less faint and isolated ones."""
    y, x = np.indices(gradient.modulus.shape, dtype=np.float32)
    distance = np.hypot(x - centre[0], y - centre[1]) + np.float32(1e-6)
    ray_x, ray_y = (x - centre[0]) / distance, (y - centre[1]) / distance
    keep = (gradient.x * ray_x + gradient.y * ray_y > 0.7) & (gradient.modulus > full_strength / 6)
    for way in (-1, 1):
        keep &= gradient.modulus >= cv2.remap(
            gradient.modulus, x + way * ray_x, y + way * ray_y, cv2.INTER_LINEAR
        )
    at = np.nonzero(without_specks(keep, min_area=6))
    normals = np.stack([gradient.x[at], gradient.y[at]], axis=1)
    return Edges(centre, np.stack(at[::-1], axis=1), normals, np.tanh(gradient.modulus[at] / full_strength))


def _at_the_sides(edges: Edges) -> Edges:
    """Lids hide the top and the bottom of the limbus, and have edges of their own there."""
    keep = (edges.normals[:, 1] > -0.65) & (edges.normals[:, 1] < 0.85)
    return Edges(edges.centre, edges.points[keep], edges.normals[keep], edges.strengths[keep])


def _hough(
    edges: Edges, near: tuple[float, float], radii: tuple[float, float], *, reach: int, visible: float = 1
) -> Circle:
    """The best circle centred within `reach` of `near`, of which the share `visible` can be seen."""
    low, high = int(radii[0]), int(max(radii))
    offsets = np.argwhere(np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1]) <= reach) - reach
    centres = (offsets + near).astype(np.float32)
    from_near = np.hypot(*(edges.points - near).T)
    use = (from_near > low - reach) & (from_near < high + reach)
    points, normals = edges.points[use].astype(np.float32), edges.normals[use]
    dx, dy = points[:, 0] - centres[:, :1], points[:, 1] - centres[:, 1:]
    distance = np.sqrt(dx * dx + dy * dy)
    weights = (dx * normals[:, 0] + dy * normals[:, 1] > _ALIGNMENT * distance) * edges.strengths[use]
    bins = high + 2 * reach + 2
    cells = np.arange(len(centres))[:, None] * bins + np.rint(distance).astype(int)
    votes = (
        np.bincount(cells.ravel(), weights.ravel(), len(centres) * bins).reshape(-1, bins).astype(np.float32)
    )
    # Neither boundary is a perfect circle, so a point also votes for the radii next to its own.
    pooled = cv2.filter2D(votes, -1, np.array([[0.3, 0.8, 1, 0.8, 0.3]], np.float32))
    support = pooled[:, low : high + 1] / (2 * np.pi * visible * np.arange(low, high + 1))
    # Of circles that fit about as well, the one nearest to where it was expected.
    support *= 1 - 0.15 * (offsets**2).sum(axis=1, keepdims=True) / reach**2
    # Of two whole circles the larger: the small one is a ring of reflected lamps inside the pupil.
    centre, radius = np.unravel_index((support * np.arange(low, high + 1) ** 0.15).argmax(), support.shape)
    x, y = centres[centre].tolist()
    return Circle(x, y, float(low + radius), float(support[centre, radius]))
