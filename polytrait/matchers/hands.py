"""Palm lines and veins: orientation codes of the same patch of skin, at two scales."""

from functools import partial

from polytrait.arrays import Picture
from polytrait.matchers.base import ChainExtractor, Matcher
from polytrait.matchers.codes import Code, LineFilters, Lines, orientation_code
from polytrait.matchers.shifting import ShiftScorer
from polytrait.preprocessing.chain import Chain
from polytrait.preprocessing.hands import cut_region, find_region, separate_skin
from polytrait.scores.tails import Prior, Tail

_CREASES = LineFilters(wavelength=9, step=2, clear=0.02)
_VESSELS = LineFilters(wavelength=9, step=3, clear=0.02)


def enhance_creases(region: Picture) -> Lines:
    return _CREASES(region)


def enhance_vessels(region: Picture) -> Lines:
    return _VESSELS(region)


_cut = partial(cut_region, side=96)

PALM = Matcher(
    ChainExtractor(
        Chain(separate_skin, find_region, _cut, enhance_creases, orientation_code), Code, version=2
    ),
    ShiftScorer(
        usual=0.3,
        prior=Prior(Tail(0.04, 0.013), genuine=0.4),
        across=7,
        down=7,
        turns=(-12, -6, 0, 6, 12),
        zooms=(0.92, 1, 1.08),
    ),
)
VEIN = Matcher(
    ChainExtractor(
        Chain(separate_skin, find_region, _cut, enhance_vessels, orientation_code), Code, version=2
    ),
    ShiftScorer(
        usual=0.27,
        prior=Prior(Tail(0.06, 0.022), genuine=0.3),
        across=10,
        down=10,
        turns=(-16, -8, 0, 8, 16),
        zooms=(0.9, 1, 1.1),
    ),
)
