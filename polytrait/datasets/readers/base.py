"""What the readers share. Downloads are unpacked at any depth, so files are found by name."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from polytrait.datasets.splitting import Holdout
from polytrait.files import natural_order, walk


@dataclass(frozen=True)
class PublicSet:
    people: Sequence[Holdout[Path]]
    protocol: str  # what enrols, what probes, and how that departs from the paper


@dataclass(frozen=True)
class Reader:
    read: Callable[[Path, str], PublicSet]
    traits: Sequence[str]
    example: str


@dataclass(frozen=True)
class File:
    """A file, and the named parts of its name in lower case."""

    path: Path
    fields: dict[str, str]

    def __getitem__(self, name: str) -> str:
        return self.fields[name]


def find(root: Path, pattern: str) -> list[File]:
    """The files whose `<folder>/<name>` ends with the pattern, in any letter case, in natural order.

    The pattern starts at a name's start. Of files whose fields are all equal, as when an archive was
    unpacked twice, the first is kept.
    """
    expression = re.compile(rf"(?:^|/){pattern}$")
    found: dict[tuple[str, ...], File] = {}
    for path in walk(root.absolute()):
        if match := expression.search(f"{path.parent.name}/{path.name}".lower()):
            found.setdefault(match.groups(""), File(path, match.groupdict("")))
    return [found[key] for key in sorted(found, key=lambda key: [natural_order(field) for field in key])]


def grouped(files: Iterable[File], *fields: str) -> list[list[File]]:
    groups = defaultdict(list)
    for file in files:
        groups[tuple(file[field] for field in fields)].append(file)
    return list(groups.values())


def paths(files: Iterable[File]) -> list[Path]:
    return [file.path for file in files]


def by_part(files: Iterable[File], divide: Callable[[list[File]], Holdout[File]]) -> list[Holdout[Path]]:
    """Divide each `part` (an eye, a hand, a finger) of each `person`. The probes take the parts in turn."""
    people = []
    for own in grouped(files, "person"):
        parts = [holdout for holdout in map(divide, grouped(own, "part")) if holdout.enrol]
        turns = itertools.zip_longest(*(part.probe for part in parts))
        probes = [file for turn in turns for file in turn if file]
        people.append(Holdout(paths(file for part in parts for file in part.enrol), paths(probes)))
    return people


def first_enrol(count: int, *, spare: int = 1) -> Callable[[list[File]], Holdout[File]]:
    """The first `count` enrol; fewer where that would not leave `spare` probes, but at least one."""

    def divide(files: list[File]) -> Holdout[File]:
        cut = max(1, min(count, len(files) - spare))
        return Holdout(files[:cut], files[cut:])

    return divide
