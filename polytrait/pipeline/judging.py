"""Holding a model's answers against the truth."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from polytrait.arrays import Array
from polytrait.fusion.base import thinned
from polytrait.pipeline.extraction import Evidence
from polytrait.pipeline.model import Model
from polytrait.reports.results import Outcome, ScoreRow
from polytrait.scores.curves import Trials
from polytrait.scores.decisions import UNKNOWN, Decisions
from polytrait.superclassifiers.opinions import ANYONE, Opinion, Question
from polytrait.traits import fed_by
from polytrait.work import run_all

_IMPOSTORS_AN_ATTEMPT = 200
_UNPROBED_EXPORTED = 1000


@dataclass(frozen=True)
class Roster:
    """Who ought to be known. Someone whose enrolment failed is an error to refuse, not a stranger."""

    people: Sequence[str]  # the model's, then those who failed
    enrolled: frozenset[tuple[str, str]]  # person, trait

    @classmethod
    def of(cls, model: Model, samples: Iterable[tuple[str, str]]) -> "Roster":
        """From each enrolment sample's person and trait."""
        enrolled = frozenset((person, fed) for person, trait in samples for fed in fed_by(trait))
        return cls([*model.people, *sorted({person for person, _ in enrolled} - set(model.people))], enrolled)


@dataclass
class _Tally:
    rows: list[tuple[float, ...]] = field(default_factory=list)
    impostors: list[Array] = field(default_factory=lambda: [np.empty(0)])
    table: list[ScoreRow] = field(default_factory=list)
    unusable: int = 0
    seconds: float = 0

    def add(self, truth: int, opinion: Opinion | None) -> None:
        failed = np.nan if truth == UNKNOWN else np.inf
        if opinion is None:
            self.unusable += 1
            self.rows.append((truth, UNKNOWN, failed, -np.inf, -np.inf, 1, np.nan))
            return
        scores, confidence = opinion.scores, np.nan if opinion.confidence is None else opinion.confidence
        is_held = 0 <= truth < len(scores)
        # A tie loses.
        rank, genuine = (np.sum(scores >= scores[truth]), scores[truth]) if is_held else (failed, -np.inf)
        self.rows.append((truth, opinion.person, rank, genuine, scores.max(), opinion.rate, confidence))
        others = np.delete(scores, [truth] if is_held else [])
        self.impostors.append(
            others[len(self.rows) % (step := len(others) // _IMPOSTORS_AN_ATTEMPT + 1) :: step]
        )

    def outcome(self) -> Outcome:
        truth, answers, ranks, genuine, leads, rates, confidences = np.array(self.rows).T
        return Outcome(
            Decisions(truth.astype(int), answers.astype(int), ranks == 1),
            Trials(ranks, genuine, leads, rates, confidences, np.concatenate(self.impostors)),
            self.unusable,
            self.seconds / len(self.rows),
            self.table,
        )


def judge(
    model: Model, probes: Sequence[Evidence], roster: Roster, question: Question = ANYONE
) -> tuple[dict[str, Outcome], dict[str, Outcome]]:
    """Every voter's outcome, and the final one without each trait in turn.

    Each voter is judged on the attempts that offer it a sample. With no usable one it answers unknown.
    """
    number, top = {person: n for n, person in enumerate(roster.people)}, model.recipe.fusion.name
    voters = {node.name: [t for t in node.traits if t in model.classifiers] for node in model.recipe.fusion}
    exported = _exported(model, probes, voters)
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    without: dict[str, _Tally] = defaultdict(_Tally)
    hearings = run_all(
        partial(_hear, model, question),
        map(Evidence.light, probes),
        "Scoring",
        on="threads",
        total=len(probes),
        far=True,
    )
    for evidence, (heard, spent) in zip(probes, hearings, strict=True):
        person = evidence.attempt.samples[0].person
        opinions = model.consult(heard, question)
        for name, traits in voters.items():
            if not any(map(evidence.offers, traits)):
                continue
            truth = number[person] if any((person, trait) in roster.enrolled for trait in traits) else UNKNOWN
            tallies[name].add(truth, opinions.get(name))
            tallies[name].table.append(_row(evidence, opinions.get(name), *exported[name]))
            tallies[name].seconds += sum(spent[trait] for trait in traits)
            for trait in traits if name == top else ():
                rest = {other: opinion for other, opinion in heard.items() if other != trait}
                without[trait].add(truth, model.consult(rest, question).get(top))
    probed = [trait for trait in without if trait in tallies]
    return (
        {name: tallies[name].outcome() for name in voters if name in tallies},
        {trait: without[trait].outcome() for trait in probed if len(probed) > 1},
    )


def _exported(
    model: Model, probes: Sequence[Evidence], voters: Mapping[str, Sequence[str]]
) -> dict[str, tuple[Array, list[str]]]:
    """For each voter, the numbers and the names of the people whose scores are kept."""
    probed = {evidence.attempt.samples[0].person for evidence in probes}
    kept = np.array([person in probed for person in model.people], bool)
    kept[thinned(np.flatnonzero(~kept), _UNPROBED_EXPORTED, 0)] = True
    exported = {}
    for name, traits in voters.items():
        holders = np.unique([p for trait in traits for p in model.classifiers[trait].people]).astype(int)
        exported[name] = holders[kept[holders]], [model.people[n] for n in holders[kept[holders]]]
    return exported


def _row(evidence: Evidence, opinion: Opinion | None, columns: Array, people: Sequence[str]) -> ScoreRow:
    scores = np.full(len(columns), np.nan) if opinion is None else opinion.scores[columns]
    attempt = evidence.attempt
    return ScoreRow(
        attempt.name, attempt.samples[0].person, people, scores, opinion.quality if opinion else None
    )


def _hear(
    model: Model, question: Question, evidence: Evidence
) -> tuple[dict[str, Opinion], Mapping[str, float]]:
    opinions, spent = {}, {}
    for trait in model.classifiers:
        started = time.perf_counter()
        if templates := evidence.templates(trait):
            opinions[trait] = model.opinion(model.score(trait, templates), question)
        spent[trait] = time.perf_counter() - started + sum(s.seconds.get(trait, 0) for s in evidence.samples)
    return opinions, spent
