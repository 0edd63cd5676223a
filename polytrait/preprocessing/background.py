"""Separating a face, a fingerprint or ink from what surrounds it."""

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.errors import SampleError
from polytrait.preprocessing.colour import binarise, to_bytes
from polytrait.preprocessing.masks import disc, largest_region
from polytrait.preprocessing.resizing import crop, shrink, thumbnail
from polytrait.preprocessing.restoration import blur

# In grey levels. Less than this is sensor noise or JPEG ringing, whatever the picture shows.
_FAINTEST_MARK = 8


def is_blank(picture: Picture) -> bool:
    """Whether every channel is even, once noise is averaged out."""
    small = np.atleast_3d(thumbnail(picture, side=min(128, max(picture.shape[:2]))))
    return all(np.ptp(small[..., n]) < _FAINTEST_MARK for n in range(small.shape[2]))


def remove_backdrop(picture: Picture, *, iterations: int = 5) -> Picture:
    """Blacken what surrounds the head in an RGB portrait.

    Two Gaussians are fitted to the pixels' colours by EM. One starts from the upper border and one from
    the rest. The backdrop is what the first explains better and is connected to that border.
    """
    small = shrink(picture, side=64)
    samples = small.reshape(-1, 3).astype(np.float64)
    share = _upper_border(small).ravel().astype(np.float64)
    for _ in range(iterations):
        backdrop, subject = _gaussian(samples, share), _gaussian(samples, 1 - share)
        share = 0.5 + 0.5 * np.tanh((_log_density(samples, *backdrop) - _log_density(samples, *subject)) / 2)
    colours = picture.reshape(-1, 3)
    alike = (_log_density(colours, *backdrop) > _log_density(colours, *subject)).reshape(picture.shape[:2])
    _, regions = cv2.connectedComponents(cv2.medianBlur(alike.astype(np.uint8), 5))
    outside = np.isin(regions, regions[_upper_border(picture) & (regions > 0)])
    # In a close crop or a cluttered scene the face itself can look like the border.
    outside &= ~_middle(picture)
    return np.where(outside[..., None], 0, picture).astype(np.uint8)


def _upper_border(picture: Picture) -> Array:
    """The top and the upper sides: shoulders reach the rest of the border."""
    height, width = picture.shape[:2]
    y, x = np.ogrid[:height, :width]
    border: Array = (y <= height / 20) | ((np.minimum(x, width - 1 - x) <= width / 20) & (y < height * 2 / 3))
    return border


def _middle(picture: Picture) -> Array:
    height, width = picture.shape[:2]
    return disc((height, width), width / 2, height / 2, min(height, width) / 5)


def _gaussian(colours: Array, weights: Array) -> tuple[float, Array, Array]:
    weights = weights + 1e-9
    mean = np.average(colours, axis=0, weights=weights)
    # The floor keeps the covariance invertible where the channels are equal, as in a grey picture.
    covariance = (weights * (colours - mean).T) @ (colours - mean) / weights.sum() + 4 * np.eye(3)
    return float(weights.mean()), mean, covariance


def _log_density(colours: Array, prior: float, mean: Array, covariance: Array) -> Array:
    whitened = (colours - mean) @ np.linalg.cholesky(np.linalg.inv(covariance))
    squared: Array = np.einsum("ij,ij->i", whitened, whitened)
    return float(np.log(prior) - np.linalg.slogdet(covariance)[1] / 2) - squared / 2


def remove_platen(grey: Picture) -> Picture:
    """Whiten all but the largest area of ridges, known by its local contrast, and crop to it."""
    reach = max(grey.shape) / 50
    contrast = blur(np.abs(grey - blur(grey, reach / 2)), reach)
    ridges = contrast > max(0.4 * float(contrast.max()), _FAINTEST_MARK / 4)
    if not ridges.any():
        raise SampleError("no ridges found")
    hull = cv2.convexHull(np.argwhere(largest_region(ridges))[:, ::-1].astype(np.int32))
    finger = cv2.fillConvexPoly(np.zeros_like(grey), hull, 1) > 0
    return crop(np.where(finger, grey, 255).astype(np.uint8), finger)


def remove_paper(grey: Picture) -> Picture:
    """Whiten the paper, however it is lit, and crop to the ink."""
    reach = max(grey.shape) // 4 | 1
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    even = to_bytes(255.0 * (grey + 1.0) / (paper + 1.0))
    ink = (binarise(even) == 0) & (even < 255 - 2 * _FAINTEST_MARK)
    if not ink.any():
        raise SampleError("no ink found")
    return crop(np.where(ink, 0, 255).astype(np.uint8), ink)
