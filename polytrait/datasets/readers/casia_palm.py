"""CASIA Palmprint: `0001/0001_m_l_01.jpg`."""

from pathlib import Path

from polytrait.datasets.readers.base import PublicSet, by_part, find, first_enrol


def read(root: Path, trait: str) -> PublicSet:
    # The folder is the person: the files in 0181/ are named 0178.
    files = find(root, r"(?P<person>\d{4})/\d{4}_[mf]_(?P<part>[lr])_(?P<number>\d+)\.jpe?g")
    return PublicSet(
        by_part(files, first_enrol(4)),
        "CASIA Palmprint. Four pictures of each hand enrol, as in the paper, and the others probe.",
    )
