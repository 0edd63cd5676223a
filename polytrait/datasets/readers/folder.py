"""Any other set, laid out as `<person>/<files>` or `<person>/<trait>/<files>`."""

from contextlib import suppress
from pathlib import Path

from polytrait.datasets.folders import sample_paths, subfolders
from polytrait.datasets.readers.base import PublicSet
from polytrait.datasets.splitting import halves
from polytrait.errors import PolytraitError
from polytrait.traits import parse_trait


def read(root: Path, trait: str) -> PublicSet:
    return PublicSet(
        [halves(_samples(person, trait)) for person in subfolders(root)],
        f"the folder {root.absolute().name}, not the paper's set. "
        "The first half of each person's samples enrol and the others probe.",
    )


def _samples(person: Path, trait: str) -> list[Path]:
    by_trait = {}
    for inner in subfolders(person):
        with suppress(PolytraitError):
            by_trait[parse_trait(inner.name)] = inner
    if not by_trait:
        return sample_paths(person, trait)
    return sample_paths(by_trait[trait], trait) if trait in by_trait else []
