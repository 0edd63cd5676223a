"""Folders: one person's `<trait>/<files>`, and a folder of those."""

from pathlib import Path

from polytrait.datasets.samples import Sample
from polytrait.errors import PolytraitError
from polytrait.files import entries
from polytrait.preprocessing.decoding import picture_files
from polytrait.traits import SEQUENCES, parse_trait


def subfolders(folder: Path) -> list[Path]:
    return [entry for entry in entries(folder) if entry.is_dir()]


def sample_paths(folder: Path, trait: str) -> list[Path]:
    """A trait folder's samples. A subfolder is a walk for gait; for other traits it only sorts pictures."""
    if trait in SEQUENCES:
        return picture_files(folder) + subfolders(folder)
    return picture_files(folder) + [
        path for inner in subfolders(folder) for path in sample_paths(inner, trait)
    ]


def read_person(folder: Path) -> list[Sample]:
    if not folder.is_dir():
        raise PolytraitError(f"{folder}: not a folder of <trait>/<files>")
    traits = [(parse_trait(inner.name, inner), inner) for inner in subfolders(folder)]
    if not traits and picture_files(folder):
        raise PolytraitError(
            f"{folder}: its pictures must be in folders named for their trait, such as face/"
        )
    return [Sample(trait, path, str(path)) for trait, inner in traits for path in sample_paths(inner, trait)]
