"""Bringing matchers' scores to one scale (Jain, Nandakumar and Ross, Pattern Recognition 38(12), 2005)."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from polytrait.arrays import Array, State
from polytrait.fusion.base import Method, mean_present, nonzero, sigmoid
from polytrait.scores.pairs import Pairs
from polytrait.scores.rates import Rates

_ITERATIONS = 50
# The shares of scores within each bend of Hampel's influence function, as in that paper.
_HAMPEL_BENDS = 0.7, 0.85, 0.95
_BIWEIGHT_REACH = 9  # in median absolute deviations
_LOGISTIC_AT_ZERO = 0.01


class Normaliser(NamedTuple):
    fit: Callable[[Array, Array], tuple[float, ...]]  # from one matcher's scores, and which are genuine
    apply: Callable[..., Array]  # from scores, then those numbers
    needs_truth: bool = False
    is_bounded: bool = False  # whether the scores that it was fitted on land between 0 and 1


def _affine(scores: Array, location: Array, scale: Array) -> Array:
    return np.asarray((scores - location) / nonzero(scale))


def _range(scores: Array, _genuine: Array) -> tuple[float, ...]:
    return scores.min(), np.ptp(scores)


def _power_of_ten(scores: Array, _genuine: Array) -> tuple[float, ...]:
    return 0, float(10 ** np.ceil(np.log10(nonzero(abs(scores).max()))))


def _moments(scores: Array, _genuine: Array) -> tuple[float, ...]:
    return scores.mean(), scores.std()


def median_and_deviation(scores: Array) -> tuple[float, float]:
    """Where most scores are one value, the mean deviation stands in for the median one."""
    middle = float(np.median(scores))
    return middle, float(np.median(abs(scores - middle)) or abs(scores - middle).mean())


def hampel(scores: Array) -> tuple[float, float]:
    """Location and scale, in which far scores have less and less say, and the farthest none."""
    location = float(np.median(scores))
    a, b, c = np.quantile(abs(scores - location), _HAMPEL_BENDS)
    if a == 0:
        return location, float(scores.std())
    for _ in range(_ITERATIONS):
        distances = np.maximum(abs(scores - location), 1e-300)
        influence = np.interp(distances, [0, a, b, c], [0, a, a, 0])
        location = float(np.average(scores, weights=influence / distances + 1e-300))
    return location, float(np.sqrt(np.mean(influence**2)))


def biweight(scores: Array) -> tuple[float, float]:
    """Mosteller and Tukey's location, iterated, and the root of their midvariance."""
    location, deviation = median_and_deviation(scores)
    for _ in range(_ITERATIONS):
        squared = np.minimum(((scores - location) / nonzero(_BIWEIGHT_REACH * deviation)) ** 2, 1)
        before, location = location, float(np.average(scores, weights=(1 - squared) ** 2))
        if abs(location - before) <= 1e-9 * deviation:
            break
    spread = np.sqrt(len(scores) * np.sum((scores - location) ** 2 * (1 - squared) ** 4))
    return location, float(spread / abs(np.sum((1 - squared) * (1 - 5 * squared))))


def _tanh(scores: Array, location: Array, scale: Array) -> Array:
    return np.asarray((np.tanh(0.01 * _affine(scores, location, scale)) + 1) / 2)


def _overlap(scores: Array, genuine: Array) -> tuple[float, ...]:
    """The equal-error threshold, and how far the classes reach past it; or if apart, how far off they are."""
    rates = Rates(scores[genuine], scores[~genuine])
    low, high = sorted((rates.genuine[0], rates.impostor[-1]))
    middle = rates.equal_error_threshold
    middle = middle if low < middle < high else (low + high) / 2
    least = 0.05 * np.ptp(scores)
    return middle, max(middle - low, least), max(high - middle, least)


def _double_sigmoid(scores: Array, middle: Array, left: Array, right: Array) -> Array:
    return sigmoid(2 * _affine(scores, middle, np.where(scores < middle, left, right)))


def _range_and_centre(scores: Array, genuine: Array) -> tuple[float, ...]:
    low, span = _range(scores, genuine)
    return low, span, float(np.clip((_overlap(scores, genuine)[0] - low) / nonzero(span), 0.01, 0.99))


def _two_quadrics(scores: Array, low: Array, span: Array, centre: Array) -> Array:
    """After min-max (Snelick et al., IEEE TPAMI 27(3), 2005)."""
    unit = _affine(scores, low, span).clip(0)
    upper = centre + np.sqrt((1 - centre) * abs(unit - centre))
    return np.asarray(np.where(unit <= centre, unit**2 / centre, upper))


def _logistic(scores: Array, low: Array, span: Array, centre: Array) -> Array:
    """After min-max too: nearly 0 at 0, and a half at the centre of the overlap."""
    return sigmoid(np.log(1 / _LOGISTIC_AT_ZERO - 1) * (_affine(scores, low, span) / centre - 1))


NORMALISERS = {
    "min-max": Normaliser(_range, _affine, is_bounded=True),
    "decimal": Normaliser(_power_of_ten, _affine),
    "z-score": Normaliser(_moments, _affine),
    "median-mad": Normaliser(lambda scores, _: median_and_deviation(scores), _affine),
    "double-sigmoid": Normaliser(_overlap, _double_sigmoid, True, True),
    "tanh": Normaliser(lambda scores, genuine: hampel(scores[genuine]), _tanh, True, True),
    "biweight": Normaliser(lambda scores, _: biweight(scores), _affine),
    "two-quadrics": Normaliser(_range_and_centre, _two_quadrics, True, True),
    "logistic": Normaliser(_range_and_centre, _logistic, True, True),
    "none": Normaliser(lambda *_: (0, 1), _affine, is_bounded=True),
}


@dataclass(frozen=True)
class Normalising(Method):
    """A method that combines normalised scores."""

    normalise: str = field(default="min-max", kw_only=True)

    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        fit, columns = NORMALISERS[self.normalise].fit, zip(pairs.scores.T, pairs.present.T, strict=True)
        state = {"scaling": np.array([fit(own[kept], pairs.genuine[kept]) for own, kept in columns]).T}
        scaled = self.scaled(state, pairs)
        return state | {"usual": np.array([np.nanmean(scaled, axis=0), nonzero(np.nanstd(scaled, axis=0))])}

    def scaled(self, state: State, pairs: Pairs) -> Array:
        with np.errstate(invalid="ignore"):
            return NORMALISERS[self.normalise].apply(pairs.scores, *state["scaling"])

    def filled(self, state: State, pairs: Pairs) -> Array:
        return fill_gaps(self.scaled(state, pairs), *state["usual"])


def fill_gaps(values: Array, means: Array | float = 0, spreads: Array | float = 1) -> Array:
    """A missing score becomes its matcher's usual one, moved the way that the pair's others are.

    It moves just so far that impostors' sums vary alike with and without it, so a gap lets no more in.
    """
    if (present := ~np.isnan(values)).all():
        return values
    root = np.sqrt(present.sum(axis=1))
    lean = mean_present((values - means) / spreads) * root / (root + np.sqrt(values.shape[1]))
    return np.where(present, values, means + spreads * lean[:, None])
