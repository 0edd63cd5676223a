"""Folders of live and fake fingers, as LivDet has them: `Live/` beside `Fake/` or `Spoof/`, at any depth."""

from dataclasses import dataclass
from pathlib import Path

from polytrait.datasets.samples import Sample
from polytrait.errors import PolytraitError
from polytrait.files import walk
from polytrait.preprocessing.decoding import is_picture

FINGER = "right-finger"  # either hand's pictures are read alike

_IS_LIVE = {"live": True, "alive": True, "real": True, "fake": False, "spoof": False}


@dataclass(frozen=True)
class Presentation:
    sample: Sample
    is_live: bool
    material: str | None  # the folder directly below `Fake/`


def read_presentations(folder: Path) -> list[Presentation]:
    if not folder.is_dir():
        raise PolytraitError(f"{folder}: not a folder with Live/ and Fake/ in it")
    found, parents = [], set()
    for path in filter(is_picture, walk(folder)):
        names = path.relative_to(folder).parts[:-1]
        depth = next((n for n, name in enumerate(names) if name.lower() in _IS_LIVE), None)
        if depth is None:
            raise PolytraitError(f"{path}: is in no folder named Live, Fake or Spoof")
        is_live, below = _IS_LIVE[names[depth].lower()], names[depth + 1 :]
        found.append(
            Presentation(Sample(FINGER, path, str(path)), is_live, None if is_live or not below else below[0])
        )
        parents.add(Path(*names[:depth]))
    if len(parents) > 1:
        # They may be two sensors, or a set's training and testing parts.
        one, other, *_ = sorted(parents)
        raise PolytraitError(f"{folder}: holds several sets, such as {one} and {other}; name one of them")
    if not found:
        raise PolytraitError(f"{folder}: holds no pictures")
    return found
