"""Holding a model's answers against the truth."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from polytrait.pipeline.extraction import Evidence
from polytrait.pipeline.model import Model
from polytrait.reports.results import Outcome
from polytrait.scores.decisions import UNKNOWN, Decisions, ranks_first
from polytrait.traits import fed_by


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


def judge(model: Model, probes: Sequence[Evidence], roster: Roster) -> dict[str, Outcome]:
    """Each voter is judged on the attempts that offer it a sample. With no usable one it answers unknown."""
    number = {person: n for n, person in enumerate(roster.people)}
    voters = {node.name: [t for t in node.traits if t in model.classifiers] for node in model.recipe.fusion}
    rows = defaultdict(list)
    unusable: Counter[str] = Counter()
    seconds: dict[str, float] = defaultdict(float)
    for evidence in probes:
        person = evidence.attempt.samples[0].person
        opinions, spent = {}, {}
        for trait in model.classifiers:
            started = time.perf_counter()
            if templates := evidence.templates(trait):
                opinions[trait] = model.opinion(trait, templates)
            spent[trait] = (
                time.perf_counter() - started + sum(s.seconds.get(trait, 0) for s in evidence.samples)
            )
        opinions = model.consult(opinions)
        for name, traits in voters.items():
            if not any(map(evidence.offers, traits)):
                continue
            truth = number[person] if any((person, trait) in roster.enrolled for trait in traits) else UNKNOWN
            if opinion := opinions.get(name):
                rows[name].append(
                    (truth, opinion.person, truth < len(model.people) and ranks_first(opinion.scores, truth))
                )
            else:
                rows[name].append((truth, UNKNOWN, False))
                unusable[name] += 1
            seconds[name] += sum(spent[trait] for trait in traits)
    return {
        name: Outcome(Decisions(*np.array(rows[name]).T), unusable[name], seconds[name] / len(rows[name]))
        for name in voters
        if name in rows
    }
