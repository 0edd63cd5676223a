"""Seeing what preprocessing makes of a sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from polytrait.datasets.sources import Image, read_samples
from polytrait.errors import PolytraitError, SampleError
from polytrait.files import PathLike, refuse_overwriting
from polytrait.pipeline import DEFAULT_RECIPE
from polytrait.pipeline.extraction import refuse_blank
from polytrait.pipeline.recipe import load_recipe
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
    trait, loaded = parse_trait(trait), load_recipe(recipe)
    if trait not in loaded.traits:
        raise PolytraitError(f"{recipe}: the recipe has no {trait}")
    sample, *others = read_samples({trait: image})
    if others:
        raise PolytraitError(f"{image}: holds {len(others) + 1} samples; name one")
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
