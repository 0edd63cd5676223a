"""Finding one person enrolled under two names."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from polytrait.matchers.base import Template
from polytrait.pipeline.extraction import Extracted
from polytrait.pipeline.model import Model, Scored
from polytrait.scores import DEFAULT_FPIR
from polytrait.scores.decisions import UNKNOWN
from polytrait.superclassifiers.opinions import Question
from polytrait.superclassifiers.weighing import weigh
from polytrait.work import run_all

# In a large gallery, a person's best samples stand for the rest once a trait would cost more comparisons.
_MOST_COMPARISONS = 1000


def score_newcomer(model: Model, samples: Sequence[Extracted], *, most: int | None = None) -> list[Scored]:
    """Each trait that the gallery holds, by at most `most` of the person's samples."""
    chosen: dict[str, dict[int, Template]] = {}
    for trait, classifier in model.classifiers.items():
        own = [
            (place, sample.templates[trait])
            for place, sample in enumerate(samples)
            if trait in sample.templates
        ]
        limit = (
            None
            if model.recipe.scorer(trait).pools
            else most or max(1, _MOST_COMPARISONS // len(classifier.people))
        )
        if own:
            chosen[trait] = dict(sorted(own, key=lambda pair: -(pair[1].quality or 0))[:limit])
    return list(
        run_all(
            lambda trait: model.score(trait, chosen[trait]),
            list(chosen),
            None,
            on="caller" if most else "threads",
        )
    )


def someone_else(
    model: Model, scores: Sequence[Scored], person: int | None, fpir: float = DEFAULT_FPIR
) -> int | None:
    """Another enrolled person whom the samples show, together or any one of them alone."""
    others = [
        replace(scored, columns=scored.columns[kept], rows=scored.rows[:, kept])
        for scored in scores
        if (kept := scored.columns != person).any()
    ]
    opinions = {scored.trait: model.opinion(scored) for scored in others}
    if not model.recipe.fusion.is_calibrated:
        final = model.consult(opinions).get(model.recipe.fusion.name)
        return None if final is None or final.person == UNKNOWN else final.person
    supports = [support for opinion in opinions.values() for support in opinion.supports]
    alone = ([support for support in supports if support.trait == trait] for trait in opinions)
    for chosen in filter(None, [supports, *alone]):
        opinion = weigh(chosen, Question(fpir / (1 + len(opinions))))
        if opinion.doubt is None or opinion.doubt.kind != "weak":
            return int(opinion.scores.argmax())
    return None


def find_duplicates(model: Model, enrolment: Sequence[Extracted]) -> list[tuple[str, str]]:
    """Pairs with a picture in common and, where scores are calibrated, pairs who match."""
    own, pairs = defaultdict(list), set()
    owners: dict[str, str] = {}
    for result in (result for result in enrolment if result.templates):
        person = result.sample.person
        own[person].append(result)
        if (first := owners.setdefault(result.digest, person)) != person:
            pairs.add(frozenset((first, person)))
    if model.recipe.fusion.is_calibrated:
        jobs = list(enumerate(own[person] for person in model.people))
        found = run_all(partial(_twin, model), jobs, "Looking for duplicates", on="threads")
        pairs |= {
            frozenset((one, model.people[n]))
            for one, n in zip(model.people, found, strict=True)
            if n is not None
        }
    return sorted((min(pair), max(pair)) for pair in pairs)


def _twin(model: Model, job: tuple[int, Sequence[Extracted]]) -> int | None:
    # Everyone is searched for, so each search gets a share of the risk of a false alarm.
    return someone_else(
        model, score_newcomer(model, job[1], most=1), job[0], 10 * DEFAULT_FPIR / max(len(model.people), 10)
    )
