"""Scores of probes against references, as numbers alone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from polytrait.arrays import Array


@dataclass(frozen=True)
class Pairs:
    """A row for each probe and reference that were compared."""

    scores: Array  # a column for each matcher; higher is more alike, and NaN is no score
    probe: Array  # numbered from 0, as are the references
    reference: Array
    genuine: Array
    quality: Array | None = None  # shaped as the scores; NaN where it is not known

    @classmethod
    def of_matrices(cls, scores: Array, genuine: Array, quality: Array | None = None) -> "Pairs":
        """From (matchers, probes, references), (probes, references) and (matchers, probes)."""
        probe, reference = np.indices(genuine.shape).reshape(2, -1)
        columns = np.asarray(scores, float).reshape(len(scores), -1).T
        return cls(columns, probe, reference, genuine.ravel(), None if quality is None else quality.T[probe])

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def matchers(self) -> int:
        return int(self.scores.shape[1])

    @cached_property
    def present(self) -> Array:
        return np.asarray(~np.isnan(self.scores))

    @property
    def scored(self) -> Array:
        """The pairs that have any score."""
        return np.asarray(self.present.any(axis=1))

    def rows(self, chosen: Array) -> "Pairs":
        quality = None if self.quality is None else self.quality[chosen]
        return Pairs(
            self.scores[chosen], self.probe[chosen], self.reference[chosen], self.genuine[chosen], quality
        )

    def columns(self, chosen: list[int]) -> "Pairs":
        quality = None if self.quality is None else self.quality[:, chosen]
        return replace(self, scores=self.scores[:, chosen], quality=quality)

    def with_scores(self, scores: Array) -> "Pairs":
        return replace(
            self, scores=scores, quality=self.quality if scores.shape == self.scores.shape else None
        )

    def classes(self) -> list[tuple[Array, Array]]:
        """Each matcher's genuine scores and its impostors'."""
        return [
            (column[present & self.genuine], column[present & ~self.genuine])
            for column, present in zip(self.scores.T, self.present.T, strict=True)
        ]


def rows_by_group(groups: Array) -> list[Array]:
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


def group_best(groups: Array, values: Array, size: int) -> Array:
    """Each group's highest value; minus infinity if it has none."""
    best = np.full(size, -np.inf)
    np.fmax.at(best, groups, values)
    return best


def ranks_within(groups: Array, values: Array) -> Array:
    """From 1 for a group's highest value. Ties all take the worst of their places, and NaN stays NaN."""
    order = np.argsort(-values)
    order = order[np.argsort(groups[order], kind="stable")]
    groups, ordered = groups[order], values[order]
    last = np.flatnonzero(np.append((groups[1:] != groups[:-1]) | (ordered[1:] != ordered[:-1]), True))
    sizes = np.bincount(groups)
    ranks = np.empty(len(values))
    ranks[order] = np.repeat(last, np.diff(last, prepend=-1)) + 1 - (np.cumsum(sizes) - sizes)[groups]
    return np.where(np.isnan(values), np.nan, ranks)
