"""A fitted recipe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from polytrait.arrays import Array, State
from polytrait.matchers.base import Template
from polytrait.pipeline.recipe import Recipe
from polytrait.scores.decisions import UNKNOWN, Share
from polytrait.superclassifiers.calibration import Calibration
from polytrait.superclassifiers.opinions import ANYONE, Doubt, Opinion, Question, Support, opinion_of
from polytrait.superclassifiers.weighing import weigh

if TYPE_CHECKING:
    from polytrait.fusion.nodes import FittedNode


@dataclass(frozen=True)
class Scored:
    """One trait of one attempt, against the people numbered `columns`."""

    trait: str
    columns: Array
    rows: Array  # one for each sample, or one for all where they are pooled or averaged
    samples: Sequence[int]  # each row's place in the attempt
    qualities: Sequence[float | None]
    typical: Array | None = None  # if `columns` is a shortlist, the rows against a fair sample of people
    compared: Array | None = None  # and against all who were scored in full

    @property
    def fair_sample(self) -> Array:
        return self.rows if self.typical is None else self.typical

    @property
    def crowd(self) -> Array:
        return self.rows if self.compared is None else self.compared


@dataclass(frozen=True)
class Classifier:
    """One trait's fitted scorer. A vote needs its threshold, and calibrated fusion its calibration."""

    state: State
    people: Array  # the number of the person behind each of the scorer's columns
    decider: float | Calibration
    seconds: float  # spent on preprocessing and fitting, the held-out rounds included

    @property
    def can_decide(self) -> bool:
        return isinstance(self.decider, Calibration) or bool(np.isfinite(self.decider))

    @property
    def calibration(self) -> Calibration:
        assert isinstance(self.decider, Calibration)
        return self.decider

    def ratios(self, scored: Scored) -> list[Array]:
        """Each row's log-likelihood ratios."""
        calibration = self.calibration
        return [
            calibration.ratios(calibration.tail.surprise_among(row, crowd, len(self.people)), quality)
            for row, crowd, quality in zip(scored.rows, scored.crowd, scored.qualities, strict=True)
        ]

    def opinion(
        self, scored: Scored, people: int, question: Question = ANYONE, whole: Array | None = None
    ) -> Opinion:
        def spread(values: Array) -> Array:
            everyone = np.zeros(people, values.dtype)
            everyone[scored.columns] = values
            return everyone

        holders = spread(np.ones(len(scored.columns), bool))
        if not isinstance(decider := self.decider, Calibration):
            voted = opinion_of(spread(scored.rows[0]), decider)
            return replace(voted, holders=holders, quality=scored.qualities[0])
        supports = [
            Support(scored.trait, sample, spread(ratios), holders, decider.among_strangers(quality), whole)
            for ratios, sample, quality in zip(
                self.ratios(scored), scored.samples, scored.qualities, strict=True
            )
        ]
        quality = max((quality for quality in scored.qualities if quality is not None), default=None)
        return replace(weigh(supports, question), holders=holders, quality=quality)


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    people: Sequence[str]
    classifiers: Mapping[str, Classifier]
    held_out: Mapping[str, Share]  # each voter's right decisions on enrolment data held out in turn
    learned: Mapping[str, "FittedNode"] = field(default_factory=dict)
    whole: Mapping[str, Array] = field(
        default_factory=dict
    )  # if `people` is a shortlist: each trait's holders

    @property
    def accuracies(self) -> dict[str, float]:
        return accuracies(self.held_out)

    def score(self, trait: str, templates: Mapping[int, Template]) -> Scored:
        """From one attempt's templates of one trait, by their samples' places in it."""
        classifier, scorer = self.classifiers[trait], self.recipe.scorer(trait)
        together = scorer.pools or not self.recipe.fusion.is_calibrated
        groups = [list(templates)] if together else [[place] for place in templates]
        attempts = [[templates[place] for place in group] for group in groups]
        rows = scorer.score(classifier.state, attempts)
        return Scored(
            trait, classifier.people, rows, [group[0] for group in groups], list(map(mean_quality, attempts))
        )

    def opinion(self, scored: Scored, question: Question = ANYONE) -> Opinion:
        return self.classifiers[scored.trait].opinion(
            scored, len(self.people), question, self.whole.get(scored.trait)
        )

    def consult(self, traits: Mapping[str, Opinion], question: Question = ANYONE) -> dict[str, Opinion]:
        """The traits' opinions and every super-classifier's, of which the last answers the question."""
        opinions = self.recipe.fusion.consult(traits, self.accuracies, question, self.learned)
        top = self.recipe.fusion.name
        final = opinions.get(top)
        if final is None or final.person == UNKNOWN:
            return opinions
        doubt = None
        if question.claimed not in {None, final.person}:
            doubt = Doubt("other", (final.person,))
        elif lacking := tuple(
            t for t in question.required if not _bears_out(traits.get(t), final.person, question)
        ):
            doubt = Doubt("required", (final.person,), lacking)
        return opinions | ({top: replace(final, person=UNKNOWN, doubt=doubt)} if doubt else {})


def _bears_out(trait: Opinion | None, person: int, question: Question) -> bool:
    """Whether the trait alone would verify the person."""
    if trait is not None and trait.supports:
        trait = weigh(trait.supports, replace(question, claimed=person))
    return trait is not None and trait.person == person


def mean_quality(templates: Sequence[Template]) -> float | None:
    known = [template.quality for template in templates if template.quality is not None]
    return float(np.mean(known)) if known else None


def accuracies(held_out: Mapping[str, Share]) -> dict[str, float]:
    return {voter: (share.percent or 0) / 100 for voter, share in held_out.items()}
