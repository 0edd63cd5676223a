"""Scorers of fixed-length templates: the cosine to each person's pooled one, plain or after a projection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from polytrait.arrays import Array, State
from polytrait.matchers.base import FixedLength, unit
from polytrait.scores.tails import Tail

_MOST_DIRECTIONS = 256
_MOST_ROWS = 2000
# Strangers' cosines thin out nearly as a bell curve does. Raised to this power, their tail is exponential.
_TAIL_POWER = 1.5
# Their spread among n people is about this over the root of n + 2, which counts as much as a few people do.
_USUAL_SPREAD, _FEW_PEOPLE = 0.37, 6


@dataclass(frozen=True)
class CosineScorer:
    chance: Tail

    takes: ClassVar = FixedLength

    def fit(self, templates: Sequence[FixedLength], people: Array, seed: int) -> State:
        return {"people": _pooled(_groups(templates, people))}

    def score(self, state: State, attempts: Sequence[Sequence[FixedLength]]) -> Array:
        return np.array([(_each(attempt) @ state["people"].T).mean(axis=0) for attempt in attempts], float)


@dataclass(frozen=True)
class DiscriminantScorer:
    """Damps the directions in which one person's samples vary, then those that many people share.

    Each step is a whitening that spares directions whose variance is under a floor.
    """

    chance: Tail
    alone: Tail  # strangers' plain cosines, for a gallery of one person, which has nothing to project by
    within: float = 0.2  # the first floor, as a multiple of the mean variance; 0 leaves that step out
    pools: bool = True  # whether an attempt's samples are joined, or scored one by one

    takes: ClassVar = FixedLength

    def fit(self, templates: Sequence[FixedLength], people: Array, seed: int) -> State:
        groups = _groups(templates, people)
        pooled = _pooled(groups)
        if len(groups) == 1:
            return {"people": pooled}
        centre = pooled.mean(axis=0)
        deviations = np.concatenate([_deviations(group) for group in groups])
        within = _damping(deviations, self.within / _MOST_DIRECTIONS, seed)
        means = _damped(pooled - centre, within)
        between = _damping(means, 1 / min(len(means), _MOST_DIRECTIONS), seed)
        return {
            "centre": centre,
            "within": within,
            "between": between,
            "people": unit(_damped(means, between)),
        }

    def score(self, state: State, attempts: Sequence[Sequence[FixedLength]]) -> Array:
        return np.array(
            [self._score(state, _pooled([a]) if self.pools else _each(a)).mean(axis=0) for a in attempts],
            float,
        )

    def _score(self, state: State, patterns: Array) -> Array:
        if "centre" not in state:
            excess = (patterns @ state["people"].T - self.alone.start) / self.alone.scale
            return np.asarray(self.chance.start + self.chance.scale * excess)
        projected = _damped(_damped(patterns - state["centre"], state["within"]), state["between"])
        cosines = unit(projected) @ state["people"].T
        scores = cosines / _spread(cosines) if self.pools else cosines
        return np.asarray(np.sign(scores) * abs(scores) ** _TAIL_POWER)


def _spread(cosines: Array) -> Array:
    """Of all but the leader's. It grows with the number of samples pooled, as strangers' cosines do."""
    others, people = np.sort(cosines, axis=1)[:, :-1], cosines.shape[1]
    usual = _USUAL_SPREAD**2 / (min(people, _MOST_DIRECTIONS) + 2)
    variance = (others.var(axis=1, keepdims=True) * (people - 1) + _FEW_PEOPLE * usual) / (
        people - 2 + _FEW_PEOPLE
    )
    return np.asarray(np.sqrt(variance))


def _each(templates: Sequence[FixedLength]) -> Array:
    return _pooled([[template] for template in templates])


def _groups(templates: Sequence[FixedLength], people: Array) -> list[list[FixedLength]]:
    groups: list[list[FixedLength]] = [[] for _ in range(people.max() + 1)]
    for template, person in zip(templates, people, strict=True):
        groups[person].append(template)
    return groups


def _pooled(groups: Sequence[Sequence[FixedLength]]) -> Array:
    return np.stack([group[0].pooled(group) for group in groups])


def _deviations(group: Sequence[FixedLength]) -> Array:
    patterns, weights = _each(group), np.array([t.weight for t in group])
    return np.asarray(
        (patterns - np.average(patterns, axis=0, weights=weights)) * np.sqrt(weights)[:, None], np.float32
    )


def _damping(rows: Array, floor: float, seed: int) -> Array:
    """The strongest directions of the rows, each scaled so that `_damped` whitens it down to the floor."""
    rows = rows[np.sort(np.random.default_rng(seed).permutation(len(rows))[:_MOST_ROWS])]
    if floor == 0 or not rows.any():
        return rows[:0]
    variances, mixes = (part[..., -_MOST_DIRECTIONS:] for part in np.linalg.eigh(rows @ rows.T))
    level = floor * float((rows**2).sum())
    cuts = 1 - np.sqrt(level / (level + variances.clip(0)))
    return np.asarray(unit(mixes.T @ rows) * np.sqrt(cuts)[:, None], np.float32)


def _damped(vectors: Array, damping: Array) -> Array:
    return np.asarray(vectors - vectors @ damping.T @ damping)
