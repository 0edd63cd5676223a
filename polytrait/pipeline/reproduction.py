"""The paper's experiment, from samples to report."""

from dataclasses import replace

from polytrait.datasets.manifests import write_manifest
from polytrait.datasets.samples import Dataset, Sample, digest
from polytrait.datasets.sources import Source, read_source
from polytrait.datasets.splitting import seeded_split
from polytrait.errors import SampleError
from polytrait.files import PathLike, output_folder
from polytrait.pipeline.evaluation import labelled_attempts, measure, read_probes
from polytrait.pipeline.fitting import fit_model
from polytrait.pipeline.judging import Roster, judge
from polytrait.pipeline.parts import SCORERS
from polytrait.pipeline.recipe import load_recipe
from polytrait.pipeline.training import Training, extract_enrolment, fit_enrolment
from polytrait.reports.results import Results
from polytrait.reports.writing import write_report
from polytrait.work import run_all


def reproduce(source: Source, output: PathLike, *, all_classifiers: bool = False, seed: int = 0) -> Results:
    """Train the paper's system, test it, and write a report into the folder `output`. No gallery is kept.

    Args:
        source: As for `train`. If it has no split, a seeded one is made and saved as `split.csv`.
        output: The report's folder.
        all_classifiers: Also try each of the five classifiers on every trait.
        seed: Seeds the split, the classifiers and the choice of what is held out.
    """
    recipe, dataset, folder = load_recipe("paper"), read_source(source), output_folder(output)
    needs_split = not dataset.has_split
    if needs_split:
        dataset = seeded_split(_without_copies(dataset), seed)
    attempts = labelled_attempts(dataset)
    enrolment = list(extract_enrolment(dataset, recipe))
    probes = read_probes(
        attempts, dataset, recipe, {result.digest for result in enrolment if result.templates}
    )
    model = fit_enrolment(dataset, recipe, enrolment, seed)
    roster = Roster.of(model, ((result.sample.person, result.sample.trait) for result in enrolment))

    results = measure(model, dataset, probes, roster, [])
    by_majority = replace(model, recipe=replace(recipe, fusion=recipe.fusion.with_rule("majority")))
    results = replace(
        results,
        problems=[*Training.of(dataset, enrolment, model).warnings, *results.problems],
        majority=judge(by_majority, probes, roster),
        alternatives={
            scorer: judge(fit_model(recipe.with_scorer(scorer), enrolment, seed), probes, roster)
            for scorer in (SCORERS if all_classifiers else ())
        },
    )
    if needs_split:
        write_manifest(dataset, folder / "split.csv")
    write_report(results, folder)
    return results


def _without_copies(dataset: Dataset) -> Dataset:
    """A picture saved twice could fall on both sides of the split."""
    first: dict[object, Sample] = {}
    for sample, key in zip(
        dataset.samples, run_all(_content, dataset.samples, "Looking for copies"), strict=True
    ):
        first.setdefault(key or sample, sample)
    copies = len(dataset.samples) - len(first)
    notes = [f"Copies of other samples, which were left out: {copies}."] if copies else []
    return replace(dataset, samples=list(first.values()), notes=[*dataset.notes, *notes])


def _content(sample: Sample) -> str | None:
    try:
        return digest(sample.read())
    except SampleError:
        return None  # reported when the sample is used
