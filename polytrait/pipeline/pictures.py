"""Merging pictures into one, and turning one into a vector."""

from collections.abc import Sequence
from pathlib import Path

from polytrait.arrays import Array, Picture
from polytrait.datasets.sources import Image, read_picture, read_sample
from polytrait.datasets.spoofs import FINGER
from polytrait.errors import PolytraitError, SampleError
from polytrait.files import PathLike, refuse_overwriting, replacing
from polytrait.matchers.base import FixedLength
from polytrait.pipeline import DEFAULT_RECIPE
from polytrait.pipeline.extraction import extract, refuse_blank
from polytrait.pipeline.recipe import recipe_with
from polytrait.preprocessing.decoding import encode
from polytrait.traits import parse_trait

MAX_PICTURES = 16


def merge_mosaic(images: Sequence[Image], output: PathLike | None = None) -> Picture:
    """Join overlapping impressions of one finger, and write the mosaic to `output`, a PNG file, if given."""
    from polytrait.merging.mosaic import Impression, NoOverlapError, mosaic

    labels, pictures = _read(images, output, FINGER)
    impressions = []
    try:
        for picture in pictures:
            impressions.append(Impression.of(picture))
        return _written(mosaic(impressions), output)
    except SampleError as error:
        at_fault = error.number if isinstance(error, NoOverlapError) else len(impressions)
        raise SampleError(f"{labels[at_fault]}: {error}") from error


def merge_spectra(images: Sequence[Image], output: PathLike | None = None) -> Picture:
    """Fuse registered pictures of one scene in several bands, and write that to `output` if given."""
    from polytrait.merging.spectra import fuse_spectra

    labels, pictures = _read(images, output, "handwriting")  # the trait whose pictures are shrunk least
    for label, picture in zip(labels, pictures, strict=True):
        if picture.shape[:2] != pictures[0].shape[:2]:
            raise PolytraitError(f"{label}: is not the size of {labels[0]}; the pictures must be registered")
    return _written(fuse_spectra(pictures), output)


def _read(images: Sequence[Image], output: PathLike | None, trait: str) -> tuple[list[str], list[Picture]]:
    if isinstance(images, str) or not 2 <= len(images) <= MAX_PICTURES:
        raise PolytraitError(f"give from 2 to {MAX_PICTURES} pictures to merge")
    if output is not None:
        if Path(output).suffix.lower() != ".png":
            raise PolytraitError(f"{output}: the name must end in .png")
        refuse_overwriting(Path(output), images)
    labels, pictures = [], []
    for number, image in enumerate(images, 1):
        label, picture = read_picture(trait, image)
        labels.append(label if isinstance(image, str | Path) else f"picture {number}")
        pictures.append(picture)
        try:
            refuse_blank([picture])
        except SampleError as error:
            raise SampleError(f"{labels[-1]}: {error}") from error
    return labels, pictures


def _written(picture: Picture, output: PathLike | None) -> Picture:
    if output is not None:
        with replacing(Path(output)) as scratch:
            scratch.write_bytes(encode(picture))
    return picture


def features(trait: str, image: Image, *, recipe: PathLike = DEFAULT_RECIPE) -> Array:
    """A sample's template as a vector of unit length, for `fuse_features`. Minutiae have no fixed length."""
    loaded = recipe_with(trait := parse_trait(trait), recipe)
    result = extract(read_sample(trait, image), recipe=loaded.settled([trait]), traits=[trait], hashed=False)
    if problem := result.problems.get(trait):
        raise SampleError(f"{result.sample.label}: {problem}")
    if not isinstance(template := result.templates[trait], FixedLength):
        raise PolytraitError(f"{recipe}: its {trait} templates have no fixed length")
    return template.pooled([template])
