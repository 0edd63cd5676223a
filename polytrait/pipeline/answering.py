"""From an attempt's templates to its answer, with names and reasons."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from polytrait.pipeline.answers import NO_SAMPLE, NOT_CHOSEN, Answer, Candidate, GroupAnswer, TraitAnswer
from polytrait.pipeline.cascade import search
from polytrait.pipeline.extraction import Evidence
from polytrait.pipeline.model import Model, Scored
from polytrait.scores.decisions import UNKNOWN
from polytrait.superclassifiers.opinions import Opinion, Question
from polytrait.superclassifiers.weighing import contributions
from polytrait.traits import TRAITS


@dataclass(frozen=True)
class Request:
    model: Model
    traits: Collection[str]
    question: Question
    top: int | None
    shortlist: int | None = None


def answer(request: Request, evidence: Evidence) -> Answer:
    model, claimed = request.model, request.question.claimed
    usable = {t: own for t in model.classifiers if t in request.traits and (own := evidence.templates(t))}
    searched = search(
        model,
        usable,
        shortlist=request.shortlist,
        top=request.top,
        always=[] if claimed is None else [claimed],
    )
    question = replace(request.question, claimed=searched.place(claimed))
    found = _weighed(replace(request, model=searched.model, question=question), evidence, searched.scores)
    if spoof := next((sample.spoof for sample in evidence.samples if sample.spoof), None):
        groups = {name: replace(group, person=None, probability=None) for name, group in found.groups.items()}
        return replace(found, person=None, confidence=None, reason=f"spoof: {spoof}", groups=groups)
    return found


def _weighed(request: Request, evidence: Evidence, heard: Mapping[str, Scored]) -> Answer:
    model, question, name = request.model, request.question, evidence.attempt.name
    opinions = model.consult(
        {trait: model.opinion(scored, question) for trait, scored in heard.items()}, question
    )
    final = opinions.get(model.recipe.fusion.name)
    parts = {}
    if final is not None:
        parts = contributions(
            final.supports, int(final.scores.argmax()) if question.claimed is None else question.claimed
        )
    traits = {
        trait: _trait_answer(request, trait, evidence, opinions.get(trait), parts.get(trait))
        for trait in TRAITS
        if trait in model.classifiers or any(sample.trait == trait for sample in evidence.attempt.samples)
    }
    groups = {
        group.name: _group_answer(model, opinions.get(group.name)) for group in model.recipe.fusion.groups
    }
    if final is None:
        return Answer(
            name, None, None, "no usable sample" if model.people else "nobody is enrolled", [], traits, groups
        )
    scores = final.scores
    candidates = [
        Candidate(model.people[n], float(scores[n]))
        for n in np.argsort(-scores, kind="stable")[: request.top]
    ]
    reason = _why_unknown(request, final, opinions, traits) if final.person == UNKNOWN else None
    return Answer(name, _name(model, final), final.confidence, reason, candidates, traits, groups)


def _name(model: Model, opinion: Opinion) -> str | None:
    return None if opinion.person == UNKNOWN else model.people[opinion.person]


def _trait_answer(
    request: Request, trait: str, evidence: Evidence, opinion: Opinion | None, part: float | None
) -> TraitAnswer:
    model = request.model
    if trait not in model.classifiers:
        return TraitAnswer(problem="not in the gallery")
    problem = "; ".join(evidence.problems(trait)) or None
    if opinion is None:
        return TraitAnswer(problem=problem or (NO_SAMPLE if trait in request.traits else NOT_CHOSEN))
    return TraitAnswer(
        person=_name(model, opinion),
        score=float(opinion.activations.max()),
        quality=opinion.quality,
        problem=problem,
        closest=model.people[int(opinion.activations.argmax())],
        probability=opinion.probability,
        threshold=opinion.threshold if np.isfinite(opinion.threshold) else None,
        contribution=part,
    )


def _group_answer(model: Model, opinion: Opinion | None) -> GroupAnswer:
    if opinion is None:
        return GroupAnswer()
    lead = (opinion.activations if opinion.votes is None else opinion.votes).max()
    return GroupAnswer(_name(model, opinion), float(lead), opinion.probability)


def _why_unknown(
    request: Request, final: Opinion, opinions: Mapping[str, Opinion], traits: Mapping[str, TraitAnswer]
) -> str:
    model, claimed, doubt = request.model, request.question.claimed, final.doubt
    if doubt is None:
        if not any(model.classifiers[trait].can_decide for trait in traits if trait in opinions):
            return "a trait needs two enrolled people to tell known from unknown"
        if any(found.person is not None for found in traits.values()):
            return "the traits that named someone were outvoted"
        return "no trait's output is above its threshold"
    names = [model.people[person] for person in doubt.people]
    if doubt.kind == "conflict":
        sides = (
            f"{name} by {', '.join(_pointing(final, person))}"
            for name, person in zip(names, doubt.people, strict=True)
        )
        return f"conflict: the traits point to different people: {'; '.join(sides)}"
    if doubt.kind == "required":
        return f"{names[0]} is not borne out by the required {', '.join(doubt.traits)}"
    if claimed is not None:
        return f"too little evidence that this is {model.people[claimed]}"
    if doubt.kind == "close":
        return f"{names[0]} and {names[1]} match about equally well"
    return "nobody matches better than a stranger might"


def _pointing(final: Opinion, person: int) -> list[str]:
    """The traits that favour this one of the two people in conflict."""
    rivals = final.doubt.people if final.doubt else ()
    favouring = (
        s for s in final.supports if s.ratios[person] > 0 and s.ratios[person] == s.ratios[list(rivals)].max()
    )
    return list(dict.fromkeys(support.trait for support in favouring))
