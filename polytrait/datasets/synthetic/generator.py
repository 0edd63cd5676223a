"""Writing a synthetic cohort."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from polytrait.arrays import Picture
from polytrait.datasets.manifests import write_manifest
from polytrait.datasets.samples import Dataset, Sample
from polytrait.datasets.splitting import Holdout, is_stranger, lay_out
from polytrait.datasets.synthetic import behaviour, hands, heads
from polytrait.datasets.synthetic.marking import MARKER, PREFIX, WARNING, claim_folder
from polytrait.errors import PolytraitError
from polytrait.files import PathLike, replacing, write_text
from polytrait.traits import SEQUENCES, parse_trait, parse_traits
from polytrait.work import run_all

# Each draws what stays the same for a person from its first generator, and what varies from its second.
_DRAWERS: dict[str, Callable[[Generator, Generator], Picture]] = {
    "face": heads.face,
    "eye": heads.eye,
    "right-finger": hands.fingerprint,
    "left-finger": hands.fingerprint,
    "handwriting": behaviour.signature,
    "palm": hands.palm,
    "gait": behaviour.walk,
    "vein": hands.veins,
    "iris": heads.eye,
}


def draw(trait: str, person: int, take: int = 0, *, seed: int = 0) -> Picture:
    """One synthetic sample. Takes of one person vary as captures do. A walk is (frames, height, width)."""
    trait = parse_trait(trait)
    key = [seed, list(_DRAWERS).index(trait), person]
    return _DRAWERS[trait](np.random.default_rng([*key, 0]), np.random.default_rng([*key, 1 + take]))


def synthesise(
    output: PathLike,
    *,
    people: int = 10,
    enrolled: int = 4,
    attempts: int = 2,
    traits: str | Iterable[str] | None = None,
    seed: int = 0,
) -> Path:
    """Write `people/`, `attempts/` and the manifest `cohort.csv`, whose path is returned.

    Every fifth person is a stranger. `enrolled` and `attempts` count each person's samples of each trait.
    """
    if min(people, enrolled, attempts) < 1:
        raise PolytraitError("people, enrolled and attempts must each be at least 1")
    folder = claim_folder(output, "people", "attempts", "cohort.csv")
    write_text(folder / MARKER, f"{WARNING}\n")
    # The eye's pictures hold the iris.
    chosen = [trait for trait in _DRAWERS if trait != "iris"] if traits is None else parse_traits(traits)
    write = partial(
        _write_person, folder=folder, traits=chosen, enrolled=enrolled, attempts=attempts, seed=seed
    )
    rows = [row for own in run_all(write, range(people), "Drawing synthetic people") for row in own]
    manifest = folder / "cohort.csv"
    write_manifest(Dataset(str(manifest), rows, [WARNING]), manifest)
    return manifest


def _write_person(
    number: int, *, folder: Path, traits: Iterable[str], enrolled: int, attempts: int, seed: int
) -> list[Sample]:
    person = f"{PREFIX}{number + 1:03}"

    def write(trait: str, take: int, place: str) -> Sample:
        path = folder / place / trait / (str(take + 1) if trait in SEQUENCES else f"{take + 1}.png")
        pixels = draw(trait, number, take, seed=seed)
        if trait in SEQUENCES:
            for n, frame in enumerate(pixels, 1):
                _save(frame, path / f"{n:02}.png")
        else:
            _save(pixels, path)
        return Sample(trait, path, str(path))

    holdouts = {
        trait: Holdout(
            [
                write(trait, take, f"people/{person}")
                for take in range(0 if is_stranger(number) else enrolled)
            ],
            [write(trait, enrolled + n, f"attempts/{person}-{n + 1}") for n in range(attempts)],
        )
        for trait in traits
    }
    return lay_out(person, holdouts, stranger=is_stranger(number))


def _save(picture: Picture, path: Path) -> None:
    text = PngInfo()
    text.add_text("Comment", WARNING)
    with replacing(path) as scratch:
        Image.fromarray(picture).save(scratch, "PNG", pnginfo=text, compress_level=1)
