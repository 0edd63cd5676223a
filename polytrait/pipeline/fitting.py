"""Templates to a model: a scorer and a threshold for each trait, and every voter's accuracy."""

import itertools
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from polytrait.arrays import Array, State, Template
from polytrait.files import natural_order
from polytrait.matchers.base import Scorer
from polytrait.pipeline.extraction import Extracted
from polytrait.pipeline.folds import FOLDS, Fold, plan_folds, positions
from polytrait.pipeline.model import Classifier, Model, accuracies
from polytrait.pipeline.recipe import Recipe
from polytrait.scores.decisions import UNKNOWN, Share
from polytrait.superclassifiers.opinions import Opinion, halfway_threshold, opinion_of
from polytrait.superclassifiers.tree import Node
from polytrait.work import run_all

# With fewer templates than this, fitting takes less time than starting processes.
_WORTH_PROCESSES = 1000

# Held-out attempts: (fold, person, number among that person's) to who it truly is and each voter's opinion.
_Trials = dict[tuple[int, int, int], tuple[int, dict[str, Opinion]]]


@dataclass(frozen=True)
class _Job:
    scorer: Scorer
    templates: Sequence[Template]
    owners: Array
    people: int
    learned: Array
    seed: int


@dataclass(frozen=True)
class _Fitted:
    state: State
    outputs: Array  # (all the trait's samples, all people)
    seconds: float


def fit_model(recipe: Recipe, enrolment: Sequence[Extracted], seed: int) -> Model:
    people = sorted(sorted({s.sample.person for s in enrolment if s.templates}), key=natural_order)
    number = {person: n for n, person in enumerate(people)}
    samples = {t: own for t in recipe.traits if (own := [s for s in enrolment if t in s.templates])}
    owners = {trait: np.array([number[s.sample.person] for s in own]) for trait, own in samples.items()}
    folds = plan_folds(owners, len(people), seed)
    jobs = [
        _Job(
            recipe.scorer(trait), [s.templates[trait] for s in own], owners[trait], len(people), learned, seed
        )
        for trait, own in samples.items()
        for learned in (np.ones(len(own), bool), *(fold.learned for fold in folds[trait]))
    ]
    is_large = sum(map(len, samples.values())) >= _WORTH_PROCESSES
    results = run_all(_fit, jobs, "Fitting classifiers", on="processes" if is_large else "caller")

    classifiers = {}
    trials: _Trials = {}
    for trait, own in samples.items():
        final, *rounds = itertools.islice(results, 1 + FOLDS)
        threshold = _threshold(owners[trait], final, folds[trait], rounds)
        seconds = sum(s.seconds[trait] for s in own) + sum(fitted.seconds for fitted in (final, *rounds))
        classifiers[trait] = Classifier(final.state, np.unique(owners[trait]), threshold, seconds)
        _add_trials(trials, trait, owners[trait], folds[trait], rounds, threshold)
    results.close()
    return Model(recipe, people, classifiers, _held_out(recipe.fusion, classifiers, trials))


def _fit(job: _Job) -> _Fitted:
    started = time.perf_counter()
    outputs = np.zeros((len(job.templates), job.people))
    if not job.learned.any():
        return _Fitted({}, outputs, 0)
    known, labels = np.unique(job.owners[job.learned], return_inverse=True)
    state = job.scorer.fit(list(itertools.compress(job.templates, job.learned)), labels, job.seed)
    outputs[:, known] = job.scorer.score(state, job.templates)
    return _Fitted(state if job.learned.all() else {}, outputs, time.perf_counter() - started)


def _threshold(owners: Array, final: _Fitted, folds: Sequence[Fold], rounds: Sequence[_Fitted]) -> float:
    known: list[float] = []
    unknown: list[float] = []
    for fold, fitted in zip(folds, rounds, strict=True):
        if fold.learned.any():
            # The output for a wrong name says nothing of how low a known person's can be.
            named = fold.presented & (fitted.outputs.argmax(axis=1) == owners)
            known.extend(fitted.outputs[named].max(axis=1))
            unknown.extend(fitted.outputs[fold.strangers].max(axis=1))
    # Failing those, the learned samples stand in. Their outputs are high, which errs toward unknown.
    halfway = halfway_threshold(np.array(known or final.outputs.max(axis=1)), np.array(unknown))
    # Among so few people, a network short of one is unlike the final one and understates strangers' outputs.
    return max(halfway, 0.5) if len(np.unique(owners)) < FOLDS else halfway


def _add_trials(
    trials: _Trials,
    trait: str,
    owners: Array,
    folds: Sequence[Fold],
    rounds: Sequence[_Fitted],
    threshold: float,
) -> None:
    for number, (fold, fitted) in enumerate(zip(folds, rounds, strict=True)):
        rows = np.flatnonzero(fold.presented & fold.learned.any())
        for row, position in zip(rows, positions(owners[rows]), strict=True):
            truth = UNKNOWN if fold.strangers[row] else owners[row]
            _, opinions = trials.setdefault((number, owners[row], position), (truth, {}))
            opinions[trait] = opinion_of(fitted.outputs[row].copy(), threshold)


def _held_out(fusion: Node, classifiers: Mapping[str, Classifier], trials: _Trials) -> dict[str, Share]:
    """Voters come before the super-classifiers that need their accuracies."""
    held_out: dict[str, Share] = {}
    for node in fusion:
        if classifiers.keys() & node.traits:
            so_far, right = accuracies(held_out), []
            for truth, opinions in trials.values():
                opinions |= node.vote(opinions, so_far)
                if node.name in opinions:
                    right.append(opinions[node.name].person == truth)
            held_out[node.name] = Share.of(np.array(right))
    return held_out
