"""A walk as the mean of its silhouettes' edge histograms (Hofmann and Rigoll, ICIP 2012)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.errors import SampleError
from polytrait.matchers.base import Histogram, Matcher
from polytrait.matchers.discriminant import DiscriminantScorer, PlainCloseness
from polytrait.matchers.gradients import edge_histograms
from polytrait.preprocessing.chain import Shared, Stage
from polytrait.preprocessing.colour import to_bytes, to_grey
from polytrait.preprocessing.silhouettes import centre_silhouette, of_each_frame
from polytrait.scores.tails import Prior, Tail

_SIDE, _MARGIN = 64, 8
_LEAST_BODY, _MOST_BODY = 0.08, 0.5  # the share that a person fills of a square as tall as they are
_ENOUGH_FRAMES = 64
_STRIDE_FRAMES = 25  # two steps, at the usual frame rates


@dataclass(frozen=True)
class GaitEnergy:
    version: int = 1
    makes: ClassVar = Histogram

    def extract(self, frames: Sequence[Picture], shared: Shared | None = None) -> Histogram:
        return _describe(_whole(_silhouettes(frames)))

    def trace(self, frames: Sequence[Picture]) -> Iterator[Stage]:
        yield Stage("input", frames[len(frames) // 2])
        silhouettes = _whole(_silhouettes(frames))
        shown = silhouettes[np.linspace(0, len(silhouettes) - 1, min(8, len(silhouettes))).astype(int)]
        yield Stage(
            f"{len(silhouettes)} whole silhouettes",
            np.vstack([np.hstack(r) for r in shown.reshape(2 - len(shown) % 2, -1, *shown.shape[1:])]),
        )
        yield Stage("energy image", to_bytes(silhouettes.mean(axis=0)))
        yield Stage("edge histograms", _describe(silhouettes).draw())


def _silhouettes(frames: Sequence[Picture]) -> Array:
    middle = to_grey(frames[len(frames) // 2])[::2, ::2]
    if np.mean((middle < 16) | (middle > 239)) < 0.5:
        raise SampleError("is not a silhouette on black or white")
    # Frames in turn differ little. A longer stride through them could fall in step with the walker's.
    frames = frames[:: min(-(-len(frames) // _ENOUGH_FRAMES), 3)]
    centred = np.stack(of_each_frame(lambda frame: centre_silhouette(to_grey(frame), side=_SIDE), frames))
    if not _LEAST_BODY < centred.mean() / 255 < _MOST_BODY:
        raise SampleError("no silhouette found")
    return np.pad(centred[:, :, _MARGIN:-_MARGIN], ((0, 0), (2, 2), (0, 0)))


def _whole(silhouettes: Array) -> Array:
    """Less those whose head and trunk are unlike the rest: broken, or joined to something else."""
    upper = silhouettes[:, : 2 * _SIDE // 3].astype(np.float32)
    oddness = abs(upper - upper.mean(axis=0)).mean(axis=(1, 2))
    kept: Array = silhouettes[oddness <= 1.6 * np.median(oddness)]
    return kept


def _describe(silhouettes: Array) -> Histogram:
    upper = silhouettes[:, : 2 * _SIDE // 3].mean(axis=0) / 255
    # A clean trunk is white in every frame. One picture is taken for an energy image.
    steadiness = (upper**2).sum() / max(upper.sum(), 1)
    length = 1 if len(silhouettes) == 1 else min(len(silhouettes) / _STRIDE_FRAMES, 1)
    return Histogram(
        edge_histograms(silhouettes / np.float32(255), cell=4).ravel(), quality=float(steadiness * length)
    )


GAIT = Matcher(
    GaitEnergy(),
    DiscriminantScorer(prior=Prior(Tail(1.5, 1.1), genuine=9), plain=PlainCloseness(Tail(3.28, 0.155))),
)
