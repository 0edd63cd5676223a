"""Manifests: CSV files with the columns `person,trait,path`, and optionally `split` and `attempt`."""

import csv
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from polytrait.datasets.samples import Dataset, Sample, Split, parse_person
from polytrait.errors import PolytraitError
from polytrait.files import find_header, open_table, unguard, write_csv, write_text
from polytrait.traits import parse_trait

MAX_BYTES = 500_000_000

_COLUMNS = ("person", "trait", "path", "split", "attempt")
_SPLITS: dict[str, Split] = {"enroll": "enroll", "enrol": "enroll", "probe": "probe"}


def read_manifest(path: Path, *, need_people: bool = True) -> Dataset:
    if path.stat().st_size > MAX_BYTES:
        raise PolytraitError(f"{path}: is over the limit of {MAX_BYTES // 10**6} MB for a manifest")
    required = [column for column in _COLUMNS[:3] if need_people or column != "person"]
    notes = _notes_file(path)
    with open_table(path) as file:
        samples = [_sample(row, where, path.parent, required) for where, row in _rows(file, path, required)]
    lines = []
    if notes.is_file():
        with open_table(notes) as file:
            lines = file.read().splitlines()
    return Dataset(str(path), samples, [line for line in lines if line.strip()])


def _rows(file: TextIO, path: Path, required: list[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row below the header that is not empty, with the words that locate it."""
    if (found := find_header(file, _COLUMNS)) is None:
        raise PolytraitError(f"{path}: has no header with the columns person, trait and path")
    header_line, separator, header = found
    if missing := [column for column in required if column not in header]:
        raise PolytraitError(f"{path}: has no {missing[0]!r} column; a manifest needs {', '.join(required)}")
    if twice := [column for column in _COLUMNS if header.count(column) > 1]:
        raise PolytraitError(f"{path}: has two {twice[0]!r} columns")
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        where = f"{path}, line {header_line + reader.line_num}"
        cells = [unguard(cell.strip()) for cell in cells]
        if any(cells[len(header) :]):
            raise PolytraitError(
                f"{where}: has more cells than the header; quote those that hold {separator!r}"
            )
        if any(cells) and [cell.lower() for cell in cells] != header:
            yield where, dict(itertools.zip_longest(header, cells[: len(header)], fillvalue=""))


def _sample(row: dict[str, str], where: str, folder: Path, required: list[str]) -> Sample:
    if empty := [column for column in required if not row[column]]:
        raise PolytraitError(f"{where}: the {empty[0]!r} cell is empty")
    if any("\n" in row.get(column, "") for column in _COLUMNS):
        raise PolytraitError(f"{where}: a cell runs over several lines; a quote above is not closed")
    split = _SPLITS.get(row.get("split", "").lower())
    if "split" in row and split is None:
        raise PolytraitError(f"{where}: split is {row['split']!r}, not enroll or probe")
    written = row["path"].replace("\\", "/")
    person = parse_person(row["person"], where) if "person" in required else ""
    return Sample(
        parse_trait(row["trait"], where), folder / written, written, person, split, row.get("attempt", "")
    )


def write_manifest(dataset: Dataset, path: Path) -> None:
    """Write a data set that has a split. Paths are relative if they lie under the manifest's folder."""
    folder = path.absolute().parent

    def place(sample: Sample) -> str:
        if not isinstance(sample.origin, Path):
            return sample.label
        is_inside = sample.origin.is_relative_to(folder)
        return (sample.origin.relative_to(folder) if is_inside else sample.origin).as_posix()

    write_csv(path, [_COLUMNS, *((s.person, s.trait, place(s), s.split, s.attempt) for s in dataset.samples)])
    write_text(_notes_file(path), "".join(f"{note}\n" for note in dataset.notes))


def _notes_file(manifest: Path) -> Path:
    return manifest.with_suffix(".notes.txt")
