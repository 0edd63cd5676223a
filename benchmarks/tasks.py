"""The single-trait tasks, and a gallery's answers to them as numbers."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import polytrait
from polytrait.datasets.sources import read_source
from polytrait.scores.rates import Rates, rank_1_error


@dataclass(frozen=True)
class Task:
    manifest: str
    trait: str
    target: str = ""  # rank-1 error / EER, in percent

    def __str__(self) -> str:
        return f"{self.manifest}, {self.trait}" if self.manifest.startswith("eye") else self.manifest

    def gallery(self, data: Path, output: Path) -> polytrait.Gallery:
        path = output / f"{self.manifest}.gallery"
        if not path.exists():
            polytrait.train(data / f"{self.manifest}.csv", path)
        return polytrait.Gallery(path)

    def attempts(self, data: Path) -> list:
        return read_source(data / f"{self.manifest}.csv").attempts()


TASKS = (
    Task("face-lfw", "face", "0.32 / 0.47"),
    Task("face-essex", "face"),
    Task("iris-casia", "iris", "1.0 / 1.0"),
    Task("eye-utiris", "iris", "3.0 / 2.5"),
    Task("eye-utiris", "eye", "11 / 6.5"),
    Task("eye-utiris-colour", "iris"),
    Task("finger-casia", "right-finger", "7.0 / 5.0"),
    Task("finger-fvc2004", "right-finger", "2.4 / 3.1"),
    Task("handwriting-cedar", "handwriting", "1.5 / 1.2"),
    Task("handwriting-iam", "handwriting", "8.0 / 4.0"),
    Task("palm-casia", "palm", "1.0 / 0.5"),
    Task("gait-casia-a", "gait", "3.1 / 2.1"),
    Task("vein-dorsal", "vein", "1.5 / 1.2"),
    Task("vein-palm", "vein", "3.0 / 2.0"),
)


class Marks:
    """Answers that hold every candidate, against the truth. Rates are in percent."""

    def __init__(self, answers: Iterable[polytrait.Answer], truth: list[str], people: list[str]) -> None:
        answers = list(answers)
        given = [{c.person: c.score for c in answer.candidates} for answer in answers]
        scores = np.array([[row.get(person, -np.inf) for person in people] for row in given])
        mates = np.array(truth)[:, None] == np.array(people)
        known, named = mates.any(axis=1), np.array([answer.person is not None for answer in answers])
        right = np.array([answer.person == person for answer, person in zip(answers, truth, strict=True)])
        self.rank_1_error = 100 * rank_1_error(scores, mates)
        self.eer = 100 * Rates(scores[mates], scores[~mates]).eer
        self.known, self.identified = int(known.sum()), int(right.sum())
        self.strangers, self.strangers_named = int((~known).sum()), int((named & ~known).sum())
        self.misnamed = int((named & known & ~right).sum())
