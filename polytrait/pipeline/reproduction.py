"""The paper's experiment, from samples to report."""

from dataclasses import replace

from polytrait.datasets.manifests import write_manifest
from polytrait.datasets.samples import Dataset, Sample, digest
from polytrait.datasets.sources import Source, read_source
from polytrait.datasets.splitting import seeded_split
from polytrait.errors import SampleError
from polytrait.files import PathLike, output_folder
from polytrait.pipeline import DEFAULT_RECIPE
from polytrait.pipeline.evaluation import labelled_attempts, measure, read_probes
from polytrait.pipeline.fitting import fit_model
from polytrait.pipeline.judging import Roster, judge
from polytrait.pipeline.model import Model
from polytrait.pipeline.parts import SCORERS
from polytrait.pipeline.recipe import Recipe, load_recipe
from polytrait.pipeline.training import NobodyEnrolledError, Training, extract_enrolment, fit_enrolment
from polytrait.reports.results import Outcome, Results
from polytrait.reports.writing import write_report
from polytrait.work import run_all


class _Experiment:
    """A recipe trained on a data set's enrolment, and that set's probes as it reads them."""

    def __init__(self, dataset: Dataset, recipe: Recipe, seed: int) -> None:
        attempts, recipe = labelled_attempts(dataset), recipe.settled(dataset.enrolled_traits())
        self.dataset, self.enrolment = dataset, list(extract_enrolment(dataset, recipe))
        self.probes = read_probes(
            attempts, dataset, recipe, {r.digest for r in self.enrolment if r.templates}
        )
        self.model = fit_enrolment(dataset, recipe, self.enrolment, seed)
        self.roster = Roster.of(self.model, ((r.sample.person, r.sample.trait) for r in self.enrolment))

    def results(self) -> Results:
        results = measure(self.model, self.dataset, self.probes, self.roster, [])
        warnings = Training.of(self.dataset, self.enrolment, self.model).warnings
        return replace(results, problems=[*warnings, *results.problems])

    def judge(self, model: Model) -> dict[str, Outcome]:
        return judge(model, self.probes, self.roster)[0]


def reproduce(source: Source, output: PathLike, *, all_classifiers: bool = False, seed: int = 0) -> Results:
    """Train and test the paper's system, with the default recipe beside it, and write a report.

    Args:
        source: As for `train`. If it has no split, a seeded one is made and saved as `split.csv`.
        output: The report's folder. No gallery is kept.
        all_classifiers: Also try each of the five classifiers on every trait.
        seed: Seeds the split, the classifiers and the choice of what is held out.
    """
    dataset, folder = read_source(source), output_folder(output)
    needs_split = not dataset.has_split
    if needs_split:
        dataset = seeded_split(_without_copies(dataset), seed)
    paper = _Experiment(dataset, load_recipe("paper"), seed)
    recipe, results = paper.model.recipe, paper.results()
    by_majority = replace(paper.model, recipe=replace(recipe, fusion=recipe.fusion.with_rule("majority")))
    results = replace(
        results,
        majority=paper.judge(by_majority),
        alternatives={
            scorer: paper.judge(fit_model(recipe.with_scorer(scorer), paper.enrolment, seed))
            for scorer in (SCORERS if all_classifiers else ())
        },
    )
    try:
        results = replace(results, beside=_Experiment(dataset, load_recipe(DEFAULT_RECIPE), seed).results())
    except NobodyEnrolledError as error:
        results = replace(
            results, notes=[*results.notes, f"The {DEFAULT_RECIPE} recipe could not run: {error}"]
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
