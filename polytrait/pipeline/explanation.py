"""Showing an attempt beside what it matched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from polytrait.errors import PolytraitError
from polytrait.files import PathLike
from polytrait.gallery.store import reading
from polytrait.matchers.showing import likest, side_by_side
from polytrait.pipeline.answers import Answer
from polytrait.pipeline.extraction import Evidence
from polytrait.pipeline.keeping import kept_templates
from polytrait.pipeline.recipe import Recipe
from polytrait.preprocessing.decoding import decode
from polytrait.reports.explanation import Shown, shown, write_explanation

_MOST_SAMPLES = 3  # of one trait


@dataclass(frozen=True)
class Explanation:
    answer: Answer
    person: str | None  # whose samples are shown: the claimed person, else the leading candidate
    pictures: Mapping[str, Sequence[Sequence[Shown]]]  # for each trait, a row for each of its samples

    def write(self, output: PathLike) -> None:
        """As an HTML page that needs no other file."""
        if Path(output).suffix.lower() not in {".html", ".htm"}:
            raise PolytraitError(f"{output}: the name must end in .html")
        write_explanation(self.answer, self.person, self.pictures, Path(output))


def explain_answer(
    answer: Answer, claimed: str | None, recipe: Recipe, evidence: Evidence, gallery: Path
) -> Explanation:
    person, pairs = claimed or next((candidate.person for candidate in answer.candidates), None), []
    # All in one reading, since the person may be removed at any moment.
    with reading(gallery) as reader:
        stored = reader.samples(name=[] if person is None else [person])
        own = list(zip(stored, kept_templates(reader, recipe, stored), strict=True))
        for trait in answer.traits:
            enrolled = {
                sample: result.templates[trait] for sample, result in own if trait in result.templates
            }
            for place, probe in list(evidence.templates(trait).items())[: _MOST_SAMPLES * bool(enrolled)]:
                match = list(enrolled)[likest(recipe.scorer(trait), probe, list(enrolled.values()))]
                pairs.append((trait, evidence.samples[place].sample, reader.pngs(match.id)))
    pictures: dict[str, list[list[Shown]]] = {}
    for trait, sample, pngs in pairs:
        stages = side_by_side(
            recipe.extractor(trait), recipe.scorer(trait), sample.read(), list(map(decode, pngs))
        )
        pictures.setdefault(trait, []).append(list(map(shown, stages)))
    return Explanation(answer, person, pictures)
