"""What a gallery holds."""

import json
import math
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from polytrait.files import PathLike, natural_order
from polytrait.gallery.schema import FORMAT_VERSION
from polytrait.gallery.store import reading
from polytrait.gallery.tables import Reader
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

    def to_json(self) -> str:
        """On one line, with the number of people and of samples in place of their list."""
        samples: Counter[str] = Counter()
        for own in self.people.values():
            samples.update(own)
        settings = {name: asdict(setting) for name, setting in self.settings.items()}
        return json.dumps(vars(self) | {"people": len(self.people), "samples": samples, "settings": settings})


@dataclass(frozen=True)
class Person:
    person: str
    alias: str  # a random id, for logs
    samples: Mapping[str, int]  # by trait


@dataclass(frozen=True)
class People:
    total: int  # of those that match, of whom `people` may be a part
    people: Sequence[Person]


def info(gallery: PathLike | Gallery) -> GalleryInfo:
    """Describe a gallery: its recipe, people, thresholds and weights."""
    gallery = Gallery.of(gallery)
    model = gallery.outline
    with reading(gallery.place) as reader:
        held, notes = _holdings(reader, None), reader.fact("notes")
    people = {person: held[person] for person in model.people if person in held} | held
    return GalleryInfo(FORMAT_VERSION, model.recipe.name, people, settings_of(model), notes)


def people(gallery: PathLike, *, search: str = "", offset: int = 0, limit: int | None = None) -> People:
    """Those whose id holds `search` in any letter case, or whose alias it is; in natural order."""
    wanted = unicodedata.normalize("NFC", search.strip()).casefold()
    with reading(Path(gallery)) as reader:
        aliases = reader.aliases()
        names = sorted(
            (n for n, alias in aliases.items() if wanted in n.casefold() or wanted == alias),
            key=natural_order,
        )
        held = _holdings(reader, page := names[offset:][:limit])
    return People(len(names), [Person(name, aliases[name], held[name]) for name in page])


def _holdings(gallery: Reader, names: Collection[str] | None) -> dict[str, dict[str, int]]:
    held: dict[str, dict[str, int]] = {}
    for person, trait, count in gallery.holdings(names):
        held.setdefault(person, {})[trait] = count
    return held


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
