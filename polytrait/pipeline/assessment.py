"""How fit samples are for enrolment, before anything is stored."""

from collections.abc import Sequence
from dataclasses import dataclass

from polytrait.datasets.sources import Samples, read_attempt
from polytrait.files import PathLike
from polytrait.pipeline.extraction import Extracted, extract_all
from polytrait.pipeline.identification import Gallery
from polytrait.pipeline.model import mean_quality


@dataclass(frozen=True)
class Assessment:
    sample: str
    trait: str
    is_usable: bool
    quality: float | None  # from 0 to 1, where the recipe measures one
    problem: str | None


def assess(gallery: PathLike | Gallery, samples: Samples) -> Sequence[Assessment]:
    """Read each sample as `enroll` would, with the gallery's liveness model if it has one."""
    gallery, attempt = Gallery.of(gallery), read_attempt(samples)
    recipe = gallery.outline.recipe.settled({sample.trait for sample in attempt.samples})
    results = extract_all(
        attempt.samples, None, recipe=recipe, traits=recipe.traits, detector=gallery.detector
    )
    return list(map(_assessment, results))


def _assessment(result: Extracted) -> Assessment:
    sample, causes = result.sample, dict.fromkeys(map(str, result.problems.values()))
    problem = "; ".join(causes) or (None if result.templates else f"the recipe has no {sample.trait}")
    quality = mean_quality(list(result.templates.values()))
    return Assessment(sample.label, sample.trait, bool(result.templates), quality, problem)
