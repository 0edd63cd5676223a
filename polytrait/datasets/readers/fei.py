"""The FEI face database: `<1..200>-<01..14>.jpg`."""

from pathlib import Path

from polytrait.datasets.readers.base import PublicSet, find, grouped
from polytrait.datasets.splitting import Holdout

# 01 to 10 sweep from profile to profile, 11 to 13 are frontal, and 14 is dark.
_ENROL = ("01", "10", "11", "12")
_PROBE = ("13", "02", "09")


def read(root: Path, trait: str) -> PublicSet:
    people = []
    for files in grouped(find(root, r"(?P<person>\d+)-(?P<view>\d\d)\.jpe?g"), "person"):
        views = {file["view"]: file.path for file in files}
        people.append(Holdout(*([views[v] for v in wanted if v in views] for wanted in (_ENROL, _PROBE))))
    return PublicSet(
        people,
        "FEI. Both profiles and two frontal pictures enrol; a third frontal picture and the views next to "
        "the profiles probe. The paper has 6 expressions in each of 3 views, which FEI does not hold.",
    )
