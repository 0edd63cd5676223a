"""The iris's phase code (Daugman, IEEE TPAMI 15(11), 1993), and an orientation code of the eye round it."""

from dataclasses import dataclass

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.errors import SampleError
from polytrait.matchers.base import ChainExtractor, Matcher
from polytrait.matchers.codes import Code, LineFilters, Lines, orientation_code
from polytrait.matchers.shifting import ShiftScorer
from polytrait.preprocessing.chain import Chain, masked
from polytrait.preprocessing.colour import to_grey
from polytrait.preprocessing.eyes import Circles, centred, find_circles, fit_contours
from polytrait.preprocessing.resizing import normalise_size
from polytrait.preprocessing.unwrapping import Strip, find_lids, mask_lashes_and_glare, unwrap
from polytrait.scores.tails import Prior, Tail

_ROWS, _COLUMNS = 16, 128
_OVERLAP = 24  # columns of the strip that are repeated at each end, since it is a ring
_LEAST_VISIBLE = 0.2
# The mean response, in log brightness, to an iris in focus.
_CLEAR_TEXTURE = 0.012


def _gabor_pair(spread: tuple[float, float], frequency: tuple[float, float]) -> tuple[Array, Array]:
    """Both arguments are (round the pupil, outward), in pixels of the strip."""
    x, y = np.meshgrid(*(np.arange(-int(3 * s), int(3 * s) + 1) for s in spread))
    window = np.exp(-((x / spread[0]) ** 2 + (y / spread[1]) ** 2) / 2)
    wave = np.exp(2j * np.pi * (x * frequency[0] + y * frequency[1]))
    kernel = window * (wave - np.average(wave, weights=window)) / window.sum()
    return kernel.real.astype(np.float32), kernel.imag.astype(np.float32)


_FILTERS = (
    *_gabor_pair((3, 1.5), (1 / 10, 0)),
    *_gabor_pair((5, 2), (1 / 18, 0)),
    *_gabor_pair((4, 2.5), (0, 1 / 10)),
)


def phase_code(strip: Strip) -> Code:
    if strip.mask.mean() < _LEAST_VISIBLE:
        raise SampleError(f"only {strip.mask.mean():.0%} of the iris shows")
    level, mask = (
        np.pad(values, ((0, 0), (_OVERLAP, _OVERLAP)), "wrap")
        for values in (np.log(strip.grey + np.float32(10)), strip.mask.astype(np.float32))
    )
    # What is hidden is set to the mean round it, so that its edge makes no bits.
    sums, weights = (cv2.GaussianBlur(values, (0, 0), 8, sigmaY=2) for values in (level * mask, mask))
    texture = (level - sums / (weights + 1e-3)) * mask
    shown, *responses = (
        normalise_size(values[:, _OVERLAP:-_OVERLAP], width=_COLUMNS, height=_ROWS)
        for values in (mask, *(cv2.filter2D(texture, -1, kernel) for kernel in _FILTERS))
    )
    sharpness = np.tanh(np.hypot(*responses[:2]).sum() / shown.sum() / _CLEAR_TEXTURE)
    return Code.of(np.stack(responses), shown > 0.6, sharpness * shown.mean())


_EYE_WIDTH, _EYE_HEIGHT, _EYE_RADIUS = 56, 40, 17  # in cells
_FOLDS = LineFilters(wavelength=8, step=3, clear=0.03)


@dataclass(frozen=True)
class Surround:
    grey: Picture
    mask: Array  # the cells that the picture reaches

    def draw(self) -> Picture:
        return masked(self.grey, np.kron(self.mask, np.ones((_FOLDS.step, _FOLDS.step), bool)))


def align_on_iris(circles: Circles) -> Surround:
    step, (x, y, radius, _) = _FOLDS.step, circles.limbus
    grey = centred(
        circles,
        to_grey(circles.picture),
        radius=step * _EYE_RADIUS,
        width=step * _EYE_WIDTH,
        height=step * _EYE_HEIGHT,
    )
    rows, columns = (
        abs(middle + (np.arange(cells) + 0.5 - cells / 2) * radius / _EYE_RADIUS - side / 2) < side / 2
        for middle, cells, side in zip((y, x), (_EYE_HEIGHT, _EYE_WIDTH), circles.picture.shape, strict=False)
    )
    return Surround(grey, np.outer(rows, columns))


def enhance_folds(surround: Surround) -> Lines:
    return _FOLDS(surround.grey, surround.mask)


IRIS = Matcher(
    ChainExtractor(
        Chain(find_circles, fit_contours, find_lids, unwrap, mask_lashes_and_glare, phase_code),
        Code,
        version=2,
    ),
    ShiftScorer(usual=0.25, prior=Prior(Tail(0.025, 0.009), genuine=0.33), across=10, down=1, is_ring=True),
)
EYE = Matcher(
    ChainExtractor(Chain(find_circles, align_on_iris, enhance_folds, orientation_code), Code, version=2),
    ShiftScorer(
        usual=0.28, prior=Prior(Tail(0.055, 0.017), genuine=0.22), across=6, down=6, turns=(-14, -7, 0, 7, 14)
    ),
)
