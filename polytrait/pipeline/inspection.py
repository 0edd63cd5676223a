"""Seeing what preprocessing makes of a sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from polytrait.datasets.sources import Image, read_sample
from polytrait.errors import SampleError
from polytrait.files import PathLike, refuse_overwriting
from polytrait.pipeline import DEFAULT_RECIPE
from polytrait.pipeline.extraction import refuse_blank
from polytrait.pipeline.recipe import recipe_with
from polytrait.preprocessing.chain import Stage
from polytrait.reports.figures import draw_stages, save_figure, to_png
from polytrait.traits import parse_trait


@dataclass(frozen=True)
class Inspection:
    """A chain's steps. A notebook shows it as a picture."""

    title: str
    stages: Sequence[Stage]
    problem: str | None  # why the chain stopped early

    def _repr_png_(self) -> bytes:
        return to_png(draw_stages(self.stages, self.title, self.problem))


def inspect(
    trait: str, image: Image, output: PathLike | None = None, *, recipe: PathLike = DEFAULT_RECIPE
) -> Inspection:
    """Run a trait's chain on a picture or a walk's folder, and draw each step into `output` if given."""
    loaded = recipe_with(trait := parse_trait(trait), recipe)
    sample = read_sample(trait, image)
    if output is not None:
        refuse_overwriting(Path(output), [sample.origin])
    try:
        frames = sample.read()
        refuse_blank(frames)
    except SampleError as error:
        raise type(error)(f"{sample.label}: {error}") from error
    stages, problem = [], None
    try:
        for stage in loaded.settled([trait]).extractor(trait).trace(frames):
            stages.append(stage)
    except SampleError as error:
        problem = str(error)
    inspection = Inspection(f"{trait}: {'/'.join(Path(sample.label).parts[-3:])}", stages, problem)
    if output is not None:
        save_figure(draw_stages(stages, inspection.title, problem), Path(output))
    return inspection
