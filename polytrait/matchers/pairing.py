"""Comparing fingerprints by pairing their minutiae, at any rotation.

Alike descriptors propose pairs, the pairs that agree with each other give a pose, and all minutiae are
then paired under it while the print is let stretch. Every inner loop runs over plain rows of numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from polytrait.arrays import Array, State
from polytrait.compiled import compiled, count_bits
from polytrait.matchers.base import Matcher
from polytrait.matchers.fingers import (
    CERTAINTY,
    COS,
    FLOW_WORDS,
    MAP_SIDE,
    MASK,
    MINUTIAE,
    SIN,
    Minutiae,
    X,
    Y,
)
from polytrait.matchers.rows import Comparing, Pairwise
from polytrait.preprocessing.minutiae import MOST_MINUTIAE
from polytrait.scores.tails import Prior, Tail

_F = np.float32
_PROPOSALS = 32
# A value and its index share an integer, so that one vectorised `max` finds both.
_INDEX_BITS, _INDEX, _UNIT = 8, 255, _F(2**16)
# Paired minutiae may differ in direction by the angle of this cosine.
_ALIGNED = _F(0.8)
# Two pairs agree if their offsets differ by under this many pixels, or this share of their length.
_SLACK, _STRETCH = _F(8), _F(0.2)
# How far apart partners may lie, in pixels: under the pose alone, and after stretching.
_FIRST_TOLERANCE, _LAST_TOLERANCE = 14.0, 8.0
# A pair pulls on the minutiae about this near to it.
_PULL = _F(40)
# Added to those that could have paired, so that a sliver of overlap cannot score high.
_FEW_MINUTIAE = 5
# The first stage looks at this many minutiae of each print.
_SUREST = 24


@dataclass(frozen=True)
class PairingScorer(Pairwise[Minutiae]):
    """A score is the weight of the pairs, over the root of the number of minutiae that could have paired."""

    takes: ClassVar = Minutiae
    prior: ClassVar = Prior(Tail(0.41, 0.065), genuine=2.2)

    def fit(self, templates: Sequence[Minutiae], people: Array, seed: int) -> State:
        return {
            "places": np.stack([_padded(t.places) for t in templates]),
            "bits": np.stack([_padded(t.bits) for t in templates]),
            "clarity": np.stack([t.clarity for t in templates]),
            "extent": np.stack([t.extent for t in templates]),
            "owners": people,
        }

    @property
    def cost(self) -> float:
        return 16

    def comparing(self, state: State, probe: Minutiae) -> Comparing:
        gallery = state["places"], state["bits"], state["clarity"], state["extent"]
        return partial(_compare, (probe.places, probe.bits, probe.clarity, probe.extent), gallery)

    def screening(self, state: State, probe: Minutiae) -> Comparing:
        places, bits = (np.ascontiguousarray(own[:, :_SUREST]) for own in (probe.places, probe.bits))
        return partial(_screen, places, bits, state["places"], state["bits"])


def paired_minutiae(one: Minutiae, other: Minutiae) -> list[tuple[int, int]]:
    likeness = np.zeros((one.places.shape[1], MOST_MINUTIAE), _F)
    *_, partners, weights = _match(one.places, one.bits, _padded(other.places), _padded(other.bits), likeness)
    return [(own, partners[own]) for own in np.flatnonzero(weights).tolist()]


def _padded(columns: Array) -> Array:
    return np.pad(columns, ((0, 0), (0, MOST_MINUTIAE - columns.shape[1])))


@compiled
def _compare(
    probe: tuple[Array, Array, Array, Array], gallery: tuple[Array, Array, Array, Array], rows: Array
) -> Array:
    places, bits, clarity, extent = probe
    scores = np.zeros(len(rows))
    likeness = np.zeros((places.shape[1], MOST_MINUTIAE), _F)
    for place, n in enumerate(rows):
        others = gallery[0][n]
        turn, shift, partners, weights = _match(places, bits, others, gallery[1][n], likeness)
        if turn != 0:
            could = _in_view(places, turn, shift, gallery[2][n], gallery[3][n])
            could += _in_view(others, 1 / turn, -shift / turn, clarity, extent)
            for i in range(len(weights)):
                scores[place] += weights[i] * np.sqrt(places[CERTAINTY, i] * others[CERTAINTY, partners[i]])
            scores[place] /= np.sqrt(could + _FEW_MINUTIAE)
    return scores


@compiled
def _screen(places: Array, bits: Array, gallery_places: Array, gallery_bits: Array, rows: Array) -> Array:
    """Each minutia is paired with its likest. The score is the most support that one pair's pose finds."""
    size, scores = places.shape[1], np.zeros(len(rows))
    likeness, pairs = np.zeros((size, MOST_MINUTIAE), _F), np.zeros((7, size), _F)
    x, y, to_x, to_y, cos, sin, weight = pairs[0], pairs[1], pairs[2], pairs[3], pairs[4], pairs[5], pairs[6]
    for place, n in enumerate(rows):
        _likeness(bits, gallery_bits[n], _SUREST, likeness)
        for i in range(size):
            best, row = np.int32(0), likeness[i]
            for j in range(_SUREST):
                best = max(best, _keyed(row[j], j))
            _set_pair(pairs, i, places, i, gallery_places[n], best & _INDEX, max(row[best & _INDEX], _F(0)))
        for a in range(size):
            support = _F(0)
            for b in range(size):
                dx, dy = x[b] - x[a], y[b] - y[a]
                off_x, off_y = (
                    dx * cos[a] - dy * sin[a] - to_x[b] + to_x[a],
                    dx * sin[a] + dy * cos[a] - to_y[b] + to_y[a],
                )
                span, aligned = dx * dx + dy * dy, cos[a] * cos[b] + sin[a] * sin[b] - _ALIGNED
                fit = _F(1) - (off_x * off_x + off_y * off_y) / (_SLACK * _SLACK + _F(0.06) * span)
                support += weight[b] * max(fit, _F(0)) * max(aligned, _F(0)) * min(span, _F(1))
            scores[place] = max(scores[place], support * weight[a])
    return scores


@compiled
def _set_pair(pairs: Array, n: Any, places: Array, i: Any, others: Array, j: Any, weight: Any) -> None:
    """Rows: x and y of each, the turn's cosine and sine, weight."""
    pairs[0, n], pairs[1, n], pairs[2, n], pairs[3, n] = (
        places[X, i],
        places[Y, i],
        others[X, j],
        others[Y, j],
    )
    pairs[4, n] = others[COS, j] * places[COS, i] + others[SIN, j] * places[SIN, i]
    pairs[5, n] = others[SIN, j] * places[COS, i] - others[COS, j] * places[SIN, i]
    pairs[6, n] = weight


@compiled
def _match(
    places: Array, bits: Array, others: Array, other_bits: Array, likeness: Array
) -> tuple[complex, complex, Array, Array]:
    """The pose, then each minutia's partner and the pair's weight."""
    count = 0
    for j in range(MOST_MINUTIAE):
        count += others[CERTAINTY, j] != 0
    count = (count + 7) // 8 * 8  # whole vectors
    _likeness(bits, other_bits, count, likeness)
    pairs = _proposals(places, others, count, likeness)
    turn, shift = _pose(pairs, _consensus(pairs))
    posed = _posed(places, turn, shift)
    partners, weights = _pair(posed, others, count, likeness, _FIRST_TOLERANCE)
    partners, weights = _pair(
        _stretched(posed, others, partners, weights), others, count, likeness, _LAST_TOLERANCE
    )
    return turn, shift, partners, weights


@compiled
def _likeness(bits: Array, others: Array, count: int, likeness: Array) -> None:
    """The share of their neighbours that two minutiae have in common, and how well the flow agrees."""
    own_densities, densities = _densities(bits), _densities(others)
    for i in range(bits.shape[1]):
        own, row = bits[:, i], likeness[i]
        for j in range(count):
            mask = own[MASK] & others[MASK, j]
            differing = shared = 0
            for word in range(FLOW_WORDS):
                differing += count_bits((own[word] ^ others[word, j]) & mask)
            for word in range(FLOW_WORDS, MASK):
                shared += count_bits(own[word] & others[word, j])
            shown, both = _F(np.int32(count_bits(mask))), _F(np.int32(shared))
            either = max((own_densities[i] + densities[j]) * shown - both, both)
            # The terms added below the lines keep a minutia with little round it from matching by chance.
            flow = (_F(0.75) * shown - _F(np.int32(differing))) / (shown + _F(12))
            row[j] = both / (either + _F(6)) + _F(0.6) * flow


@compiled
def _densities(bits: Array) -> Array:
    """Cylinder bits for each point in view. Scaling these is quicker than counting under every mask."""
    densities = np.zeros(bits.shape[1], _F)
    for n in range(len(densities)):
        total = 0
        for word in range(FLOW_WORDS, MASK):
            total += count_bits(bits[word, n])
        densities[n] = total / max(count_bits(bits[MASK, n]), 1)
    return densities


@compiled
def _keyed(value: Any, index: int) -> np.int32:
    return np.int32(np.int32(max(value, _F(0)) * _UNIT) << _INDEX_BITS | np.int32(index))


@compiled
def _proposals(places: Array, others: Array, count: int, likeness: Array) -> Array:
    """The best of each minutia's likest pair."""
    size = places.shape[1]
    keys = np.zeros(count + size, np.int32)
    for i in range(size):
        best, row = np.int32(0), likeness[i]
        for j in range(count):
            best = max(best, _keyed(row[j], j))
            keys[j] = max(keys[j], _keyed(row[j], i))
        keys[count + i] = best
    for i in range(size):
        if keys[keys[count + i] & _INDEX] & _INDEX == i:
            keys[count + i] = 0
    pairs = np.zeros((7, _PROPOSALS), _F)
    for n in range(len(keys)):
        key, rank = keys[n], np.int32(0)
        for other in range(len(keys)):
            rank = np.int32(rank + (keys[other] > key))
        if rank < _PROPOSALS and key > _INDEX:
            i, j = (key & _INDEX, n) if n < count else (n - count, key & _INDEX)
            _set_pair(pairs, rank, places, i, others, j, likeness[i, j] + _F(0.05))
    return pairs


@compiled
def _consensus(pairs: Array) -> Array:
    """Each pair's weight in the largest group of pairs that keep their distances and angles."""
    x, y, to_x, to_y, cos, sin, prior = pairs[0], pairs[1], pairs[2], pairs[3], pairs[4], pairs[5], pairs[6]
    size, slack, stretch = len(prior), _SLACK**2, _STRETCH**2
    agreement = np.zeros((size, size), _F)
    for m in range(size):
        row = agreement[m]
        for n in range(size):
            aligned = cos[m] * cos[n] + sin[m] * sin[n]
            half = _F(1) / np.sqrt(_F(2.001) + _F(2) * aligned)
            mean_cos, mean_sin, dx, dy = (
                (cos[m] + cos[n]) * half,
                (sin[m] + sin[n]) * half,
                x[n] - x[m],
                y[n] - y[m],
            )
            to_dx, to_dy = to_x[n] - to_x[m], to_y[n] - to_y[m]
            off_x, off_y = dx * mean_cos - dy * mean_sin - to_dx, dx * mean_sin + dy * mean_cos - to_dy
            span, to_span = dx * dx + dy * dy, to_dx * to_dx + to_dy * to_dy
            fit = max(_F(1) - (off_x * off_x + off_y * off_y) / (slack + stretch * span), _F(0))
            row[n] = fit * max(aligned - _ALIGNED, _F(0)) * min(span * to_span, _F(1)) / (_F(1) - _ALIGNED)
    weights: Array = prior.copy()
    support = np.zeros(size, _F)
    for _ in range(3):
        leader = 0
        for m in range(size):
            total, row = _F(0), agreement[m]
            for n in range(size):
                total += row[n] * weights[n]
            support[m] = total * prior[m]
            leader = m if support[m] > support[leader] else leader
        for m in range(size):
            weights[m] = support[m] / (support[leader] + _F(1e-9))
    agreement[leader, leader] = 1
    for m in range(size):
        weights[m] *= agreement[leader, m]
    return weights


@compiled
def _pose(pairs: Array, weights: Array) -> tuple[complex, complex]:
    """The turn and the shift, as complex numbers, that best take the probe onto the other print; else 0."""
    middle = to_middle = facing = moment = 0j
    total = spread = 0.0
    for n, weight in enumerate(weights):
        place, to_place = complex(pairs[0, n], pairs[1, n]), complex(pairs[2, n], pairs[3, n])
        middle, to_middle = middle + weight * place, to_middle + weight * to_place
        moment += weight * to_place * place.conjugate()
        spread += weight * (place.real**2 + place.imag**2)
        facing += weight * complex(pairs[4, n], pairs[5, n])
        total += weight
    if total == 0:
        return 0j, 0j
    # The minutiae's own directions count as much as places this far from the middle do.
    lever = total * 30.0**2
    turn = (moment - to_middle * middle.conjugate() / total + lever * facing / abs(facing)) / (
        spread - abs(middle) ** 2 / total + lever
    )
    return turn, (to_middle - turn * middle) / total


@compiled
def _posed(places: Array, turn: complex, shift: complex) -> Array:
    size, cos, sin, length = places.shape[1], _F(turn.real), _F(turn.imag), _F(abs(turn) + 1e-9)
    posed = np.zeros((4, size), _F)
    for i in range(size):
        posed[X, i] = places[X, i] * cos - places[Y, i] * sin + shift.real
        posed[Y, i] = places[X, i] * sin + places[Y, i] * cos + shift.imag
        posed[COS, i] = (places[COS, i] * cos - places[SIN, i] * sin) / length
        posed[SIN, i] = (places[COS, i] * sin + places[SIN, i] * cos) / length
    return posed


@compiled
def _pair(moved: Array, others: Array, count: int, likeness: Array, tolerance: float) -> tuple[Array, Array]:
    """Each minutia's partner, and the pair's weight, which is 0 if a better one claims that partner."""
    x, y, cos, sin = others[X], others[Y], others[COS], others[SIN]
    size, scale = moved.shape[1], _F(1 / tolerance**2)
    keys, claims = np.zeros(size, np.int32), np.zeros(count, np.int32)
    for i in range(size):
        best, row = np.int32(0), likeness[i]
        for j in range(count):
            dx, dy = moved[X, i] - x[j], moved[Y, i] - y[j]
            # A minutia's place is less sure along its ridge than across it.
            along, across = dx * cos[j] + dy * sin[j], dy * cos[j] - dx * sin[j]
            near = max(_F(1) - (_F(0.5) * along * along + _F(1.5) * across * across) * scale, _F(0))
            aligned = (moved[COS, i] * cos[j] + moved[SIN, i] * sin[j] - _ALIGNED) / (_F(1) - _ALIGNED)
            best = max(best, _keyed(near * aligned * (max(row[j], _F(0)) + _F(0.15)), j))
        keys[i] = best
        claims[best & _INDEX] = max(claims[best & _INDEX], best)
    weights = np.zeros(size, _F)
    for i in range(size):
        weights[i] = (keys[i] == claims[keys[i] & _INDEX]) * (keys[i] >> _INDEX_BITS) / _UNIT
        keys[i] &= _INDEX
    return keys, weights


@compiled
def _stretched(posed: Array, others: Array, partners: Array, weights: Array) -> Array:
    """Move each minutia as the pairs round it ask. Its own pair has no say, or any pair would fit."""
    x, y, size = posed[X], posed[Y], posed.shape[1]
    pull_x, pull_y, total = np.zeros(size, _F), np.zeros(size, _F), np.zeros(size, _F)
    scale = _F(1) / _PULL**2
    for n in range(size):
        if weights[n] > 0:
            off_x, off_y = others[X, partners[n]] - x[n], others[Y, partners[n]] - y[n]
            for i in range(size):
                falloff = _F(1) + ((x[i] - x[n]) ** 2 + (y[i] - y[n]) ** 2) * scale
                say = weights[n] / (falloff * falloff) * _F(i != n)
                pull_x[i] += say * off_x
                pull_y[i] += say * off_y
                total[i] += say
    moved = posed.copy()
    for i in range(size):
        moved[X, i] += pull_x[i] / (total[i] + _F(0.1))
        moved[Y, i] += pull_y[i] / (total[i] + _F(0.1))
    return moved


@compiled
def _in_view(places: Array, turn: complex, shift: complex, clarity: Array, extent: Array) -> float:
    """How many of the minutiae fall where the other print is clear."""
    total = 0.0
    for n in range(places.shape[1]):
        place = complex(places[X, n], places[Y, n]) * turn + shift
        column, row = place.real / extent[0] * MAP_SIDE, place.imag / extent[1] * MAP_SIDE
        if 0 <= row < MAP_SIDE and 0 <= column < MAP_SIDE:
            total += places[CERTAINTY, n] * clarity[int(row), int(column)] / 255
    return total


FINGER = Matcher(MINUTIAE, PairingScorer())
