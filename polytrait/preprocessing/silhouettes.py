"""Finding the walker in a frame of silhouettes."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import cv2
import numpy as np

from polytrait.arrays import Picture
from polytrait.errors import SampleError
from polytrait.preprocessing.masks import largest_region
from polytrait.preprocessing.resizing import crop

_SHORTEST_WALKER = 16  # pixels


def centre_silhouette(grey: Picture, *, side: int) -> Picture:
    """A `side` x `side` picture of the walker, white on black, full height, centred on their mass."""
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    if border.mean() > 127:
        grey = 255 - grey
    figure = grey > grey.max() // 4
    if not figure.any():
        raise SampleError("no silhouette found")
    grey, figure = crop(grey, figure), crop(figure, figure)
    # Background subtraction often cuts off the head or a foot: bridge small gaps, upward and downward.
    joined = cv2.dilate(figure.astype(np.uint8), np.ones((len(figure) // 12 | 1, 3), np.uint8))
    figure &= largest_region(joined)
    walker = crop(grey * figure, figure)
    if len(walker) < _SHORTEST_WALKER:
        raise SampleError("no silhouette found")
    centre = np.average(np.arange(walker.shape[1]), weights=walker.sum(axis=0))
    scale = side / len(walker)
    move = np.array([[scale, 0, (side - 1) / 2 - scale * centre], [0, scale, (scale - 1) / 2]])
    return cv2.warpAffine(walker, move, (side, side))


def of_each_frame(step: Callable[[Picture], Picture], frames: Sequence[Picture]) -> list[Picture]:
    """The silhouettes that `step` finds."""
    silhouettes = []
    for frame in frames:
        with suppress(SampleError):  # frames before the walker enters, or after they leave
            silhouettes.append(step(frame))
    if not silhouettes:
        raise SampleError("no silhouette found")
    return silhouettes
