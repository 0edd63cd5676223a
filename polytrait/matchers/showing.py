"""Pictures of what two samples have in common."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.matchers.base import Extractor, FixedLength, Scorer, Template
from polytrait.matchers.codes import PLANES, VALID, Code
from polytrait.matchers.fingers import Minutiae, X, Y
from polytrait.matchers.pairing import paired_minutiae
from polytrait.matchers.shifting import ShiftScorer
from polytrait.preprocessing.chain import Stage, masked, outline
from polytrait.preprocessing.colour import to_bytes, to_colour


def likest(scorer: Scorer[Template], probe: Template, enrolled: Sequence[Template]) -> int:
    if isinstance(probe, FixedLength) and not isinstance(scorer, ShiftScorer):
        return int(
            np.argmax([probe.pooled([probe]) @ t.pooled([t]) for t in enrolled if isinstance(t, FixedLength)])
        )
    return int(scorer.score(scorer.fit(enrolled, np.arange(len(enrolled)), 0), [[probe]]).argmax())


def side_by_side(
    extractor: Extractor, scorer: object, probe: Sequence[Picture], enrolled: Sequence[Picture]
) -> list[Stage]:
    """The two samples, then how they agree or else the last picture that each became."""
    one, other = (extractor.extract(frames) for frames in (probe, enrolled))
    ours, theirs = (list(extractor.trace(frames)) for frames in (probe, enrolled))
    inputs = [Stage("probe", ours[0].view), Stage("enrolled", theirs[0].view)]
    if isinstance(one, Minutiae) and isinstance(other, Minutiae):
        return [*inputs, _pairs(one, other, ours[-2].view, theirs[-2].view)]
    if isinstance(one, Code) and isinstance(other, Code) and isinstance(scorer, ShiftScorer):
        moved = partial(scorer.aligned, one, other)
        # Before an orientation code comes a picture of lines, with a pixel for each cell.
        lines = [] if scorer.is_ring else [_overlay(255 - moved(255 - ours[-2].view), theirs[-2].view)]
        return [*inputs, _agreement(moved(one.cells), other.cells), *lines]
    return [
        *inputs,
        *(
            Stage(f"{whose}: {s[-2].name}", s[-2].view)
            for whose, s in (("probe", ours), ("enrolled", theirs))
        ),
    ]


def _pairs(one: Minutiae, other: Minutiae, left: Picture, right: Picture) -> Stage:
    canvas = np.full((max(len(left), len(right)), left.shape[1] + right.shape[1], 3), 255, np.uint8)
    canvas[: len(left), : left.shape[1]], canvas[: len(right), left.shape[1] :] = (
        to_colour(left),
        to_colour(right),
    )
    pairs, zoom = paired_minutiae(one, other), left.shape[1] / one.extent[0]
    for own, partner in pairs:
        ends = zoom * np.stack([one.places[[X, Y], own], other.places[[X, Y], partner]])
        outline(canvas, ends + np.array([[0, 0], [left.shape[1], 0]]), (0, 130, 60), closed=False)
    return Stage(f"{len(pairs)} paired minutiae", canvas)


def _agreement(cells: Array, others: Array) -> Stage:
    both = (cells & others) >= VALID
    agreeing = 1 - np.bitwise_count((cells ^ others) & (VALID - 1)) / PLANES
    shades = masked(to_bytes(255 * agreeing**2), both).repeat(5, axis=0).repeat(5, axis=1)
    return Stage(f"agreeing bits, in white: {agreeing.sum(where=both) / max(both.sum(), 1):.0%}", shades)


def _overlay(lines: Picture, others: Picture) -> Stage:
    colours = cv2.resize(np.dstack([others, lines, lines]), None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC)
    return Stage("aligned lines: probe red, enrolled blue, both black", colours)
