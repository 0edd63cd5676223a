"""Counting right and wrong decisions. People are numbered from 0, and `UNKNOWN` is nobody enrolled."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from polytrait.arrays import Array

UNKNOWN = -1  # as an index: the last row and column of a confusion matrix

_Z_95 = 1.959964


@dataclass(frozen=True)
class Share:
    count: int
    total: int

    @classmethod
    def of(cls, flags: Array) -> "Share":
        return cls(int(np.sum(flags)), len(flags))

    @property
    def percent(self) -> float | None:
        return 100 * self.count / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, in percent."""
        if not self.total:
            return 0.0, 100.0
        middle = self.count + _Z_95**2 / 2
        half = _Z_95 * math.sqrt(self.count * (self.total - self.count) / self.total + _Z_95**2 / 4)
        scale = 100 / (self.total + _Z_95**2)
        return max(0.0, scale * (middle - half)), min(100.0, scale * (middle + half))

    def __str__(self) -> str:
        return f"{self.count}/{self.total}"


@dataclass(frozen=True)
class Decisions:
    """One classifier's answers to a set of attempts."""

    truth: Array
    answers: Array
    first: Array  # whether the true person outscored all others

    @property
    def right(self) -> Share:
        """A stranger called unknown is right too."""
        return Share.of(self.answers == self.truth)

    @property
    def rank_1(self) -> Share:
        """Of enrolled people's attempts, whatever the decision."""
        return Share.of(self.first[self.truth != UNKNOWN])

    @property
    def strangers_accepted(self) -> Share:
        return Share.of(self.answers[self.truth == UNKNOWN] != UNKNOWN)

    @property
    def refused(self) -> Share:
        return Share.of(self.answers[self.truth != UNKNOWN] == UNKNOWN)

    @property
    def misnamed(self) -> Share:
        return Share.of(((self.answers != self.truth) & (self.answers != UNKNOWN))[self.truth != UNKNOWN])

    def confusion(self, people: int) -> Array:
        """Attempts by true person (rows) and answer (columns), with unknown last."""
        matrix = np.zeros((people + 1, people + 1), np.int32)
        np.add.at(matrix, (self.truth, self.answers), 1)
        return matrix

    def cells(self, people: int) -> list[tuple[int, int, int]]:
        """Row, column and count of the confusion matrix's cells that are not 0."""
        places = np.column_stack([self.truth, self.answers]) % (people + 1)
        return [
            (row, column, count)
            for (row, column), count in sorted(Counter(map(tuple, places.tolist())).items())
        ]

    def per_person(self, people: int) -> Array:
        """Rows of attempts, precision, recall and F-score, with unknown last. NaN if nothing counts."""
        probed, answered, right = (
            np.bincount(numbers % (people + 1), minlength=people + 1)
            for numbers in (self.truth, self.answers, self.truth[self.truth == self.answers])
        )
        with np.errstate(invalid="ignore"):
            return np.stack(
                [probed, right / answered, right / probed, 2 * right / (answered + probed)], axis=1
            )
