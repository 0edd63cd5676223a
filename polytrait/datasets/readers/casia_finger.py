"""CASIA-FingerprintV5: `000_L0_0.bmp` is person 000, left hand, finger 0, impression 0."""

from pathlib import Path

from polytrait.datasets.readers.base import PublicSet, by_part, find, first_enrol


def read(root: Path, trait: str) -> PublicSet:
    hand = {"right-finger": "r", "left-finger": "l"}[trait]
    files = find(root, rf"(?P<person>\d+)_{hand}(?P<part>[0-3])_(?P<impression>\d)\.bmp")
    return PublicSet(
        by_part(files, first_enrol(3)),
        "CASIA-FingerprintV5. The first three impressions of each finger enrol and the others probe. "
        "The paper picks a hard, a medium and a soft press, which the set does not label.",
    )
