"""Templates to a model: a scorer and a threshold for each trait, and every voter's accuracy."""

import itertools
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from polytrait.arrays import Array, State
from polytrait.files import natural_order
from polytrait.fusion.nodes import FittedNode
from polytrait.matchers.base import Scorer, Template
from polytrait.pipeline.extraction import Extracted
from polytrait.pipeline.folds import FOLDS, Fold, plan_folds, positions
from polytrait.pipeline.model import Classifier, Model, Scored, accuracies
from polytrait.pipeline.parts import OWN
from polytrait.pipeline.recipe import Recipe
from polytrait.scores.decisions import UNKNOWN, Share
from polytrait.scores.tails import TOO_FEW_PEOPLE, without_twin
from polytrait.superclassifiers.calibration import Calibration
from polytrait.superclassifiers.opinions import Opinion, halfway_threshold
from polytrait.work import Workers, run_all

# With fewer templates than this, fitting takes less time than starting processes.
_WORTH_PROCESSES = 1000

# Held-out attempts: (fold, person, number among that person's) to who it truly is and each voter's opinion.
_Trials = dict[tuple[int, int, int], tuple[int, dict[str, Opinion]]]


@dataclass(frozen=True)
class _Job:
    scorer: Scorer[Any]
    templates: Sequence[Template]
    owners: Array
    fold: Fold | None  # None for the final fit
    seed: int


@dataclass(frozen=True)
class _Fitted:
    state: State
    known: Array  # the people it learned, who are the columns below
    outputs: Array  # a row for each of the fold's asked samples
    seconds: float


def fit_model(recipe: Recipe, enrolment: Sequence[Extracted], seed: int) -> Model:
    people = sorted(sorted({s.sample.person for s in enrolment if s.templates}), key=natural_order)
    number = {person: n for n, person in enumerate(people)}
    samples = {t: own for t in recipe.traits if (own := [s for s in enrolment if t in s.templates])}
    owners = {trait: np.array([number[s.sample.person] for s in own]) for trait, own in samples.items()}
    folds = plan_folds(owners, len(people), seed, bounded=recipe.fusion.is_calibrated)
    jobs = {
        trait: [
            _Job(recipe.scorer(trait), [s.templates[trait] for s in own], owners[trait], fold, seed)
            for fold in (None, *folds[trait])
        ]
        for trait, own in samples.items()
    }
    results = run_all(
        _fit,
        [*itertools.chain(*jobs.values())],
        "Fitting classifiers",
        on=workers_for(recipe, samples, sum(map(len, samples.values()))),
        far=True,
    )

    classifiers = {}
    trials: _Trials = {}
    for trait, own in samples.items():
        final, *fitted = itertools.islice(results, 1 + FOLDS)
        rounds = {
            n: pair for n, pair in enumerate(zip(folds[trait], fitted, strict=True)) if pair[1].outputs.size
        }
        seconds = sum(s.seconds[trait] for s in own) + sum(part.seconds for part in (final, *fitted))
        decide = _calibration if recipe.fusion.is_calibrated else _halfway
        classifier = Classifier(
            final.state, final.known, decide(jobs[trait][0], final, rounds.values()), seconds
        )
        classifiers[trait] = classifier
        for key, truth, scored in _trials(trait, jobs[trait][0], rounds):
            opinion = classifier.opinion(scored, len(people))
            trials.setdefault(key, (truth, {}))[1][trait] = opinion
    results.close()
    return _with_fusion(Model(recipe, people, classifiers, {}), trials, seed)


def workers_for(recipe: Recipe, traits: Collection[str], templates: int) -> Workers:
    """A network sets how many threads the whole process uses, so two cannot train in one."""
    if all(recipe.traits[trait].scorer == OWN for trait in traits):
        return "threads"
    return "processes" if templates >= _WORTH_PROCESSES else "caller"


def _fit(job: _Job) -> _Fitted:
    started, fold, none = time.perf_counter(), job.fold, np.empty((0, 0))
    learned = np.ones(len(job.owners), bool) if fold is None else fold.learned
    known, labels = np.unique(job.owners[learned], return_inverse=True)
    if not learned.any() or (fold and not fold.asked.any()):
        return _Fitted({}, known, none, 0)
    state = job.scorer.fit(list(itertools.compress(job.templates, learned)), labels, job.seed)
    if fold is None:
        return _Fitted(state, known, none, time.perf_counter() - started)
    singles = [[template] for template in itertools.compress(job.templates, fold.asked)]
    return _Fitted({}, known, job.scorer.score(state, singles), time.perf_counter() - started)


def _calibration(job: _Job, final: _Fitted, rounds: Collection[tuple[Fold, _Fitted]]) -> Calibration:
    prior, strangers, genuine, pairs = job.scorer.prior, [np.empty(0)], [np.empty(0)], 0.0
    for fold, fitted in (pair for pair in rounds if len(pair[1].known) > TOO_FEW_PEOPLE):
        owners, is_stranger = job.owners[fold.asked], fold.strangers[fold.asked]
        genuine.append(fitted.outputs[owners[:, None] == fitted.known])
        for person in np.unique(owners[is_stranger]):
            scores = without_twin(fitted.outputs[owners == person], prior.strangers)
            strangers.append(scores.ravel())
            pairs += scores.shape[1] / 2  # each pair is met from both sides
    qualities = np.array([template.quality for template in job.templates if template.quality is not None])
    # Shuffled, since only so many are kept.
    mixed = [
        np.random.default_rng(job.seed).permutation(v)
        for v in (np.concatenate(strangers), np.concatenate(genuine), qualities)
    ]
    return Calibration(prior).extended(mixed[0], pairs, mixed[1], mixed[2])


def _halfway(job: _Job, final: _Fitted, rounds: Collection[tuple[Fold, _Fitted]]) -> float:
    known: list[float] = []
    unknown: list[float] = []
    for fold, fitted in rounds:
        # The output for a wrong name says nothing of how low a known person's can be.
        named = fold.presented[fold.asked] & (
            fitted.known[fitted.outputs.argmax(axis=1)] == job.owners[fold.asked]
        )
        known.extend(fitted.outputs[named].max(axis=1))
        unknown.extend(fitted.outputs[fold.strangers[fold.asked]].max(axis=1))
    if not known:  # The learned samples stand in. Their outputs are high, which errs toward unknown.
        known.extend(job.scorer.score(final.state, [[template] for template in job.templates]).max(axis=1))
    halfway = halfway_threshold(np.array(known), np.array(unknown))
    # Among so few people, a network short of one is unlike the final one and understates strangers' outputs.
    return max(halfway, 0.5) if len(final.known) < FOLDS else halfway


def _trials(
    trait: str, job: _Job, rounds: Mapping[int, tuple[Fold, _Fitted]]
) -> Iterator[tuple[tuple[int, int, int], int, Scored]]:
    for number, (fold, fitted) in rounds.items():
        rows, outputs = np.flatnonzero(fold.presented).tolist(), fitted.outputs[fold.presented[fold.asked]]
        for row, position, scores in zip(rows, positions(job.owners[rows]), outputs, strict=True):
            person, scored = (
                job.owners[row],
                Scored(trait, fitted.known, scores[None], [0], [job.templates[row].quality]),
            )
            yield (number, person, position), UNKNOWN if fold.strangers[row] else person, scored


def _with_fusion(model: Model, trials: _Trials, seed: int) -> Model:
    """Voters come before the super-classifiers that need their accuracies or their scores."""
    held_out: dict[str, Share] = {}
    learned = {}
    for node in model.recipe.fusion:
        if model.classifiers.keys() & node.traits:
            if node.learns:
                learned[node.name] = FittedNode.of(node, list(trials.values()), len(model.people), seed)
            so_far, right = accuracies(held_out), []
            for truth, opinions in trials.values():
                opinions |= node.vote(opinions, so_far, learned=learned)
                if node.name in opinions:
                    right.append(opinions[node.name].person == truth)
            held_out[node.name] = Share.of(np.array(right))
    return replace(model, held_out=held_out, learned=learned)
