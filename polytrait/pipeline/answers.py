"""The answer to one attempt, with its evidence."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

# A trait's `problem` when nothing went wrong: it was only left out of the attempt.
NO_SAMPLE, NOT_CHOSEN = "no sample", "not chosen"


@dataclass(frozen=True)
class Candidate:
    person: str
    score: float  # the vote, with ties broken by activation; or the log-likelihood ratio


@dataclass(frozen=True)
class TraitAnswer:
    """`person` is None for unknown. `score`, the highest output, is None if no sample could be used."""

    person: str | None = None
    score: float | None = None
    quality: float | None = None  # of the best sample, from 0 to 1; the paper's chains measure none
    problem: str | None = None
    closest: str | None = None  # whose output `score` is, named or not
    probability: float | None = None
    threshold: float | None = None
    contribution: float | None = None  # its part in the score of the leading, or the claimed, person


@dataclass(frozen=True)
class GroupAnswer:
    """A super-classifier's answer. All is None if none of its voters had a usable sample."""

    person: str | None = None
    score: float | None = None  # the leading person's vote or score
    probability: float | None = None


@dataclass(frozen=True)
class Answer:
    attempt: str
    person: str | None  # None for unknown, and `reason` then says why
    confidence: float | None  # the probability that the answer is right
    reason: str | None
    candidates: Sequence[Candidate]
    traits: Mapping[str, TraitAnswer]
    groups: Mapping[str, GroupAnswer]

    def to_json(self) -> str:
        """On one line."""
        return json.dumps(asdict(self), allow_nan=False)
