"""What was measured. Mappings are keyed by the name of a trait or a super-classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from polytrait.arrays import Array
from polytrait.scores.curves import Trials
from polytrait.scores.decisions import Decisions, Share


@dataclass(frozen=True)
class Setting:
    """What training settled for one voter."""

    method: str
    is_group: bool
    people: int
    threshold: float | None
    held_out: Share  # right decisions on enrolment data held out in turn
    weight: float | None  # in the vote above it
    training_seconds: float
    basis: str | None = None  # what the promise about strangers rests on


@dataclass(frozen=True)
class ScoreRow:
    """One attempt's scores by one voter. They are NaN if it had no usable sample."""

    attempt: str
    person: str
    references: Sequence[str]
    scores: Array
    quality: float | None


@dataclass(frozen=True)
class Outcome:
    """How one voter did on the probes."""

    decisions: Decisions
    trials: Trials
    unusable: int  # attempts in which it had no usable sample
    seconds: float  # for one attempt
    scores: Sequence[ScoreRow] = ()


@dataclass(frozen=True)
class Sweep:
    """MOCA's search for a threshold."""

    rows: Array  # threshold, clusters, S_b, S_w
    plateau: Array  # T1, T2

    @property
    def ratios(self) -> Array:
        ratios: Array = self.rows[:, 2] / self.rows[:, 3].clip(1e-12)
        return ratios


@dataclass(frozen=True)
class Results:
    source: str
    recipe: str
    people: Sequence[str]
    settings: Mapping[str, Setting]
    outcomes: Mapping[str, Outcome]  # the last is the final answer's
    sweeps: Mapping[str, Sweep]
    notes: Sequence[str]
    problems: Sequence[str]
    fpir: float | None = None  # the promise, if the recipe makes one
    without: Mapping[str, Outcome] = field(default_factory=dict)  # the final answer's, less each trait
    majority: Mapping[str, Outcome] = field(default_factory=dict)
    alternatives: Mapping[str, Mapping[str, Outcome]] = field(default_factory=dict)  # first by scorer
    beside: "Results | None" = None  # another recipe's, on the same samples

    @property
    def final(self) -> Decisions:
        return list(self.outcomes.values())[-1].decisions
