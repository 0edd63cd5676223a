"""Identifying people against a gallery."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from polytrait.datasets.samples import Attempt
from polytrait.datasets.sources import Samples, Source, read_samples, read_source
from polytrait.errors import LimitError, PolytraitError
from polytrait.files import PathLike
from polytrait.gallery.store import reading
from polytrait.pipeline import DEFAULT_TOP
from polytrait.pipeline.answers import NO_SAMPLE, NOT_CHOSEN, Answer, Candidate, GroupAnswer, TraitAnswer
from polytrait.pipeline.extraction import Evidence, gather_evidence
from polytrait.pipeline.model import Model, load_model
from polytrait.pipeline.recipe import parse_recipe
from polytrait.pipeline.training import train
from polytrait.scores.decisions import UNKNOWN
from polytrait.superclassifiers.opinions import Opinion
from polytrait.traits import TRAITS, parse_traits


class Gallery:
    """A trained gallery, loaded once for any number of attempts.

    If an extractor has changed since it was trained, it is first trained again from its own samples.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.model = _current_model(self.path)

    def identify(
        self, samples: Samples, *, traits: str | Iterable[str] | None = None, top: int | None = DEFAULT_TOP
    ) -> Answer:
        """Say who one attempt shows. An unreadable sample becomes its trait's problem.

        Args:
            samples: A folder of `<trait>/<files>`, or `{trait: samples}` with paths or arrays.
            traits: Use only these.
            top: How many candidates to give; None for everyone.
        """
        name = "attempt" if isinstance(samples, Mapping) else Path(os.path.abspath(samples)).name  # noqa: PTH100
        attempt = Attempt(name, read_samples(samples))
        if not attempt.samples:
            raise PolytraitError(
                "no samples were given" if isinstance(samples, Mapping) else f"{samples}: holds no samples"
            )
        for sample in attempt.samples:
            if isinstance(sample.origin, Path) and not os.path.lexists(sample.origin):
                raise PolytraitError(f"{sample.label}: no such file")
        chosen = self._chosen(traits, top)
        [evidence] = gather_evidence([attempt], self.model.recipe, chosen)
        for result in evidence.samples:
            for problem in result.problems.values():
                if isinstance(problem, LimitError):
                    raise LimitError(f"{result.sample.label}: {problem}")
        return self._answer(evidence, chosen, top)

    def identify_batch(
        self, source: Source, *, traits: str | Iterable[str] | None = None, top: int | None = DEFAULT_TOP
    ) -> Iterator[Answer]:
        """An answer for each attempt among the source's probes, in order. No sample can stop the batch."""
        chosen = self._chosen(traits, top)
        attempts = read_source(source, need_people=False).attempts()
        return (
            self._answer(found, chosen, top) for found in gather_evidence(attempts, self.model.recipe, chosen)
        )

    def _chosen(self, traits: str | Iterable[str] | None, top: int | None) -> set[str]:
        if top is not None and top < 1:
            raise PolytraitError(f"top is {top}, and must be at least 1")
        held = self.model.classifiers.keys()
        chosen = held & (held if traits is None else parse_traits(traits))
        if not chosen:
            raise PolytraitError(f"{self.path}: holds none of the chosen traits, only {', '.join(held)}")
        return chosen

    def _answer(self, evidence: Evidence, chosen: set[str], top: int | None) -> Answer:
        model = self.model
        usable = {trait: templates for trait in chosen if (templates := evidence.templates(trait))}
        opinions = model.consult(
            {trait: model.opinion(trait, templates) for trait, templates in usable.items()}
        )
        traits = {
            trait: self._trait_answer(trait, evidence, opinions.get(trait), is_chosen=trait in chosen)
            for trait in TRAITS
            if trait in model.classifiers or any(sample.trait == trait for sample in evidence.attempt.samples)
        }
        groups = {
            group.name: self._group_answer(opinions.get(group.name)) for group in model.recipe.fusion.groups
        }
        final = opinions.get(model.recipe.fusion.name)
        if final is None:
            return Answer(evidence.attempt.name, None, None, "no usable sample", [], traits, groups)
        scores = final.scores
        candidates = [
            Candidate(model.people[n], float(scores[n])) for n in np.argsort(-scores, kind="stable")[:top]
        ]
        reason = self._why_unknown(usable, traits) if final.person == UNKNOWN else None
        return Answer(
            evidence.attempt.name, self._name(final), final.probability, reason, candidates, traits, groups
        )

    def _name(self, opinion: Opinion) -> str | None:
        return None if opinion.person == UNKNOWN else self.model.people[opinion.person]

    def _trait_answer(
        self, trait: str, evidence: Evidence, opinion: Opinion | None, *, is_chosen: bool
    ) -> TraitAnswer:
        classifier = self.model.classifiers.get(trait)
        if classifier is None:
            return TraitAnswer(problem="not in the gallery")
        problem = "; ".join(evidence.problems(trait)) or None
        if opinion is None:
            return TraitAnswer(problem=problem or (NO_SAMPLE if is_chosen else NOT_CHOSEN))
        return TraitAnswer(
            person=self._name(opinion),
            score=float(opinion.activations.max()),
            quality=max(
                (t.quality for t in evidence.templates(trait) if t.quality is not None), default=None
            ),
            problem=problem,
            closest=self.model.people[int(opinion.activations.argmax())],
            probability=opinion.probability,
            threshold=classifier.threshold if classifier.can_decide else None,
        )

    def _group_answer(self, opinion: Opinion | None) -> GroupAnswer:
        if opinion is None:
            return GroupAnswer()
        lead = (opinion.activations if opinion.votes is None else opinion.votes).max()
        return GroupAnswer(self._name(opinion), float(lead), opinion.probability)

    def _why_unknown(self, usable: Iterable[str], traits: Mapping[str, TraitAnswer]) -> str:
        if not any(self.model.classifiers[trait].can_decide for trait in usable):
            return "a trait needs two enrolled people to tell known from unknown"
        if self.model.recipe.fusion.sums:
            return "nobody scores higher than a stranger might"
        if any(answer.person is not None for answer in traits.values()):
            return "the traits that named someone were outvoted"
        return "no trait's output is above its threshold"


def _current_model(path: Path) -> Model:
    with reading(path) as gallery:
        recipe, seed = parse_recipe(gallery.fact("recipe"), path), gallery.fact("seed")
        if model := load_model(gallery, recipe):
            return model
    train(path, path, recipe=recipe, force=True, seed=seed)
    return _current_model(path)


def identify(
    gallery: PathLike,
    samples: Samples,
    *,
    traits: str | Iterable[str] | None = None,
    top: int | None = DEFAULT_TOP,
) -> Answer:
    """`Gallery(gallery).identify(...)`, for a single attempt."""
    return Gallery(gallery).identify(samples, traits=traits, top=top)
