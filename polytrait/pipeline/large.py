"""Fitting and shrinking a model whose templates are too many to hold at once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from polytrait.arrays import Array, State
from polytrait.files import natural_order
from polytrait.gallery.tables import Reader, StoredSample
from polytrait.matchers.base import Template
from polytrait.matchers.rows import TEACHERS, Rowwise
from polytrait.pipeline.extraction import Extracted
from polytrait.pipeline.fitting import fit_model
from polytrait.pipeline.keeping import kept_templates
from polytrait.pipeline.model import Model
from polytrait.pipeline.recipe import Recipe
from polytrait.traits import fed_by, feeding
from polytrait.work import run_all

# A scorer may keep another kind of state for so few people, and is fitted afresh.
FEW_PEOPLE = 10
_PEOPLE_AT_ONCE = 250


def scales(recipe: Recipe) -> bool:
    """Whether its cost grows only in proportion to the people."""
    return recipe.fusion.is_calibrated and all(isinstance(recipe.scorer(t), Rowwise) for t in recipe.traits)


def _rowwise(recipe: Recipe, trait: str) -> Rowwise[Any]:
    scorer = recipe.scorer(trait)
    assert isinstance(scorer, Rowwise)
    return scorer


def fit_stored(gallery: Reader, recipe: Recipe, samples: Sequence[StoredSample], seed: int) -> Model:
    """From the samples' stored templates. Each trait's first people are fitted on, and the rest are added."""
    own: dict[str, list[StoredSample]] = defaultdict(list)
    for sample in samples:
        own[sample.person].append(sample)
    if len(own) <= TEACHERS or not scales(recipe):
        return fit_model(recipe, kept_templates(gallery, recipe, samples), seed)
    people, teachers = sorted(sorted(own), key=natural_order), defaultdict[str, set[str]](set)
    first = []
    for person in people:
        wanted = {t for s in own[person] for t in fed_by(s.trait) if len(teachers[t]) < TEACHERS}
        for result in kept_templates(gallery, recipe, own[person]) if wanted else ():
            first.append(
                replace(result, templates={t: v for t, v in result.templates.items() if t in wanted})
            )
            for trait in first[-1].templates:
                teachers[trait].add(person)
    chunks = [people[start : start + _PEOPLE_AT_ONCE] for start in range(0, len(people), _PEOPLE_AT_ONCE)]
    rest = run_all(
        lambda chunk: kept_templates(gallery, recipe, (s for person in chunk for s in own[person])),
        chunks,
        "Adding people",
        on="caller",
    )
    return extended(fit_model(recipe, first, seed), rest)


def extended(model: Model, chunks: Iterable[Sequence[Extracted]]) -> Model:
    """With more people, each within one chunk. A trait that the model has of a person is passed over."""
    number = {person: n for n, person in enumerate(model.people)}
    known = {trait: {model.people[n] for n in c.people} for trait, c in model.classifiers.items()}
    parts: dict[str, list[State]] = defaultdict(list)
    columns = {trait: [classifier.people] for trait, classifier in model.classifiers.items()}
    for chunk in chunks:
        for trait, classifier in model.classifiers.items():
            new = [result for result in chunk if result.sample.person not in known[trait]]
            templates, names, owners = _grouped(new, trait)
            if templates:
                parts[trait].append(_rowwise(model.recipe, trait).rows(classifier.state, templates, owners))
                columns[trait].append(np.array([number.setdefault(name, len(number)) for name in names]))
    classifiers = {
        trait: replace(
            c,
            state=_rowwise(model.recipe, trait).joined(c.state, parts[trait]),
            people=np.concatenate(columns[trait]),
        )
        for trait, c in model.classifiers.items()
    }
    return replace(model, people=list(number), classifiers=classifiers)


def _grouped(results: Sequence[Extracted], trait: str) -> tuple[list[Template], list[str], Array]:
    """The trait's templates, their people in order of appearance, and each template's among those."""
    own, number = [result for result in results if trait in result.templates], dict[str, int]()
    owners = np.array([number.setdefault(result.sample.person, len(number)) for result in own], int)
    return [result.templates[trait] for result in own], list(number), owners


def shrunk(model: Model, person: str, gallery: Reader, seed: int) -> Model:
    """Without the person's rows, and with anything that they taught learned again. `model` is used up."""
    number, classifiers = model.people.index(person), {}
    for trait, classifier in model.classifiers.items():
        state, people, scorer = classifier.state, classifier.people, _rowwise(model.recipe, trait)
        for column in np.flatnonzero(people == number):
            people[column], people = people[-1], people[:-1]
            is_few, is_teacher = len(people) <= FEW_PEOPLE, scorer.learns and column < TEACHERS
            state = state if is_few else scorer.without(state, int(column))
            if len(people) and (is_few or is_teacher):
                teachers = {model.people[n]: place for place, n in enumerate(people[:TEACHERS])}
                state = _taught(model.recipe, trait, None if is_few else state, teachers, gallery, seed)
        if len(people):
            classifiers[trait] = replace(classifier, state=state, people=people - (people > number))
    held_out = {
        v: share for v, share in model.held_out.items() if v in classifiers or v not in model.classifiers
    }
    return Model(model.recipe, [name for name in model.people if name != person], classifiers, held_out)


def _taught(
    recipe: Recipe, trait: str, state: State | None, teachers: Mapping[str, int], gallery: Reader, seed: int
) -> State:
    samples = sorted(gallery.samples(name=teachers, trait=feeding(trait)), key=lambda s: teachers[s.person])
    templates, _, owners = _grouped(kept_templates(gallery, recipe, samples), trait)
    scorer = _rowwise(recipe, trait)
    return (
        scorer.fit(templates, owners, seed)
        if state is None
        else scorer.relearned(state, templates, owners, seed)
    )
