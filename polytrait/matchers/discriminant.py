"""Scorers of fixed-length templates: the cosine to each person's pooled one, plain or after a projection."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from polytrait.arrays import Array, State, unit
from polytrait.matchers.base import FixedLength, best_of_each_person
from polytrait.matchers.rows import TEACHERS, Rowwise
from polytrait.scores.tails import TOO_FEW_PEOPLE, Prior, Tail

_MOST_DIRECTIONS = 256
_MOST_ROWS = 2000
_PAGES = 5.2  # about how close two pages by one hand are
# Strangers' cosines thin out nearly as a bell curve does. Raised to this power, their tail is exponential.
_TAIL_POWER = 1.5
# Their spread among n people is about this over the root of n + 2, which counts as much as a few people do.
_USUAL_SPREAD, _FEW_PEOPLE = 0.37, 6


@dataclass(frozen=True)
class CosineScorer(Rowwise[FixedLength]):
    prior: Prior

    takes: ClassVar = FixedLength
    pools: ClassVar = False

    def fit(self, templates: Sequence[FixedLength], people: Array, seed: int) -> State:
        return {"pooled": _pooled(_groups(templates, people))}

    def score(self, state: State, attempts: Sequence[Sequence[FixedLength]]) -> Array:
        return np.array([(_each(attempt) @ state["pooled"].T).mean(axis=0) for attempt in attempts], float)


@dataclass(frozen=True)
class PlainCloseness:
    """Minus the log of the distance to a person's nearest sample, for too few people to project by.

    Long texts are closer than short ones, to strangers' too. So where a person's own samples are closer
    than `own`, the excess is taken off; a lone sample is treated as the longest of texts.
    """

    strangers: Tail
    own: float = np.inf

    def fit(self, templates: Sequence[FixedLength], people: Array) -> State:
        samples = _each(templates)
        within = np.where(
            (people[:, None] == people) & ~np.eye(len(people), dtype=bool), samples @ samples.T, -1
        )
        nearest = _closeness(within.max(axis=1))
        own = [
            np.quantile(nearest[people == n], 0.75) if np.sum(people == n) > 1 else _PAGES
            for n in range(people.max() + 1)
        ]
        return {"samples": samples, "owners": people, "excess": (np.minimum(own, _PAGES) - self.own).clip(0)}

    def score(self, state: State, patterns: Array) -> Array:
        """In scales above the start of strangers' tail."""
        best = best_of_each_person(
            lambda pattern: state["samples"] @ pattern, state["owners"], patterns[:, None]
        )
        return np.asarray((_closeness(best) - state["excess"] - self.strangers.start) / self.strangers.scale)


def _closeness(cosines: Array) -> Array:
    return np.asarray(-np.log(np.maximum(1 - cosines, 1e-4)))


@dataclass(frozen=True)
class DiscriminantScorer(Rowwise[FixedLength]):
    """Damps the directions in which one person's samples vary, then those that many people share.

    Each step is a whitening that spares directions whose variance is under a floor.
    """

    prior: Prior
    plain: PlainCloseness
    within: float = 0.2  # the first floor, as a multiple of the mean variance; 0 leaves that step out
    pools: bool = True  # whether an attempt's samples are joined, or scored one by one

    takes: ClassVar = FixedLength
    learns: ClassVar = True

    def row_names(self, state: State) -> Collection[str]:
        return "pooled", "lengths"

    def rows(self, state: State, templates: Sequence[FixedLength], people: Array) -> State:
        pooled = _pooled(_groups(templates, people))
        return {"pooled": pooled, "lengths": _lengths(state, pooled)}

    def relearned(self, state: State, templates: Sequence[FixedLength], people: Array, seed: int) -> State:
        learned = self.fit(templates, people, seed)
        return learned | {"pooled": state["pooled"], "lengths": _lengths(learned, state["pooled"])}

    def fit(self, templates: Sequence[FixedLength], people: Array, seed: int) -> State:
        groups = _groups(templates, people)
        if len(groups) <= TOO_FEW_PEOPLE:
            return self.plain.fit(templates, people)
        deviations = np.concatenate([_deviations(group) for group in groups])
        return _projection(_pooled(groups), _damping(deviations, self.within / _MOST_DIRECTIONS, seed), seed)

    def add(
        self, state: State, person: int, old: Sequence[FixedLength], new: Sequence[FixedLength], seed: int
    ) -> State:
        """How one person's samples vary is taken as already learned."""
        state = super().add(state, person, old, new, seed)
        pooled, within = state["pooled"], state["within"]
        if len(pooled) > TEACHERS:
            return state
        if min(pooled.shape) <= 2 * _MOST_DIRECTIONS:
            return _projection(pooled, within, seed)
        # Among many, the new directions are sought within the old ones and this person's own.
        known = unit(state["between"])
        own = _damped(_damped(pooled[[person]] - state["centre"], within), known)
        return _projection(pooled, within, seed, np.concatenate([known, unit(own)]))

    def score(self, state: State, attempts: Sequence[Sequence[FixedLength]]) -> Array:
        return np.array(
            [self._score(state, _pooled([a]) if self.pools else _each(a)).mean(axis=0) for a in attempts],
            float,
        )

    def _score(self, state: State, patterns: Array) -> Array:
        if "samples" in state:
            excess = self.plain.score(state, patterns)
            return np.asarray(self.prior.strangers.start + self.prior.strangers.scale * excess)
        within, between = state["within"], state["between"]
        probes = unit(_damped(_damped(patterns - state["centre"], within), between))
        # Damping is symmetric, so the probe can take the people's share of it too.
        probes = _damped(_damped(probes, between), within)
        cosines = (probes @ state["pooled"].T - (probes @ state["centre"])[:, None]) / state["lengths"]
        scores = cosines / _spread(cosines) if self.pools else cosines
        return np.asarray(np.sign(scores) * abs(scores) ** _TAIL_POWER)


def _projection(pooled: Array, within: Array, seed: int, basis: Array | None = None) -> State:
    centre = pooled.mean(axis=0)
    means = _damped(pooled - centre, within)
    between = _damping(means, 1 / min(len(means), _MOST_DIRECTIONS), seed, basis)
    learned = {"centre": centre, "within": within, "between": between}
    return learned | {"pooled": pooled, "lengths": _lengths(learned, pooled)}


def _lengths(state: State, pooled: Array) -> Array:
    parts = np.array_split(pooled, 1 + len(pooled) // _MOST_ROWS)
    projected = (
        _damped(_damped(part - state["centre"], state["within"]), state["between"]) for part in parts
    )
    return np.concatenate([np.linalg.norm(part, axis=1) + 1e-6 for part in projected])


def _spread(cosines: Array) -> Array:
    """Of all but the leader's. It grows with the number of samples pooled, as strangers' cosines do."""
    others, people = np.partition(cosines, -1, axis=1)[:, :-1], cosines.shape[1]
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


def _damping(rows: Array, floor: float, seed: int, basis: Array | None = None) -> Array:
    """The strongest directions of the rows, each scaled so that `_damped` whitens it down to the floor."""
    rows = rows[np.sort(np.random.default_rng(seed).permutation(len(rows))[:_MOST_ROWS])]
    if floor == 0 or abs(rows).max() < 1e-6:
        return rows[:0]
    level = floor * float((rows**2).sum())
    variances, directions = _strongest(rows if basis is None else rows @ basis.T)
    directions = directions if basis is None else directions @ basis
    cuts = 1 - np.sqrt(level / (level + variances.clip(0)))
    return np.asarray(unit(directions) * np.sqrt(cuts)[:, None], np.float32)


def _strongest(rows: Array) -> tuple[Array, Array]:
    """Variances and their directions, from the smaller of the two products: their eigenvalues agree."""
    is_tall = len(rows) > rows.shape[1]
    variances, vectors = np.linalg.eigh(rows.T @ rows if is_tall else rows @ rows.T)
    strongest = vectors.T[-_MOST_DIRECTIONS:]
    return variances[-_MOST_DIRECTIONS:], strongest if is_tall else strongest @ rows


def _damped(vectors: Array, damping: Array) -> Array:
    return np.asarray(vectors - vectors @ damping.T @ damping)
