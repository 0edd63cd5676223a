"""A chain of named steps, each able to show what it made."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.preprocessing.colour import to_colour

ORANGE, CYAN = (255, 160, 0), (0, 230, 255)

Shared: TypeAlias = dict[object, Any]
"""What first steps made of one picture, for other chains that start the same way."""


@dataclass(frozen=True)
class Stage:
    """What a step made: a picture, or a flat pattern."""

    name: str
    view: Array


class Chain:
    """Steps applied in turn: functions, or `functools.partial` of them.

    A step that returns something other than an array gives it a `draw()` method.
    """

    def __init__(self, *steps: Callable[[Any], Any]) -> None:
        self.steps = steps

    def __call__(self, picture: Picture, shared: Shared | None = None) -> Any:
        first, *rest = self.steps
        shared = {} if shared is None else shared
        if first not in shared:
            shared[first] = first(picture)
        value = shared[first]
        for step in rest:
            value = step(value)
        return value

    def trace(self, picture: Picture) -> Iterator[Stage]:
        value: Any = picture
        yield Stage("input", picture)
        for step in self.steps:
            value = step(value)
            name = getattr(step, "func", step).__name__.replace("_", " ")
            yield Stage(name, value if isinstance(value, np.ndarray) else value.draw())


def outline(canvas: Picture, points: Array, colour: tuple[int, int, int], *, closed: bool = True) -> Picture:
    """Draw a line through (x, y) points, on the canvas itself."""
    thickness = 1 + max(canvas.shape) // 400
    return cv2.polylines(
        canvas, [np.rint(16 * points).astype(np.int32)], closed, colour, thickness, cv2.LINE_AA, 4
    )


def masked(picture: Picture, mask: Array) -> Picture:
    """Tint what lies outside the mask."""
    colour = to_colour(picture)
    return np.where(mask[..., None], colour, colour // 2 + np.array([70, 20, 50], np.uint8))
