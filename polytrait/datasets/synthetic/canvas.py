"""Drawing helpers, and the camera that makes every take differ."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from polytrait.arrays import Array, Picture
from polytrait.preprocessing.colour import to_bytes
from polytrait.preprocessing.restoration import blur


def _ink(colour: ArrayLike) -> list[float]:
    return [float(channel) for channel in np.atleast_1d(colour)]


def ellipse(canvas: Array, centre: Sequence[float], axes: Sequence[float], colour: ArrayLike) -> None:
    box = (float(centre[0]), float(centre[1])), (2.0 * axes[0], 2.0 * axes[1]), 0.0
    cv2.ellipse(canvas, box, _ink(colour), cv2.FILLED, cv2.LINE_AA)


def stroke(canvas: Array, points: ArrayLike, width: float, colour: ArrayLike) -> None:
    line = np.rint(16 * np.asarray(points)).astype(np.int32)
    cv2.polylines(canvas, [line], False, _ink(colour), max(1, round(width)), cv2.LINE_AA, shift=4)


def curve(start: ArrayLike, bend: ArrayLike, end: ArrayLike) -> Array:
    """Points along a quadratic Bezier curve."""
    t = np.linspace(0, 1, 24)[:, None]
    return np.asarray(
        (1 - t) ** 2 * np.asarray(start) + 2 * t * (1 - t) * np.asarray(bend) + t**2 * np.asarray(end)
    )


def texture(random: Generator, shape: Sequence[int], grain: float) -> Array:
    """Smooth noise of unit deviation."""
    field = blur(random.standard_normal(shape, np.float32), grain)
    return np.asarray((field - field.mean()) / field.std())


def photograph(scene: Array, take: Generator, *, shift: float, turn: float, light: float = 0.08) -> Picture:
    """Move by about `shift` pixels and `turn` degrees, relight, defocus, and add sensor noise."""
    height, width = scene.shape[:2]
    move: Array = cv2.getRotationMatrix2D(
        (width / 2, height / 2), take.normal(0, turn), take.normal(1, 0.015)
    )
    move[:, 2] += take.normal(0, shift, 2)
    moved = cv2.warpAffine(scene.astype(np.float32), move, (width, height), borderMode=cv2.BORDER_REPLICATE)
    lamp = take.normal(1, light) + take.normal(0, light) * np.linspace(-1, 1, width)
    lit = blur(moved, take.uniform(0.5, 0.9)) * lamp.reshape(-1, *[1] * (scene.ndim - 2))
    return to_bytes(lit + 2.5 * take.standard_normal(scene.shape, np.float32))
