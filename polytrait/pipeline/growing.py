"""Adding one person's samples to a calibrated model, without fitting everything again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from polytrait.matchers.base import Template
from polytrait.matchers.rows import Rowwise
from polytrait.pipeline.cascade import Search
from polytrait.pipeline.extraction import Extracted
from polytrait.pipeline.fitting import workers_for
from polytrait.pipeline.model import Classifier, Model, Scored
from polytrait.scores.decisions import Share
from polytrait.scores.tails import TOO_FEW_PEOPLE, without_twin
from polytrait.superclassifiers.calibration import Calibration
from polytrait.work import run_all

# What a newcomer adds to the calibration: so many samples, each against so many people.
_SAMPLES, _PEOPLE = 4, 50


@dataclass(frozen=True)
class Held:
    """A trait's stored templates: everyone's, to fit afresh, or else only those of the person being added."""

    templates: Sequence[Template]
    owners: Sequence[int]
    is_whole: bool


def grown(
    model: Model,
    person: str,
    new: Sequence[Extracted],
    searched: Search,
    held: Mapping[str, Held],
    seed: int,
) -> Model:
    """`held` has an entry for each trait of the new samples."""
    people = [*model.people, *([] if person in model.people else [person])]
    number = people.index(person)
    place = searched.place(number if number < len(model.people) else None)

    def grow(trait: str) -> Classifier:
        scorer, old = model.recipe.scorer(trait), model.classifiers.get(trait)
        templates = [result.templates[trait] for result in new if trait in result.templates]
        columns = np.array([], int) if old is None else old.people
        columns = columns if number in columns else np.append(columns, number)
        column = np.zeros(len(people), int)
        column[columns] = np.arange(len(columns))
        before = held[trait].templates
        if old is None or held[trait].is_whole or not isinstance(scorer, Rowwise):
            owners = np.array(
                [column[owner] for owner in held[trait].owners] + [column[number]] * len(templates)
            )
            state = scorer.fit([*before, *templates], owners, seed)
        else:
            state = scorer.add(old.state, int(column[number]), before, templates, seed)
        calibration = (
            old.decider if old and isinstance(old.decider, Calibration) else Calibration(scorer.prior)
        )
        return Classifier(
            state,
            columns,
            _extended(calibration, searched.scores.get(trait), place, templates, number),
            old.seconds if old else 0,
        )

    changed = dict(
        zip(held, run_all(grow, list(held), None, on=workers_for(model.recipe, held, 0)), strict=True)
    )
    classifiers = {
        t: changed.get(t) or model.classifiers[t]
        for t in model.recipe.traits
        if t in {*changed, *model.classifiers}
    }
    untried = dict.fromkeys([*classifiers, model.recipe.fusion.name], Share(0, 0))
    return replace(model, people=people, classifiers=classifiers, held_out={**untried, **model.held_out})


def _extended(
    calibration: Calibration,
    scored: Scored | None,
    person: int | None,
    templates: Sequence[Template],
    seed: int,
) -> Calibration:
    """Until they are enrolled, a newcomer is a stranger; more samples of someone are held-out ones."""
    none, qualities = np.empty(0), np.array([t.quality for t in templates if t.quality is not None])
    if scored is None or scored.fair_sample.shape[1] <= TOO_FEW_PEOPLE:
        return calibration.extended(none, 0, none, qualities)
    if person in scored.columns:
        return calibration.extended(none, 0, scored.rows[:, scored.columns == person].ravel(), qualities)
    rows = without_twin(scored.fair_sample[:_SAMPLES], calibration.prior.strangers)
    rows = rows[:, np.random.default_rng(seed).permutation(rows.shape[1])[:_PEOPLE]]
    return calibration.extended(rows.ravel(), rows.shape[1], none, qualities)
