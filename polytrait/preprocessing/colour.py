"""Changing what a pixel holds: grey, colour, one bit, or a number in a network's input."""

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.errors import SampleError


def to_grey(picture: Picture) -> Picture:
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def to_colour(picture: Picture) -> Picture:
    """Three channels, so that grey and colour pictures give patterns of one length."""
    return picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)


def to_bytes(values: Array) -> Picture:
    rounded: Array = np.rint(values)
    return rounded.clip(0, 255).astype(np.uint8)


def log_brightness(grey: Picture, *, floor: float = 0.04) -> Array:
    """Here a line is as deep in a dim picture as in a bright one. `floor`, of the mean, tames the noise."""
    return np.asarray(np.log(grey + np.float32(1 + floor * cv2.mean(grey)[0])))


def binarise(grey: Picture) -> Picture:
    """0 or 255, split at Otsu's threshold."""
    return cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1]


def binarise_locally(grey: Picture, *, sigma: float = 3.0) -> Picture:
    """0 or 255, split at the mean round each pixel. One threshold would keep a hand's outline alone."""
    return np.where(grey >= cv2.GaussianBlur(grey, (0, 0), sigma), 255, 0).astype(np.uint8)


def flatten(picture: Picture) -> Array:
    """One row of zero mean and unit length, so that exposure and picture size set no distance."""
    pattern = picture.astype(np.float32).ravel()
    pattern -= pattern.mean()
    length = np.linalg.norm(pattern)
    if length == 0:
        raise SampleError("nothing is left of the picture after preprocessing")
    return pattern / length
