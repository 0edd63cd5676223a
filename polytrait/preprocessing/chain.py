"""A chain of named steps, each able to show what it made."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from polytrait.arrays import Array, Picture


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

    def __call__(self, picture: Picture) -> Array:
        value = picture
        for step in self.steps:
            value = step(value)
        return value

    def trace(self, picture: Picture) -> Iterator[Stage]:
        value: Any = picture
        yield Stage("input", picture)
        for step in self.steps:
            value = step(value)
            name = getattr(step, "func", step).__name__.replace("_", " ")
            yield Stage(name, value if isinstance(value, np.ndarray) else value.draw())
