"""Histograms of the directions of edges, place by place."""

import cv2
import numpy as np

from polytrait.arrays import Array

_DIRECTIONS = 8


def edge_histograms(frames: Array, *, cell: int) -> Array:
    """(rows, columns, directions), averaged over (frames, height, width). Cells overlap softly."""
    count, height, width = frames.shape
    # Frames lie one under another with a margin between, so that each filter runs once.
    margin = 3
    sheet = np.pad(frames.astype(np.float32), ((0, 0), (margin, margin), (0, 0)), "edge").reshape(-1, width)
    smooth = cv2.GaussianBlur(sheet, (0, 0), 0.9)
    x, y = (cv2.Sobel(smooth, cv2.CV_32F, dx, 1 - dx).reshape(count, -1, width) for dx in (1, 0))
    strength, angle = cv2.cartToPolar(
        x[:, margin:-margin].reshape(count, -1), y[:, margin:-margin].reshape(count, -1)
    )
    direction = (angle * np.float32(_DIRECTIONS / (2 * np.pi)) + 0.5).astype(np.int32) % _DIRECTIONS
    bins = np.arange(height * width) * _DIRECTIONS + direction
    sums = np.bincount(bins.ravel(), strength.ravel(), height * width * _DIRECTIONS).astype(np.float32)
    pooled = cv2.GaussianBlur(sums.reshape(height, width, -1) / count, (0, 0), cell / 2.5)
    return np.asarray(pooled[cell // 2 :: cell, cell // 2 :: cell])
