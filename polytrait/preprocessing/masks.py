"""Boolean masks."""

import cv2
import numpy as np

from polytrait.arrays import Array


def disc(shape: tuple[int, ...], x: float, y: float, radius: float) -> Array:
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    inside: Array = (columns - x) ** 2 + (rows - y) ** 2 <= radius**2
    return inside


def regions(mask: Array) -> tuple[Array, Array]:
    """Each pixel's connected region, and each region's area. Region 0, outside the mask, has none."""
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    areas = statistics[:, cv2.CC_STAT_AREA]
    areas[0] = 0
    return labels, areas


def largest_region(mask: Array) -> Array:
    """Of a mask that is not empty."""
    labels, areas = regions(mask)
    largest: Array = labels == areas.argmax()
    return largest


def without_specks(mask: Array, *, min_area: float) -> Array:
    labels, areas = regions(mask)
    kept: Array = (areas >= min_area)[labels]
    return kept
