"""Chimeric people: the n-th person of every set is declared to be one person."""

from collections.abc import Mapping
from pathlib import Path

from polytrait.datasets.manifests import write_manifest
from polytrait.datasets.readers import READERS
from polytrait.datasets.readers.base import PublicSet
from polytrait.datasets.samples import Dataset, Sample
from polytrait.datasets.splitting import STRANGER_EVERY, Holdout, is_stranger, lay_out
from polytrait.errors import PolytraitError
from polytrait.files import PathLike
from polytrait.traits import parse_trait


def cohort(sets: Mapping[str, str], output: PathLike, *, people: int | None = None) -> Dataset:
    """Join public sets into one manifest, with every fifth person kept unknown.

    Args:
        sets: For each trait, `READER:FOLDER`, such as `{"face": "fei:downloads/fei"}`.
        output: The manifest to write. Its notes go beside it, in `<name>.notes.txt`.
        people: By default, as many as the smallest set has. With more, the last lack some traits.
    """
    read = {parse_trait(name): _read(parse_trait(name), spec) for name, spec in sets.items()}
    if not read:
        raise PolytraitError("name at least one set, such as --face fei:FOLDER")
    sizes = [len(found.people) for found in read.values()]
    count = min(sizes) if people is None else people
    if not 1 <= count <= max(sizes):
        raise PolytraitError(f"cannot make {count} people: the largest set has {max(sizes)}")

    rows = []
    for number in range(count):
        traits = {
            t: _as_samples(t, found.people[number]) for t, found in read.items() if number < len(found.people)
        }
        rows += lay_out(f"p{number + 1:03}", traits, stranger=is_stranger(number))
    notes = ["The people are chimeric: unrelated sets are declared to show the same people."] * (
        len(read) > 1
    )
    if count < STRANGER_EVERY:
        notes.append(f"With fewer than {STRANGER_EVERY} people there is no stranger.")
    for trait, found in read.items():
        runs_out = f" The set ends after {len(found.people)} people." * (len(found.people) < count)
        notes.append(f"{trait}: {found.protocol}{runs_out}")
    dataset = Dataset(str(output), rows, notes)
    write_manifest(dataset, Path(output))
    return dataset


def _read(trait: str, spec: str) -> PublicSet:
    name, _, place = spec.partition(":")
    reader = READERS.get(name.lower())
    if reader is None or not place:
        raise PolytraitError(f"{spec}: expected READER:FOLDER, where READER is one of {', '.join(READERS)}")
    if trait not in reader.traits:
        raise PolytraitError(f"{spec}: {name} holds {' and '.join(reader.traits)}, not {trait}")
    folder = Path(place).expanduser()  # shells leave a ~ after the colon as it is
    if not folder.is_dir():
        raise PolytraitError(f"{folder}: no such folder")
    found = reader.read(folder, trait)
    complete = [person for person in found.people if person.enrol and person.probe]
    if not complete:
        raise PolytraitError(
            f"{folder}: nobody has samples both to enrol and to probe; {name} expects {reader.example}"
        )
    return PublicSet(complete, found.protocol)


def _as_samples(trait: str, paths: Holdout[Path]) -> Holdout[Sample]:
    enrol, probe = ([Sample(trait, path, str(path)) for path in part] for part in (paths.enrol, paths.probe))
    return Holdout(enrol, probe)
