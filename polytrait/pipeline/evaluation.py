"""Measuring a gallery on probes whose people are known."""

from collections.abc import Collection, Sequence
from pathlib import Path

from polytrait.datasets.samples import Attempt, Dataset
from polytrait.datasets.sources import Source, read_source
from polytrait.datasets.synthetic.marking import notes_with_warning
from polytrait.errors import PolytraitError
from polytrait.files import PathLike, output_folder
from polytrait.gallery.store import reading
from polytrait.pipeline.description import settings_of
from polytrait.pipeline.extraction import Evidence, gather_evidence
from polytrait.pipeline.identification import Gallery, checked_rate
from polytrait.pipeline.judging import Roster, judge
from polytrait.pipeline.model import Model
from polytrait.pipeline.network_scorer import PLATEAU, SWEEP
from polytrait.pipeline.recipe import Recipe
from polytrait.reports.results import Results, Sweep
from polytrait.reports.writing import write_report
from polytrait.superclassifiers.opinions import ANYONE, Question
from polytrait.traits import TRAITS


def evaluate(gallery: PathLike, source: Source, output: PathLike, *, fpir: float | None = None) -> Results:
    """Identify the source's probes, and write a report on the answers into the folder `output`.

    People who are not in the gallery are strangers. A probe that is an enrolled sample is refused.
    `fpir` is as for `identify`.
    """
    loaded, dataset = Gallery(gallery), read_source(source)
    model = loaded.model
    question = Question(checked_rate(fpir, model, gallery))
    attempts, folder = labelled_attempts(dataset), output_folder(output)
    with reading(loaded.path) as reader:
        stored, notes = reader.samples(), reader.fact("notes")
    probes = read_probes(attempts, dataset, model.recipe, {sample.digest for sample in stored})
    roster = Roster.of(model, ((sample.person, sample.trait) for sample in stored))
    results = measure(model, dataset, probes, roster, notes, question)
    write_report(results, folder)
    return results


def labelled_attempts(dataset: Dataset) -> list[Attempt]:
    attempts = dataset.attempts()
    for attempt in attempts:
        if len(people := sorted({sample.person for sample in attempt.samples})) > 1:
            raise PolytraitError(
                f"{dataset.name}: attempt {attempt.name!r} has samples of both {people[0]} and {people[1]}; "
                "give each attempt a name of its own"
            )
    return attempts


def read_probes(
    attempts: Sequence[Attempt], dataset: Dataset, recipe: Recipe, enrolled: Collection[str]
) -> list[Evidence]:
    """`enrolled` has the digests of the enrolled samples."""
    probes = []
    for evidence in gather_evidence(attempts, recipe, recipe.traits, hashed=True):
        for result in evidence.samples:
            if result.digest in enrolled:
                raise PolytraitError(f"{dataset.name}: the probe {result.sample.label} is an enrolled sample")
        probes.append(evidence)
    return probes


def measure(
    model: Model,
    dataset: Dataset,
    probes: Sequence[Evidence],
    roster: Roster,
    notes: Sequence[str],
    question: Question = ANYONE,
) -> Results:
    outcomes, without = judge(model, probes, roster, question)
    if not outcomes:
        raise PolytraitError(
            f"{dataset.name}: no probe is of an enrolled trait ({', '.join(model.classifiers)})"
        )
    notes = notes_with_warning([*notes, *dataset.notes], roster.people)
    if absent := [trait for trait in TRAITS if trait not in outcomes]:
        notes.append(f"Absent, for want of enrolled samples or of probes: {', '.join(absent)}.")
    if (final := outcomes[model.recipe.fusion.name].decisions).strangers_accepted.total == 0:
        notes.append("No probe is a stranger's, so nothing here shows how many strangers would be accepted.")
    if final.rank_1.total == 0:
        notes.append("No probe is an enrolled person's. Check that the person ids are those of the gallery.")
    problems = (
        problem for evidence in probes for trait in model.classifiers for problem in evidence.problems(trait)
    )
    return Results(
        source=Path(dataset.name).name,
        recipe=model.recipe.name,
        people=roster.people,
        settings=settings_of(model),
        outcomes=outcomes,
        sweeps={
            t: Sweep(c.state[SWEEP], c.state[PLATEAU])
            for t, c in model.classifiers.items()
            if SWEEP in c.state
        },
        notes=notes,
        fpir=question.fpir if model.recipe.fusion.is_calibrated else None,
        without=without,
        problems=list(dict.fromkeys(problems)),
    )
