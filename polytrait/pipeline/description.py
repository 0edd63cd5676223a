"""What a gallery holds."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from polytrait.files import PathLike
from polytrait.gallery.store import FORMAT_VERSION, reading
from polytrait.pipeline.identification import Gallery
from polytrait.pipeline.model import Model
from polytrait.reports.results import Setting
from polytrait.scores.tails import prior_share
from polytrait.superclassifiers.calibration import Calibration


@dataclass(frozen=True)
class GalleryInfo:
    format_version: int
    recipe: str
    people: Mapping[str, Mapping[str, int]]  # each person's number of stored samples, by trait
    settings: Mapping[str, Setting]  # by trait and super-classifier
    notes: Sequence[str]


def info(gallery: PathLike) -> GalleryInfo:
    """Describe a gallery: its recipe, people, thresholds and weights."""
    loaded = Gallery(gallery)
    with reading(loaded.path) as reader:
        samples, notes = reader.samples(), reader.fact("notes")
    people: dict[str, Counter[str]] = {person: Counter() for person in loaded.model.people}
    for sample in samples:
        people.setdefault(sample.person, Counter())[sample.trait] += 1
    counts = {person: dict(traits) for person, traits in people.items()}
    return GalleryInfo(FORMAT_VERSION, loaded.model.recipe.name, counts, settings_of(loaded.model), notes)


def settings_of(model: Model) -> dict[str, Setting]:
    """For every voter that has anything enrolled, each after its own voters."""
    fusion = model.recipe.fusion
    weights = {
        name: weight for group in fusion.groups for name, weight in group.weights(model.accuracies).items()
    }
    settings = {}
    for node in fusion:
        if below := [model.classifiers[trait] for trait in node.traits if trait in model.classifiers]:
            decider = None if node.voters else below[0].decider
            settings[node.name] = Setting(
                method=node.rule or model.recipe.traits[node.name].method,
                is_group=bool(node.voters),
                people=len({int(person) for classifier in below for person in classifier.people}),
                threshold=decider if isinstance(decider, float) and math.isfinite(decider) else None,
                basis=_basis(decider) if isinstance(decider, Calibration) else None,
                held_out=model.held_out[node.name],
                weight=weights.get(node.name),
                training_seconds=sum(classifier.seconds for classifier in below),
            )
    return settings


def _basis(calibration: Calibration) -> str:
    if calibration.tail == calibration.prior.strangers:
        return "the matcher's prior alone"
    return (
        f"{len(calibration.strangers)} strangers' scores from {calibration.pairs:.0f} pairs; "
        f"prior {prior_share(calibration.pairs):.0%}"
    )
