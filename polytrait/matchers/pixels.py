"""Kundu and Sarker's preprocessing chains (section 3.1), whose templates are a small picture's pixels."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from polytrait.arrays import Picture
from polytrait.errors import SampleError
from polytrait.matchers.base import Matcher, Patterns
from polytrait.preprocessing import iris
from polytrait.preprocessing.background import remove_backdrop, remove_paper, remove_platen
from polytrait.preprocessing.chain import Chain, Shared, Stage
from polytrait.preprocessing.colour import binarise, binarise_locally, flatten, to_bytes, to_colour, to_grey
from polytrait.preprocessing.occlusion import remove_lids_and_lashes
from polytrait.preprocessing.resizing import mode_compress, normalise_size, rescale
from polytrait.preprocessing.restoration import denoise, lucy_richardson_deblur, wiener_deblur
from polytrait.preprocessing.silhouettes import centre_silhouette, of_each_frame

_rescale = partial(rescale, side=256)
_compress = partial(mode_compress, side=64)
_normalise = partial(normalise_size, width=32, height=32)

# fmt: off
FACE = Chain(
    _rescale, to_colour, denoise, lucy_richardson_deblur, remove_backdrop, _compress, _normalise, flatten
)
IRIS = Chain(
    partial(rescale, side=2 * iris.SIDE), partial(mode_compress, side=iris.SIDE),
    iris.radial_suppression_edges, iris.hough_circles, remove_lids_and_lashes, _normalise, to_colour, flatten,
)
EYE = Chain(_rescale, denoise, lucy_richardson_deblur, _compress, _normalise, to_colour, flatten)
FINGER = Chain(
    partial(rescale, side=384), to_grey, denoise, wiener_deblur, remove_platen, _compress, _normalise,
    binarise_locally, flatten,
)
# The mode of a block wider than a pen stroke is paper, so handwriting is compressed less.
HANDWRITING = Chain(
    partial(rescale, side=768), to_grey, denoise, wiener_deblur, remove_paper,
    partial(mode_compress, side=384), partial(normalise_size, width=24, height=12), binarise, flatten,
)
PALM = Chain(
    _rescale, to_grey, denoise, lucy_richardson_deblur, _compress, _normalise, binarise_locally, flatten
)
SILHOUETTE = Chain(to_grey, denoise, partial(centre_silhouette, side=128), _compress, _normalise)
VEIN = EYE
# fmt: on


@dataclass(frozen=True)
class Pixels:
    """One picture, one pattern."""

    chain: Chain
    version: int = 1
    makes: ClassVar = Patterns

    def extract(self, frames: Sequence[Picture], shared: Shared | None = None) -> Patterns:
        return Patterns(np.stack([self.chain(frame) for frame in frames]))

    def trace(self, frames: Sequence[Picture]) -> Iterator[Stage]:
        return self.chain.trace(frames[0])


@dataclass(frozen=True)
class TimeSlots:
    """A walk cut into time slots. A slot's pattern is the mean of its silhouettes."""

    chain: Chain
    slots: int = 2
    version: int = 1
    makes: ClassVar = Patterns

    def extract(self, frames: Sequence[Picture], shared: Shared | None = None) -> Patterns:
        return Patterns(np.stack([flatten(slot) for slot in self._slots(frames)]))

    def trace(self, frames: Sequence[Picture]) -> Iterator[Stage]:
        with suppress(SampleError):  # the other frames may still show the walker
            yield from self.chain.trace(frames[len(frames) // 2])
        slots = self._slots(frames)
        yield from (Stage(f"time slot {n}", slot) for n, slot in enumerate(slots, 1))
        yield Stage("flatten", flatten(slots[0]))

    def _slots(self, frames: Sequence[Picture]) -> list[Picture]:
        silhouettes = of_each_frame(self.chain, frames)
        slots = np.array_split(np.stack(silhouettes), min(self.slots, len(silhouettes)))
        return [to_bytes(slot.mean(axis=0)) for slot in slots]


FACE_PIXELS = Matcher(Pixels(FACE))
IRIS_PIXELS = Matcher(Pixels(IRIS))
EYE_PIXELS = Matcher(Pixels(EYE))
FINGER_PIXELS = Matcher(Pixels(FINGER))
HANDWRITING_PIXELS = Matcher(Pixels(HANDWRITING))
PALM_PIXELS = Matcher(Pixels(PALM))
GAIT_PIXELS = Matcher(TimeSlots(SILHOUETTE))
VEIN_PIXELS = Matcher(Pixels(VEIN))
