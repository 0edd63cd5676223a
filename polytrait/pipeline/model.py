"""A fitted recipe, and how it is kept in a gallery."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from polytrait.arrays import Array, State
from polytrait.gallery.store import Reader, Writer
from polytrait.matchers.base import Template
from polytrait.pipeline.recipe import Recipe
from polytrait.scores.decisions import Share
from polytrait.scores.tails import Tail
from polytrait.superclassifiers.opinions import Opinion, opinion_of
from polytrait.superclassifiers.summing import opinion_of_surprise


@dataclass(frozen=True)
class Classifier:
    """One trait's fitted scorer."""

    state: State
    people: Array  # the number of the person behind each of the scorer's columns
    threshold: float
    seconds: float  # spent on preprocessing and fitting, the held-out rounds included
    tail: Tail | None = None  # what normalises its scores, if they are summed

    def opinion(self, scores: Array, columns: Array, people: int) -> Opinion:
        """From the scores of the people numbered `columns`. The others get 0."""
        activations = np.zeros(people)
        activations[columns] = scores if self.tail is None else self.tail.surprise(scores)
        return (
            opinion_of(activations, self.threshold) if self.tail is None else opinion_of_surprise(activations)
        )

    @property
    def can_decide(self) -> bool:
        return bool(np.isfinite(self.threshold))


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    people: Sequence[str]
    classifiers: Mapping[str, Classifier]
    held_out: Mapping[str, Share]  # each voter's right decisions on enrolment data held out in turn

    @property
    def accuracies(self) -> dict[str, float]:
        return accuracies(self.held_out)

    def opinion(self, trait: str, templates: Sequence[Template]) -> Opinion:
        """Of one attempt's samples of one trait."""
        classifier = self.classifiers[trait]
        [scores] = self.recipe.scorer(trait).score(classifier.state, [templates])
        return classifier.opinion(scores, classifier.people, len(self.people))

    def consult(self, traits: Mapping[str, Opinion]) -> dict[str, Opinion]:
        return self.recipe.fusion.consult(traits, self.accuracies)


def accuracies(held_out: Mapping[str, Share]) -> dict[str, float]:
    return {voter: (share.percent or 0) / 100 for voter, share in held_out.items()}


def _versions(recipe: Recipe) -> dict[str, int | None]:
    return {trait: recipe.extractor(trait).version for trait in recipe.traits}


def save_model(model: Model, gallery: Writer) -> None:
    gallery.add_fact("recipe", model.recipe.to_data())
    gallery.add_fact("extractor versions", _versions(model.recipe))
    held_out = {voter: [share.count, share.total] for voter, share in model.held_out.items()}
    gallery.add_fact(
        "model", {"people": model.people, "traits": list(model.classifiers), "held out": held_out}
    )
    for trait, c in model.classifiers.items():
        settings = {"_people": c.people, "_threshold": c.threshold, "_seconds": c.seconds}
        gallery.add_fitted(trait, c.state | settings | ({"_tail": astuple(c.tail)} if c.tail else {}))


def load_model(gallery: Reader, recipe: Recipe) -> Model | None:
    """None if it was fitted on the templates of other extractors than today's."""
    facts, stored = gallery.fact("model"), gallery.fact("extractor versions")
    if any(version not in {None, stored[trait]} for trait, version in _versions(recipe).items()):
        return None
    classifiers = {}
    for trait in facts["traits"]:
        state = gallery.fitted(trait)
        people, threshold, seconds = (state.pop(name) for name in ("_people", "_threshold", "_seconds"))
        tail = Tail(*state.pop("_tail").tolist()) if "_tail" in state else None
        classifiers[trait] = Classifier(state, people, float(threshold), float(seconds), tail)
    return Model(
        recipe, facts["people"], classifiers, {v: Share(*counts) for v, counts in facts["held out"].items()}
    )
