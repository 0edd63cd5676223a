"""Changing a picture's size."""

import cv2
import numpy as np

from polytrait.arrays import Array, Picture


def normalise_size(picture: Picture, *, width: int, height: int) -> Picture:
    """Stretch to exactly `width` x `height`."""
    shrinks = width <= picture.shape[1] and height <= picture.shape[0]
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def _scaled_shape(picture: Picture, side: int) -> list[int]:
    return [max(1, round(n * side / max(picture.shape[:2]))) for n in picture.shape[:2]]


def rescale(picture: Picture, *, side: int) -> Picture:
    """Make the longest side `side`, keeping the shape, so that filters mean the same at any resolution."""
    height, width = _scaled_shape(picture, side)
    return normalise_size(picture, width=width, height=height)


def shrink(picture: Picture, *, side: int) -> Picture:
    """`rescale`, but never enlarge."""
    return rescale(picture, side=side) if max(picture.shape[:2]) > side else picture


def thumbnail(picture: Picture, *, side: int) -> Picture:
    """`rescale` in a fraction of the time, and a little less smooth."""
    height, width = _scaled_shape(picture, side)
    x, y = picture.shape[1] / width, picture.shape[0] / height
    return warp(picture, np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2]]), width=width, height=height)


def crop(picture: Picture, mask: Array) -> Picture:
    """The smallest box that holds all of a mask that is not empty."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return picture[top : top + height, left : left + width]


def mode_compress(picture: Picture, *, side: int) -> Picture:
    """Replace each square block by its most frequent value, so that the longest side is at most `side`.

    Each channel has its own mode. Of equally frequent values the one nearest the block's mean wins.
    """
    block = -(-max(picture.shape[:2]) // side)
    rows, columns = (-(-n // block) for n in picture.shape[:2])
    below, right = rows * block - picture.shape[0], columns * block - picture.shape[1]
    padded = cv2.copyMakeBorder(picture, 0, below, 0, right, cv2.BORDER_REPLICATE)
    # One plane for each position in the block, so that every operation runs over whole pictures.
    planes = np.stack([padded[y::block, x::block] for y in range(block) for x in range(block)])
    mean = planes.mean(axis=0, dtype=np.float32)
    mode, best = planes[0], np.zeros_like(mean)
    for plane in planes:
        merit = (planes == plane).sum(axis=0, dtype=np.uint16) * np.float32(256) - np.abs(plane - mean)
        mode, best = np.where(merit > best, plane, mode), np.maximum(merit, best)
    return np.asarray(mode)


def warp(picture: Picture, frame: Array, *, width: int, height: int) -> Picture:
    """Cut out the picture whose pixel (x, y) lies at `frame @ (x, y, 1)`, without aliasing."""
    step = abs(np.linalg.det(frame[:, :2])) ** 0.5
    # Whole factors take OpenCV's fast path; what is left over is under two pixels a step.
    if (factor := min(int(step), *picture.shape[:2])) > 1:
        rows, columns = (n // factor for n in picture.shape[:2])
        picture = normalise_size(picture[: rows * factor, : columns * factor], width=columns, height=rows)
        frame = (frame - [0, 0, (factor - 1) / 2]) / factor
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, frame, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
