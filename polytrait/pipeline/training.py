"""Training a gallery."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from polytrait.datasets.samples import Dataset, Sample
from polytrait.datasets.sources import Source, read_source
from polytrait.datasets.synthetic.marking import notes_with_warning
from polytrait.errors import PolytraitError
from polytrait.files import PathLike
from polytrait.gallery.drafts import drafting
from polytrait.gallery.store import changing
from polytrait.gallery.tables import Writer
from polytrait.pipeline import DEFAULT_RECIPE
from polytrait.pipeline.duplicates import MOST_SEARCHED, find_duplicates
from polytrait.pipeline.extraction import Extracted, extract_all
from polytrait.pipeline.fitting import fit_model
from polytrait.pipeline.keeping import keep_model, keep_templates, kept_model, kept_recipe
from polytrait.pipeline.large import fit_stored, scales
from polytrait.pipeline.model import Model
from polytrait.pipeline.recipe import Recipe, load_recipe
from polytrait.pipeline.resuming import store_enrolment
from polytrait.traits import TRAITS, feeding

# The paper's classifiers need every distance between a trait's samples at once.
MAX_SAMPLES_PER_TRAIT = 10_000
MAX_SCALING_SAMPLES = 2_000_000


class NobodyEnrolledError(PolytraitError):
    """No sample of a source could be used."""


@dataclass(frozen=True)
class Training:
    """What `train` did."""

    people: Sequence[str]
    samples: int
    unusable: Sequence[str]  # each names the sample and the cause
    left_out: Sequence[str]  # people with no usable sample
    undecided: Sequence[str]  # traits with too few people to set a threshold, which always answer unknown
    strict: Sequence[str]  # traits with one sample a person, whose thresholds pass little but copies
    notes: Sequence[str]  # such as that no face weights were found
    duplicates: Sequence[tuple[str, str]] = ()  # two names that seem to be one person

    @classmethod
    def of(cls, dataset: Dataset, enrolment: Sequence[Extracted], model: Model) -> "Training":
        named = {*dataset.empty, *(result.sample.person for result in enrolment)}
        counts = Counter((trait, result.sample.person) for result in enrolment for trait in result.templates)
        repeated = {trait for (trait, _), count in counts.items() if count > 1}
        return cls(
            people=model.people,
            samples=sum(bool(result.templates) for result in enrolment),
            unusable=[problem for result in enrolment for problem in problems_of(result)],
            left_out=sorted(named - set(model.people)),
            undecided=[trait for trait, fitted in model.classifiers.items() if not fitted.can_decide],
            strict=[
                t
                for t, fitted in model.classifiers.items()
                if fitted.can_decide and not model.recipe.fusion.is_calibrated and t not in repeated
            ],
            notes=model.recipe.warnings,
        )

    @property
    def warnings(self) -> list[str]:
        return [
            *self.notes,
            *(f"Not used: {problem}" for problem in self.unusable),
            *(f"{one} and {other} seem to be the same person." for one, other in self.duplicates),
            *(f"Left out for want of a usable sample: {person}" for person in self.left_out),
            *(f"{trait} always answers unknown: its threshold needs two people." for trait in self.undecided),
            *(f"{trait} will refuse most attempts: enrol two samples a person." for trait in self.strict),
        ]


def train(
    source: Source,
    gallery: PathLike,
    *,
    recipe: PathLike | Recipe = DEFAULT_RECIPE,
    force: bool = False,
    seed: int = 0,
) -> Training:
    """Enrol everyone in `source`, fit the recipe on them, and write the gallery.

    If it is interrupted, the same call goes on from the samples that were already read.

    Args:
        source: A manifest (its `enroll` rows), a folder of people, a gallery, or `{person: samples}`.
        gallery: The file to write.
        recipe: A built-in recipe's name, or a TOML file.
        force: Replace `gallery` if it exists.
        seed: Seeds the classifiers and the choice of what is held out.
    """
    recipe = recipe if isinstance(recipe, Recipe) else load_recipe(recipe)
    path = Path(gallery)
    if (
        force
        and isinstance(source, str | os.PathLike)
        and Path(source).exists()
        and path.exists()
        and path.samefile(source)
    ):
        with changing(path) as writer:
            dataset, enrolment, model = rebuild(writer, recipe, seed)
            duplicates = find_duplicates(model, writer, writer.samples())
    else:
        with drafting(path, overwrite=force) as draft:
            dataset = read_source(source)
            recipe = recipe.settled(dataset.enrolled_traits())
            enrolment, stored = store_enrolment(_within_limit(dataset, recipe), recipe, draft)
            _refuse_nobody(dataset, enrolment)
            model = fit_stored(draft, recipe, stored, seed)
            duplicates = find_duplicates(model, draft, stored)
            keep_model(model, draft)
            draft.set_fact("seed", seed)
            draft.set_fact("notes", notes_with_warning(dataset.notes, model.people))
    training = replace(Training.of(dataset, enrolment, model), duplicates=duplicates)
    if len(model.people) <= MOST_SEARCHED:
        return training
    unsearched = f"Among over {MOST_SEARCHED} people, only copies of one picture show who is enrolled twice."
    return replace(training, notes=[*training.notes, unsearched])


class Rebuilt(NamedTuple):
    dataset: Dataset
    enrolment: list[Extracted]
    model: Model


def rebuild(gallery: Writer, recipe: Recipe, seed: int) -> Rebuilt:
    """Make every template and the model again, from the gallery's own samples."""
    stored = gallery.samples()
    dataset = Dataset(str(gallery.path), list(map(Sample.of, stored)))
    recipe = recipe.settled({sample.trait for sample in stored})
    # Nothing is written until all is read: the samples are read through other connections.
    enrolment = list(extract_enrolment(dataset, recipe)) if stored else []
    _refuse_nobody(dataset, enrolment)
    gallery.empty_cache()
    for sample, result in zip(stored, enrolment, strict=True):
        keep_templates(sample, result, gallery)
    keep_model(model := fit_stored(gallery, recipe, stored, seed), gallery)
    gallery.set_fact("seed", seed)
    return Rebuilt(dataset, enrolment, model)


def current_model(gallery: Writer) -> Model:
    """The stored model, rebuilt first if an extractor has changed since."""
    return kept_model(gallery) or rebuild(gallery, kept_recipe(gallery), gallery.fact("seed")).model


def check_size(where: object, recipe: Recipe, counts: Counter[str]) -> None:
    """From the number of samples of each trait."""
    count, trait = max((sum(counts[label] for label in feeding(trait)), trait) for trait in TRAITS)
    limit = MAX_SCALING_SAMPLES if scales(recipe) else MAX_SAMPLES_PER_TRAIT
    if count > limit:
        raise PolytraitError(f"{where}: {count} {trait} samples are over the limit of {limit}")


def _within_limit(dataset: Dataset, recipe: Recipe) -> list[Sample]:
    samples = dataset.enrolment()
    check_size(dataset.name, recipe, Counter(sample.trait for sample in samples))
    return samples


def extract_enrolment(dataset: Dataset, recipe: Recipe) -> Iterator[Extracted]:
    return extract_all(
        _within_limit(dataset, recipe), "Reading enrolment", recipe=recipe, traits=recipe.traits
    )


def fit_enrolment(dataset: Dataset, recipe: Recipe, enrolment: Sequence[Extracted], seed: int) -> Model:
    _refuse_nobody(dataset, enrolment)
    return fit_model(recipe, enrolment, seed)


def _refuse_nobody(dataset: Dataset, enrolment: Sequence[Extracted]) -> None:
    if enrolment and not any(result.templates for result in enrolment):
        first = problems_of(enrolment[0])[0]
        raise NobodyEnrolledError(
            f"{dataset.name}: nobody has a usable sample; the first of {len(enrolment)} is {first}"
        )


def problems_of(result: Extracted) -> list[str]:
    label = result.sample.label
    if result.templates:
        return [
            f"{label}: {cause} (still used for {', '.join(result.templates)})"
            for cause in result.problems.values()
        ]
    causes = dict.fromkeys(map(str, result.problems.values())) or [f"the recipe has no {result.sample.trait}"]
    return [f"{label}: {'; '.join(causes)}"]
