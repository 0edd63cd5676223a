"""One answer and its evidence, as an HTML page that loads nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from polytrait.files import write_text
from polytrait.preprocessing.chain import Stage
from polytrait.preprocessing.decoding import encode
from polytrait.preprocessing.resizing import shrink
from polytrait.reports.rendering import inline, render

_LONGEST_SIDE = 900


@dataclass(frozen=True)
class Shown:
    caption: str
    url: str  # a PNG, as a data URL


def shown(stage: Stage) -> Shown:
    return Shown(stage.name, inline(encode(shrink(stage.view, side=_LONGEST_SIDE))))


def write_explanation(
    answer: object, person: str | None, pictures: Mapping[str, Sequence[Sequence[Shown]]], output: Path
) -> None:
    write_text(output, render("explanation.html", answer=answer, person=person, pictures=pictures))
