"""UTIRIS: `IMG_001_L_1.JPG` in colour, `Img_001_L_1.bmp` in infrared."""

from pathlib import Path

from polytrait.datasets.readers.base import PublicSet, by_part, find, first_enrol

_NAME = r"img_(?P<person>\d+)_(?P<part>[lr])_(?P<number>\d+)\."


def read(root: Path, trait: str) -> PublicSet:
    # One eye looks different in the two spectra, so they are never mixed.
    colour = find(root, _NAME + "jpe?g")
    spectrum = "colour" if colour else "infrared, where the paper has colour"
    return PublicSet(
        by_part(colour or find(root, _NAME + "bmp"), first_enrol(8, spare=2)),
        f"UTIRIS, {spectrum}. The last two pictures of each eye probe and the others enrol. "
        "The paper enrols 8 an eye; UTIRIS has about 5.",
    )
