"""Everything that the API accepts as a source of people, or as one attempt's samples."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.datasets.folders import read_person, sample_paths, subfolders
from polytrait.datasets.manifests import read_manifest
from polytrait.datasets.samples import Attempt, Dataset, Encoded, Frame, Sample, parse_person
from polytrait.errors import PolytraitError, SampleError
from polytrait.files import PathLike
from polytrait.gallery.store import is_database, reading
from polytrait.preprocessing.decoding import picture_files
from polytrait.traits import SEQUENCES, parse_trait

Image: TypeAlias = PathLike | Encoded | Array

Samples: TypeAlias = PathLike | Mapping[str, Image | Sequence[Image | Sequence[Image]]]
"""One person's folder, or for each trait a sample or a list of them.

A walk is a folder, a (frames, height, width) array, or a list of frames inside the list of samples.
"""

Source: TypeAlias = PathLike | Mapping[str, Samples] | Dataset
"""A manifest, a folder of people, a gallery, or each person's samples."""


def read_source(source: Source, *, need_people: bool = True) -> Dataset:
    if isinstance(source, Dataset):
        return source
    if isinstance(source, Mapping):
        return _of_people("the given samples", source)
    path = Path(source)
    if not path.exists():
        raise PolytraitError(f"{path}: no such manifest, folder or gallery")
    if path.is_dir():
        return _of_people(str(path), {inner.name: inner for inner in subfolders(path)})
    if not is_database(path):
        return read_manifest(path, need_people=need_people)
    with reading(path) as gallery:
        stored = map(Sample.of, gallery.samples())
        return Dataset(str(path), _in_attempts(stored), gallery.fact("notes"))


def _of_people(name: str, given: Mapping[str, Samples]) -> Dataset:
    """Two spellings of one id are one person."""
    people: dict[str, list[Sample]] = defaultdict(list)
    for spelling, own in given.items():
        person = parse_person(spelling, name)
        people[person] += (replace(sample, person=person) for sample in read_samples(own, f" of {person}"))
    samples = _in_attempts(sample for own in people.values() for sample in own)
    return Dataset(name, samples, empty=[person for person, own in people.items() if not own])


def _in_attempts(samples: Iterable[Sample]) -> list[Sample]:
    """Put a person's n-th sample of every trait in their n-th attempt."""
    seen: Counter[tuple[str, str]] = Counter()
    numbered = []
    for sample in samples:
        seen[sample.person, sample.trait] += 1
        numbered.append(replace(sample, attempt=f"{sample.person}-{seen[sample.person, sample.trait]}"))
    return numbered


def read_attempt(samples: Samples) -> Attempt:
    """Samples that a caller names one by one, so that a missing file is an error."""
    name = "attempt" if isinstance(samples, Mapping) else Path(os.path.abspath(samples)).name  # noqa: PTH100
    attempt = Attempt(name, read_samples(samples))
    if not attempt.samples:
        raise PolytraitError(
            "no samples were given" if isinstance(samples, Mapping) else f"{samples}: holds no samples"
        )
    for sample in attempt.samples:
        if isinstance(sample.origin, Path) and not os.path.lexists(sample.origin):
            raise PolytraitError(f"{sample.label}: no such file")
    return attempt


def read_sample(trait: str, image: Image) -> Sample:
    sample, *others = read_samples({trait: image})
    if others:
        raise PolytraitError(f"{image}: holds {len(others) + 1} samples; name one")
    return sample


def read_picture(trait: str, image: Image) -> tuple[str, Picture]:
    """What messages call it, and its pixels."""
    sample = read_sample(trait, image)
    try:
        return sample.label, sample.read()[0]
    except SampleError as error:
        raise type(error)(f"{sample.label}: {error}") from error


def read_samples(samples: Samples, whose: str = "") -> list[Sample]:
    """`whose` ends the labels of arrays, which have no file name."""
    if not isinstance(samples, Mapping):
        return read_person(Path(samples))
    found: list[Sample] = []
    for name, given in samples.items():
        trait = parse_trait(name)
        items = given if isinstance(given, list | tuple) else [given]
        for number, item in enumerate(items, 1):
            found += _samples_of(trait, item, f"{trait} array {number}{whose}")
    return found


def _samples_of(trait: str, item: object, label: str) -> Iterator[Sample]:
    is_sequence = trait in SEQUENCES
    if isinstance(item, str | os.PathLike):
        path = Path(item)
        holds_samples = path.is_dir() and not (is_sequence and picture_files(path))
        for inner in (sample_paths(path, trait) if holds_samples else []) or [path]:
            yield Sample(trait, inner, str(inner))
    elif isinstance(item, Encoded):
        yield Sample(trait, item, item.name)
    elif is_sequence and isinstance(item, list | tuple):
        folder = item[0].name.rpartition("/")[0] or trait if item and isinstance(item[0], Encoded) else label
        yield Sample(trait, tuple(map(_frame, item)), folder)
    else:
        pixels = np.asarray(item)
        is_stack = is_sequence and pixels.ndim >= 3 and pixels.shape[2] > 4
        yield Sample(trait, tuple(pixels) if is_stack else (pixels,), label)


def _frame(item: Image) -> Frame:
    if isinstance(item, Encoded):
        return item
    return Path(item).absolute() if isinstance(item, str | os.PathLike) else np.asarray(item)
