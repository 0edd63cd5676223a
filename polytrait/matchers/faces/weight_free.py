"""A face matcher that needs no weights: an orientation code of the middle of a portrait.

It finds no face, so it suits portraits that are framed alike, and little else.
"""

import numpy as np

from polytrait.arrays import Picture
from polytrait.errors import SampleError
from polytrait.matchers.base import ChainExtractor, Matcher
from polytrait.matchers.codes import Code, LineFilters, Lines, orientation_code
from polytrait.matchers.shifting import ShiftScorer
from polytrait.preprocessing.chain import Chain
from polytrait.preprocessing.colour import to_grey
from polytrait.preprocessing.resizing import warp
from polytrait.preprocessing.restoration import line_depth
from polytrait.scores.tails import Prior, Tail

_WIDTH, _HEIGHT = 64, 80
_SHARE = 0.7  # of the picture's height
_FEATURES = LineFilters(wavelength=7, step=2, clear=0.08)


def cut_middle(picture: Picture) -> Picture:
    height, width = picture.shape[:2]
    step = min(_SHARE * height / _HEIGHT, width / _WIDTH)
    frame = np.array([[step, 0, (width - step * _WIDTH) / 2], [0, step, (height - step * _HEIGHT) / 2]])
    return warp(to_grey(picture), frame, width=_WIDTH, height=_HEIGHT)


def enhance_features(grey: Picture) -> Lines:
    if not line_depth(grey):
        raise SampleError("no face found")
    return _FEATURES(grey)


WEIGHT_FREE = Matcher(
    ChainExtractor(Chain(cut_middle, enhance_features, orientation_code), Code, version=2),
    ShiftScorer(
        usual=0.37,
        prior=Prior(Tail(0.06, 0.022), genuine=0.22),
        across=7,
        down=7,
        turns=(-10, 0, 10),
        zooms=(0.9, 1, 1.1),
    ),
)
