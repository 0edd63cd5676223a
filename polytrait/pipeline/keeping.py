"""How templates and a fitted model are kept in a gallery."""

from collections.abc import Collection, Iterable
from dataclasses import fields
from typing import Any

from polytrait.datasets.samples import Sample
from polytrait.gallery.tables import Reader, StoredSample, Writer
from polytrait.pipeline.extraction import Extracted
from polytrait.pipeline.model import Classifier, Model
from polytrait.pipeline.recipe import Recipe, parse_recipe
from polytrait.scores.decisions import Share
from polytrait.superclassifiers.calibration import Calibration
from polytrait.traits import TRAITS

_CALIBRATION = "strangers", "pairs", "genuine", "qualities"
_SCORER = "{} scorer"  # a trait's state is kept apart from its settings, which are small and always loaded


def keep_sample(result: Extracted, gallery: Writer) -> StoredSample:
    stored = gallery.add_sample(result.sample.person, result.sample.trait, result.digest, result.pngs)
    keep_templates(stored, result, gallery)
    return stored


def keep_templates(stored: StoredSample, result: Extracted, gallery: Writer) -> None:
    for trait, template in result.templates.items():
        values = {part.name: getattr(template, part.name) for part in fields(template)}
        values["_seconds"] = result.seconds.get(trait)
        gallery.set_template(stored.id, trait, {name: v for name, v in values.items() if v is not None})


def kept_templates(gallery: Reader, recipe: Recipe, samples: Iterable[StoredSample]) -> list[Extracted]:
    results = []
    for stored in samples:
        result = Extracted(Sample.of(stored), stored.digest)
        for trait, arrays in gallery.templates(stored.id).items():
            values: dict[str, Any] = {name: a if a.ndim else a.item() for name, a in arrays.items()}
            result.seconds[trait] = values.pop("_seconds", 0)
            result.templates[trait] = recipe.extractor(trait).makes(**values)
        results.append(result)
    return results


def keep_model(model: Model, gallery: Writer, changed: Iterable[str] | None = None) -> None:
    """With `changed`, the other traits' classifiers are left as they are stored."""
    if changed is None:
        gallery.forget_fitted()
    for trait in model.classifiers if changed is None else changed:
        if (classifier := model.classifiers.get(trait)) is None:
            gallery.forget_fitted(trait)
            gallery.forget_fitted(_SCORER.format(trait))
            continue
        settings = {"people": classifier.people, "seconds": classifier.seconds}
        if isinstance(classifier.decider, Calibration):
            settings |= {name: getattr(classifier.decider, name) for name in _CALIBRATION}
        else:
            settings["threshold"] = classifier.decider
        gallery.set_fitted(trait, settings)
        gallery.set_fitted(_SCORER.format(trait), classifier.state)
    for name, node in model.learned.items():
        gallery.set_fitted(name, node.state)
    # A model whose weights are not at hand has made no new template, so its stored version stands.
    known = {t: v for t in model.recipe.traits if (v := model.recipe.extractor(t).version) is not None}
    gallery.set_fact("extractor versions", gallery.fact("extractor versions") | known)
    gallery.set_fact("recipe", model.recipe.to_data())
    held_out = {voter: [share.count, share.total] for voter, share in model.held_out.items()}
    gallery.set_fact(
        "model", {"people": model.people, "traits": list(model.classifiers), "held out": held_out}
    )


def kept_recipe(gallery: Reader) -> Recipe:
    return parse_recipe(gallery.fact("recipe"), gallery.path)


def kept_model(gallery: Reader, scoring: Collection[str] = TRAITS) -> Model | None:
    """Able to score those traits. None if it was fitted on the templates of other extractors than today's."""
    recipe, facts, stored = kept_recipe(gallery), gallery.fact("model"), gallery.fact("extractor versions")
    if not gallery.has_cache() or any(
        recipe.extractor(t).version not in {None, stored.get(t)} for t in recipe.traits
    ):
        return None
    classifiers = {}
    for trait in facts["traits"]:
        settings = gallery.fitted(trait)
        decider: float | Calibration
        if "threshold" in settings:
            decider = float(settings["threshold"])
        else:
            strangers, pairs, genuine, qualities = (settings[name] for name in _CALIBRATION)
            decider = Calibration(recipe.scorer(trait).prior, strangers, float(pairs), genuine, qualities)
        state = gallery.fitted(_SCORER.format(trait)) if trait in scoring else {}
        classifiers[trait] = Classifier(state, settings["people"], decider, float(settings["seconds"]))
    held_out = {voter: Share(*counts) for voter, counts in facts["held out"].items()}
    learned = {}
    for node in (node for node in recipe.fusion if node.learns and node.name in held_out):
        from polytrait.fusion.nodes import FittedNode

        learned[node.name] = FittedNode(node, gallery.fitted(node.name))
    return Model(recipe, facts["people"], classifiers, held_out, learned)
