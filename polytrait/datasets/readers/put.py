"""PUT Vein, wrists: `W_o001_L_S1_Nr1.bmp` is person 001, left hand, series 1, picture 1."""

from pathlib import Path

from polytrait.datasets.readers.base import File, PublicSet, by_part, find
from polytrait.datasets.splitting import Holdout


def read(root: Path, trait: str) -> PublicSet:
    files = find(root, r"w_o(?P<person>\d+)_(?P<part>[lr])_s(?P<series>\d)_nr(?P<number>\d+)\.bmp")
    return PublicSet(
        by_part(files, _by_series),
        "PUT Vein, wrists. The first series of each hand enrols, four pictures as in the paper; "
        "later series probe.",
    )


def _by_series(files: list[File]) -> Holdout[File]:
    first = [file for file in files if file["series"] == files[0]["series"]]
    return Holdout(first, files[len(first) :])
