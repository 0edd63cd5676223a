"""CASIA Gait A (`fyc/00_1/fyc-00_1-001.png`) and B (`001/nm-01/090/001-nm-01-090-001.png`), side views."""

from pathlib import Path

from polytrait.datasets.readers.base import File, PublicSet, by_part, find, first_enrol, grouped

_SET_A = r"(?P<person>[a-z]+)-(?P<part>00)_(?P<walk>\d)-\d+\.png"
_SET_B = r"(?P<person>\d{3})-nm-(?P<walk>\d\d)-(?P<part>090)-\d+\.png"


def read(root: Path, trait: str) -> PublicSet:
    # The two are never mixed: their cameras and clothing would tell people apart.
    frames = find(root, _SET_B)
    name, count = ("B", 4) if frames else ("A", 2)
    walks = [
        File(own[0].path.parent, own[0].fields)
        for own in grouped(frames or find(root, _SET_A), "person", "walk")
    ]
    return PublicSet(
        by_part(walks, first_enrol(count)),
        f"CASIA Gait {name}, side view. The first {count} normal walks enrol and the others probe. "
        "The paper enrols and probes alternate time slots of one walk; here they never share a walk.",
    )
