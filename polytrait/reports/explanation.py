"""One answer and its evidence, as an HTML page that loads nothing."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from polytrait.files import write_text
from polytrait.preprocessing.chain import Stage
from polytrait.preprocessing.decoding import encode
from polytrait.preprocessing.resizing import shrink
from polytrait.reports.rendering import inline, render

_LONGEST_SIDE = 900


def write_explanation(
    answer: object, person: str | None, pictures: Mapping[str, Sequence[Sequence[Stage]]], output: Path
) -> None:
    """`pictures` has a row of stages for each sample of each trait."""
    rows = {
        trait: [
            [(s.name, inline(encode(shrink(s.view, side=_LONGEST_SIDE)))) for s in row] for row in samples
        ]
        for trait, samples in pictures.items()
    }
    write_text(output, render("explanation.html", answer=answer, person=person, pictures=rows))
