"""Training a gallery."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from polytrait.datasets.samples import Dataset
from polytrait.datasets.sources import Source, read_source
from polytrait.datasets.synthetic.marking import notes_with_warning
from polytrait.errors import PolytraitError
from polytrait.files import PathLike
from polytrait.gallery.store import StoredSample, creating
from polytrait.pipeline import DEFAULT_RECIPE
from polytrait.pipeline.extraction import Extracted, extract
from polytrait.pipeline.fitting import fit_model
from polytrait.pipeline.model import Model, save_model
from polytrait.pipeline.recipe import Recipe, load_recipe
from polytrait.traits import fed_by
from polytrait.work import run_all

# The paper's classifiers need every distance between a trait's samples at once.
MAX_SAMPLES_PER_TRAIT = 10_000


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

    @classmethod
    def of(cls, dataset: Dataset, enrolment: Sequence[Extracted], model: Model) -> "Training":
        named = {*dataset.empty, *(result.sample.person for result in enrolment)}
        counts = Counter((trait, result.sample.person) for result in enrolment for trait in result.templates)
        repeated = {trait for (trait, _), count in counts.items() if count > 1}
        return cls(
            people=model.people,
            samples=sum(bool(result.templates) for result in enrolment),
            unusable=[problem for result in enrolment for problem in _problems(result)],
            left_out=sorted(named - set(model.people)),
            undecided=[trait for trait, fitted in model.classifiers.items() if not fitted.can_decide],
            strict=[
                t
                for t, fitted in model.classifiers.items()
                if fitted.can_decide and fitted.tail is None and t not in repeated
            ],
            notes=model.recipe.warnings,
        )

    @property
    def warnings(self) -> list[str]:
        return [
            *self.notes,
            *(f"Not used: {problem}" for problem in self.unusable),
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

    Args:
        source: A manifest (its `enroll` rows), a folder of people, a gallery, or `{person: samples}`.
        gallery: The file to write.
        recipe: A built-in recipe's name, or a TOML file.
        force: Replace `gallery` if it exists.
        seed: Seeds the classifiers and the choice of what is held out.
    """
    recipe = recipe if isinstance(recipe, Recipe) else load_recipe(recipe)
    with creating(Path(gallery), overwrite=force) as writer:
        dataset = read_source(source)
        recipe = recipe.settled(dataset.enrolled_traits())
        enrolment = []
        for result in extract_enrolment(dataset, recipe, keep=True):
            # What a gallery already holds stays, used or not: its owner may have no other copy.
            if result.templates or isinstance(result.sample.origin, StoredSample):
                writer.add_sample(result.sample.person, result.sample.trait, result.digest, result.pngs)
            enrolment.append(replace(result, pngs=[]))
        model = fit_enrolment(dataset, recipe, enrolment, seed)
        save_model(model, writer)
        writer.add_fact("seed", seed)
        writer.add_fact("notes", notes_with_warning(dataset.notes, model.people))
    return Training.of(dataset, enrolment, model)


def extract_enrolment(dataset: Dataset, recipe: Recipe, *, keep: bool = False) -> Iterator[Extracted]:
    samples = dataset.enrolment()
    trait, count = Counter(fed for sample in samples for fed in fed_by(sample.trait)).most_common(1)[0]
    if count > MAX_SAMPLES_PER_TRAIT:
        raise PolytraitError(
            f"{dataset.name}: {count} {trait} samples are over the limit of {MAX_SAMPLES_PER_TRAIT}"
        )
    return run_all(
        partial(extract, recipe=recipe, traits=recipe.traits, keep=keep), samples, "Reading enrolment"
    )


def fit_enrolment(dataset: Dataset, recipe: Recipe, enrolment: Sequence[Extracted], seed: int) -> Model:
    if not any(result.templates for result in enrolment):
        first = _problems(enrolment[0])[0]
        raise NobodyEnrolledError(
            f"{dataset.name}: nobody has a usable sample; the first of {len(enrolment)} is {first}"
        )
    return fit_model(recipe, enrolment, seed)


def _problems(result: Extracted) -> list[str]:
    label = result.sample.label
    if result.templates:
        return [
            f"{label}: {cause} (still used for {', '.join(result.templates)})"
            for cause in result.problems.values()
        ]
    causes = dict.fromkeys(map(str, result.problems.values())) or [f"the recipe has no {result.sample.trait}"]
    return [f"{label}: {'; '.join(causes)}"]
