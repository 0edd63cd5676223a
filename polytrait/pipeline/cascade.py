"""Searching a large gallery: cheap comparisons with everyone make a shortlist, and costly ones confirm.

Everyone who is left at the end has been scored in full. The rest are no candidates, but they still count in
the promise, so a cascade has the threshold of a full search.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from polytrait.arrays import Array
from polytrait.matchers.base import Template
from polytrait.matchers.rows import Pairwise
from polytrait.pipeline.model import Model, Scored
from polytrait.traits import source_of
from polytrait.work import run_all

Templates = Mapping[str, Mapping[int, Template]]
"""One attempt's, by trait and then by their samples' places in it."""

# The default shortlist is a tenth of the gallery, within these. Up to twice the first, everyone is scored.
_SHORTEST, _LONGEST = 200, 1000
_FINALISTS = 50  # each costly trait halves the list, down to this many
_LEADERS = 3  # those whom one trait favours stay whatever the others say, so that a conflict shows
_TYPICAL = 50
_WITNESSES = 2  # one capture may fail, so everyone is screened by this many independent traits


@dataclass(frozen=True)
class Search:
    """An attempt's scores. They count people as `model` does, which holds the candidates alone."""

    model: Model
    scores: Mapping[str, Scored]
    numbers: Array  # the candidates' in the whole gallery

    def place(self, person: int | None) -> int | None:
        return None if person is None else int(np.searchsorted(self.numbers, person))


def search(
    model: Model,
    templates: Templates,
    *,
    shortlist: int | None = None,
    top: int | None = 1,
    always: Collection[int] = (),
    thorough: bool = False,
) -> Search:
    """Score everyone in a small gallery, and a shortlist in a large one.

    Args:
        shortlist: How many people reach the costly comparisons.
        top: How many must be left at the end; None for everyone.
        always: People who are scored in full whatever else happens.
        thorough: Screen everyone by every trait.
    """
    people = len(model.people)
    length = shortlist or (people if people <= 2 * _SHORTEST else min(max(people // 10, _SHORTEST), _LONGEST))
    if top is None or max(length, top) >= people or not templates or not model.recipe.fusion.is_calibrated:
        scores = run_all(
            lambda trait: model.score(trait, templates[trait]),
            list(templates),
            None,
            on="threads",
        )
        return Search(model, dict(zip(templates, scores, strict=True)), np.arange(people))
    cascade = _Cascade(model, templates, always, min(_LEADERS, length))
    cascade.screen(np.inf if thorough else _WITNESSES)
    cascade.narrow(length := max(length, top))
    for trait in cascade.costly:
        cascade.confirm(trait)
        cascade.narrow(length := max(length // 2, min(length, _FINALISTS), top))
    return cascade.result()


class _Cascade:
    def __init__(self, model: Model, templates: Templates, always: Collection[int], leaders: int) -> None:
        self._model, self._templates, self._leaders = model, templates, leaders
        scorers = {trait: model.recipe.scorer(trait) for trait in templates}
        costly: dict[str, Pairwise[Any]] = {t: s for t, s in scorers.items() if isinstance(s, Pairwise)}
        self.costly = dict(sorted(costly.items(), key=lambda item: item[1].cost))
        self._left, self._kept = np.ones(len(model.people), bool), np.zeros(len(model.people), bool)
        self._kept[list(always)] = True
        self._evidence = {trait: np.zeros(len(model.people)) for trait in templates}
        self._scores: dict[str, Scored] = {}

    def _hear(self, trait: str, people: Array, ratios: Array) -> None:
        self._evidence[trait][people] = ratios
        self._kept[people[_highest(ratios, self._leaders)]] = True

    def _record(self, scored: Scored) -> None:
        self._scores[scored.trait] = scored
        ratios = self._model.classifiers[scored.trait].ratios(scored)
        self._hear(scored.trait, scored.columns, np.max(ratios, axis=0))

    def screen(self, witnesses: float) -> None:
        model, cheap = self._model, [trait for trait in self._templates if trait not in self.costly]
        heard = {source_of(trait): np.zeros(len(model.people), bool) for trait in self._templates}
        for scored in run_all(lambda t: model.score(t, self._templates[t]), cheap, None, on="threads"):
            self._record(scored)
            heard[source_of(scored.trait)][scored.columns] = True
        for trait, scorer in self.costly.items():
            classifier = model.classifiers[trait]
            self._kept[classifier.people[0]] = True  # so that the trait has someone to speak of
            if (chosen := np.sum(list(heard.values()), axis=0)[classifier.people] < witnesses).any():
                singles = [[template] for template in self._templates[trait].values()]
                rough = scorer.unadjusted(classifier.state, singles, chosen, roughly=True)
                # A place among so many says how rarely a stranger would do as well.
                surprise = np.log(chosen.sum() / (1 + np.argsort(np.argsort(-rough)).min(axis=0)))
                self._hear(trait, classifier.people[chosen], classifier.calibration.ratios(surprise, None))
                heard[source_of(trait)][classifier.people[chosen]] = True

    def narrow(self, length: int) -> None:
        left = np.flatnonzero(self._left)
        total = np.sum([evidence[left] for evidence in self._evidence.values()], axis=0)
        self._left = self._kept.copy()
        self._left[left[_highest(total, length)]] = True

    def confirm(self, trait: str) -> None:
        classifier, scorer = self._model.classifiers[trait], self.costly[trait]
        wanted, typical = self._left[classifier.people], np.zeros(len(classifier.people), bool)
        typical[:: max(1, len(typical) // _TYPICAL)] = True
        chosen, own = wanted | typical, self._templates[trait]
        rows = scorer.unadjusted(classifier.state, [[template] for template in own.values()], chosen)
        rows = scorer.adjusted(rows, rows[:, typical[chosen]])
        scored = Scored(
            trait,
            classifier.people[wanted],
            rows[:, wanted[chosen]],
            list(own),
            [template.quality for template in own.values()],
            rows[:, typical[chosen]],
            rows,
        )
        self._record(scored)

    def result(self) -> Search:
        numbers, places = np.flatnonzero(self._left), np.cumsum(self._left) - 1
        scores, holders = {}, {}
        for trait in self._templates:
            scored = self._scores[trait]
            kept = self._left[scored.columns]
            scores[trait] = replace(
                scored,
                columns=places[scored.columns[kept]],
                rows=scored.rows[:, kept],
                typical=scored.fair_sample,
                compared=scored.crowd,
            )
            holders[trait] = np.zeros(len(places), bool)
            holders[trait][self._model.classifiers[trait].people] = True
        names = [self._model.people[number] for number in numbers.tolist()]
        return Search(replace(self._model, people=names, whole=holders), scores, numbers)


def _highest(values: Array, count: int) -> Array:
    return np.argpartition(values, -count)[-count:] if count < len(values) else np.arange(len(values))
