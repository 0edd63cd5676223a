"""What a voter thinks of one attempt, and the known/unknown threshold behind it."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from polytrait.arrays import Array
from polytrait.scores import DEFAULT_FPIR
from polytrait.scores.decisions import UNKNOWN

# Votes count to four decimals, as the paper's weights do. The activation fills the decimals after those.
VOTE_DECIMALS = 4


@dataclass(frozen=True)
class Question:
    fpir: float = DEFAULT_FPIR  # the share of strangers who may be given a name
    claimed: int | None = None
    required: tuple[str, ...] = ()


ANYONE = Question()


@dataclass(frozen=True)
class Support:
    """What one sample says, as one trait, of every person."""

    trait: str
    sample: int
    ratios: Array  # log-likelihood ratios
    holders: Array  # who has enrolled the trait
    among_strangers: Array  # the ratio's distribution
    whole: Array | None = None  # if the people here are a shortlist, who in the whole gallery has the trait


@dataclass(frozen=True)
class Doubt:
    """Why an answer is unknown."""

    kind: Literal["weak", "close", "conflict", "required", "other"]
    people: tuple[int, ...] = ()
    traits: tuple[str, ...] = ()


@dataclass(frozen=True)
class Opinion:
    """A trait's or a super-classifier's answer. The arrays have an entry for each person."""

    person: int
    probability: float
    votes: Array | None  # None where evidence is weighed instead
    activations: Array
    supports: tuple[Support, ...] = ()
    rate: float = 1  # the share of strangers who would score as high as the leader
    threshold: float = math.inf
    doubt: Doubt | None = None
    holders: Array | bool = True  # who was compared at all
    quality: float | None = None  # of a trait's samples

    @property
    def confidence(self) -> float | None:
        """The probability supposes one person, and says nothing of a refusal on other grounds."""
        return (
            None if self.doubt and self.doubt.kind in {"conflict", "required", "other"} else self.probability
        )

    @property
    def scores(self) -> Array:
        """The vote, with ties broken by activation; or the log-likelihood ratio."""
        if self.votes is None:
            return self.activations
        return np.asarray(self.votes.round(VOTE_DECIMALS) + self.activations * 10.0**-VOTE_DECIMALS)


def opinion_of(activations: Array, threshold: float) -> Opinion:
    """Name the person with the highest output, if it is above the threshold."""
    best = int(activations.argmax())
    is_known = activations[best] > threshold
    votes = np.zeros(len(activations))
    votes[best] = is_known
    probability = max(activations[best], 0) / max(activations.clip(0).sum(), 1e-300)
    return Opinion(best if is_known else UNKNOWN, float(probability), votes, activations, threshold=threshold)


def halfway_threshold(known: Array, unknown: Array) -> float:
    """Between the lowest output for known people and the highest for unknown ones.

    Without both there is nothing to tell them apart by, and the threshold is one that nobody passes.
    """
    return float(known.min() + unknown.max()) / 2 if len(known) and len(unknown) else math.inf
