"""Showing an attempt beside what it matched."""

from pathlib import Path

from polytrait.errors import PolytraitError
from polytrait.gallery.store import reading
from polytrait.matchers.showing import likest, side_by_side
from polytrait.pipeline.answering import Request
from polytrait.pipeline.answers import Answer
from polytrait.pipeline.extraction import Evidence
from polytrait.pipeline.keeping import kept_templates
from polytrait.reports.explanation import write_explanation

_MOST_SAMPLES = 3  # of one trait


def explain_answer(answer: Answer, request: Request, evidence: Evidence, gallery: Path, output: Path) -> None:
    """Beside the claimed person if there is one, else the leading candidate."""
    if output.suffix.lower() not in {".html", ".htm"}:
        raise PolytraitError(f"{output}: the name must end in .html")
    recipe, claimed = request.model.recipe, request.question.claimed
    leader = next((candidate.person for candidate in answer.candidates), None)
    person = leader if claimed is None else request.model.people[claimed]
    with reading(gallery) as reader:
        own = kept_templates(reader, recipe, reader.samples(name=[] if person is None else [person]))
    pictures = {}
    for trait in answer.traits:
        enrolled = [result for result in own if trait in result.templates]
        if enrolled and (probes := list(evidence.templates(trait).items())[:_MOST_SAMPLES]):
            scorer, templates = recipe.scorer(trait), [result.templates[trait] for result in enrolled]
            pictures[trait] = [
                side_by_side(
                    recipe.extractor(trait),
                    scorer,
                    evidence.samples[place].sample.read(),
                    enrolled[likest(scorer, probe, templates)].sample.read(),
                )
                for place, probe in probes
            ]
    write_explanation(answer, person, pictures, output)
