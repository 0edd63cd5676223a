"""How generated data says that it is synthetic."""

from collections.abc import Iterable
from pathlib import Path

from polytrait.errors import PolytraitError
from polytrait.files import PathLike, output_folder

PREFIX = "synthetic-"
WARNING = "Synthetic data: drawn by Polytrait's generator. It shows nobody and says nothing of real accuracy."
MARKER = "SYNTHETIC.txt"


def notes_with_warning(notes: Iterable[str], people: Iterable[str]) -> list[str]:
    """The notes, each once, led by the warning if generated people are among `people`."""
    is_synthetic = any(person.startswith(PREFIX) for person in people)
    return list(dict.fromkeys([*[WARNING] * is_synthetic, *notes]))


def claim_folder(path: PathLike, *names: str) -> Path:
    """A folder in which `names` may be written: they are not there, or only generated data is."""
    folder = output_folder(path)
    for name in () if (folder / MARKER).exists() else names:
        if (folder / name).exists():
            raise PolytraitError(
                f"{folder / name}: already exists and was not generated; name another folder"
            )
    return folder
