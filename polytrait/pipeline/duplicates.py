"""Finding one person enrolled under two names."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from polytrait.gallery.tables import Reader, StoredSample
from polytrait.matchers.base import Template
from polytrait.pipeline.cascade import Search, search
from polytrait.pipeline.extraction import Extracted
from polytrait.pipeline.keeping import kept_templates
from polytrait.pipeline.model import Model
from polytrait.scores import DEFAULT_FPIR
from polytrait.scores.decisions import UNKNOWN
from polytrait.superclassifiers.opinions import Question
from polytrait.superclassifiers.weighing import weigh
from polytrait.work import run_all

# In a large gallery, a person's best samples stand for the rest once a trait would cost more comparisons.
_MOST_COMPARISONS = 1000
# Searching for everyone takes time in the square of their number, so it stops at this many.
MOST_SEARCHED, _QUICK_LIST = 2000, 15


def search_for(
    model: Model, samples: Sequence[Extracted], person: int | None, *, quickly: bool = False
) -> Search:
    """By each trait that the gallery holds; `quickly`, by its best sample and with a short list."""
    chosen: dict[str, dict[int, Template]] = {}
    for trait, classifier in model.classifiers.items():
        own = [(place, s.templates[trait]) for place, s in enumerate(samples) if trait in s.templates]
        most = 1 if quickly else max(1, _MOST_COMPARISONS // len(classifier.people))
        if own:
            best_first = sorted(own, key=lambda pair: -(pair[1].quality or 0))
            chosen[trait] = dict(best_first if model.recipe.scorer(trait).pools else best_first[:most])
    shortlist = _QUICK_LIST if quickly and len(model.people) > 10 * _QUICK_LIST else None
    return search(
        model, chosen, shortlist=shortlist, always=[] if person is None else [person], thorough=not quickly
    )


def someone_else(searched: Search, person: int | None, fpir: float = DEFAULT_FPIR) -> str | None:
    """Another enrolled person whom the samples show, together or any one of them alone."""
    model, person = searched.model, searched.place(person)
    others = [
        replace(scored, columns=scored.columns[kept], rows=scored.rows[:, kept])
        for scored in searched.scores.values()
        if (kept := scored.columns != person).any()
    ]
    opinions = {scored.trait: model.opinion(scored) for scored in others}
    if not model.recipe.fusion.is_calibrated:
        final = model.consult(opinions).get(model.recipe.fusion.name)
        return None if final is None or final.person == UNKNOWN else model.people[final.person]
    supports = [support for opinion in opinions.values() for support in opinion.supports]
    alone = ([support for support in supports if support.trait == trait] for trait in opinions)
    for chosen in filter(None, [supports, *alone]):
        opinion = weigh(chosen, Question(fpir / (1 + len(opinions))))
        if opinion.doubt is None or opinion.doubt.kind != "weak":
            return model.people[int(opinion.scores.argmax())]
    return None


def find_duplicates(model: Model, gallery: Reader, samples: Sequence[StoredSample]) -> list[tuple[str, str]]:
    """Pairs with a picture in common and, where scores are calibrated, pairs who match."""
    owners: dict[str, str] = {}
    pairs = {
        frozenset((owners.setdefault(sample.digest, sample.person), sample.person)) for sample in samples
    }
    if model.recipe.fusion.is_calibrated and len(model.people) <= MOST_SEARCHED:
        own = defaultdict(list)
        for result in kept_templates(gallery, model.recipe, samples):
            own[result.sample.person].append(result)
        jobs = list(enumerate(own[person] for person in model.people))
        found = run_all(partial(_twin, model), jobs, "Looking for duplicates", on="threads", far=True)
        pairs |= {frozenset((one, other or one)) for one, other in zip(model.people, found, strict=True)}
    return sorted((min(pair), max(pair)) for pair in pairs if len(pair) > 1)


def _twin(model: Model, job: tuple[int, Sequence[Extracted]]) -> str | None:
    person, samples = job
    # Everyone is searched for, so each search gets a share of the risk of a false alarm.
    fpir = 10 * DEFAULT_FPIR / max(len(model.people), 10)
    return someone_else(search_for(model, samples, person, quickly=True), person, fpir)
