"""Comparing codes by Hamming distance, block by block, under shifts, turns and a little stretching."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from polytrait.arrays import Array, State
from polytrait.compiled import compiled, count_bits
from polytrait.matchers.base import best_of_each_person
from polytrait.matchers.codes import PLANES, Code
from polytrait.scores.tails import Tail

# A block of 8 x 8 cells is one 64-bit word for each plane, and one for its mask.
_BLOCK = 8
# What a block pays for lying one cell from where the pose puts it, in bits that agree.
_STRAY = 4
_FEW_PEOPLE = 3


@dataclass(frozen=True)
class ShiftScorer:
    """A score is the share of bits that agree less the share that do not, in the best pose.

    It is divided by the root of the share of cells that both codes show (Daugman, IEEE TSMC-B 37(5), 2007),
    so that chance gives about the same score however much is hidden. Some probes are a little like
    everyone, so the probe's median over the gallery is then taken off.
    """

    usual: float  # that median for most probes, which stands in for it among few people
    chance: Tail
    across: int  # the largest shifts, in cells
    down: int
    turns: tuple[float, ...] = (0,)  # in degrees
    zooms: tuple[float, ...] = (1,)
    is_ring: bool = False  # whether the last column joins the first

    takes: ClassVar = Code

    def fit(self, templates: Sequence[Code], people: Array, seed: int) -> State:
        blocks = [_windows(code.cells, _BLOCK).reshape(PLANES + 1, -1).T for code in templates]
        return {"blocks": np.ascontiguousarray(blocks), "owners": people}

    def score(self, state: State, attempts: Sequence[Sequence[Code]]) -> Array:
        scores = best_of_each_person(
            lambda code: self._compare(code, state["blocks"]), state["owners"], attempts
        )
        others = np.sort(scores, axis=1)[:, :-1]
        if not others.size:
            return scores - self.usual
        trust = others.shape[1] / (others.shape[1] + _FEW_PEOPLE)
        return np.asarray(
            scores - trust * np.median(others, axis=1, keepdims=True) - (1 - trust) * self.usual
        )

    def _compare(self, code: Code, blocks: Array) -> Array:
        cells = np.pad(
            code.cells, ((0, 0), (self.across, self.across)), "wrap" if self.is_ring else "constant"
        )
        windows = _windows(np.pad(cells, ((self.down, self.down), (0, 0))), 1)
        corners = _BLOCK * np.argwhere(np.ones([n // _BLOCK for n in code.cells.shape]))
        places = (corners - corners.mean(axis=0)) @ [1j, 1]
        moves = np.outer([z * np.exp(1j * np.radians(t)) - 1 for t in self.turns for z in self.zooms], places)
        poses = (np.rint(moves.imag) * (2 * self.across + 1) + np.rint(moves.real)).astype(np.int64)
        shifts = np.argwhere(np.ones((2 * self.down + 1, 2 * self.across + 1)))
        rows, columns = np.moveaxis(corners[:, None] + shifts, 2, 0)
        seen = np.ascontiguousarray(windows[:, rows, columns].swapaxes(0, 1))
        return _best_poses(seen, blocks, poses, 2 * self.across + 1)


@compiled
def _windows(cells: Array, step: int) -> Array:
    """(planes and mask, rows, columns): the block that starts at every `step`-th cell."""
    height, width = cells.shape
    words = np.zeros((PLANES + 1, (height - _BLOCK) // step + 1, (width - _BLOCK) // step + 1), np.uint64)
    for plane in range(PLANES + 1):
        for column in range(words.shape[2]):
            word = np.uint64(0)
            for y in range(height):
                for x in range(column * step, column * step + _BLOCK):
                    word = word << np.uint64(1) | np.uint64(cells[y, x] >> plane & 1)
                if y + 1 >= _BLOCK and (y + 1 - _BLOCK) % step == 0:
                    words[plane, (y + 1 - _BLOCK) // step, column] = word
    return words


@compiled
def _best_poses(seen: Array, gallery: Array, poses: Array, width: int) -> Array:
    """`seen` is (blocks, planes and mask, shifts): what of the probe lies under each block at each shift."""
    blocks, _, shifts = seen.shape
    margin = np.abs(poses).max()
    agreement = np.zeros(shifts + 2 * width + 2, np.int16)
    along_rows, total = np.zeros_like(agreement), np.zeros(shifts, np.int16)
    loosened = np.zeros((blocks, shifts + 2 * margin), np.int16)
    scores = np.empty(len(gallery))
    for n in range(len(gallery)):
        shared = 0
        for block in range(blocks):
            shared += count_bits(seen[block, PLANES, shifts // 2] & gallery[n, block, PLANES])
            _agree(seen[block], gallery[n, block], agreement[width + 1 :])
            _loosen(agreement, 1, along_rows[: shifts + 2 * width])
            _loosen(along_rows, width, loosened[block, margin : margin + shifts])
        best = 0
        for pose in poses:
            total[:] = 0
            for block in range(blocks):
                moved = loosened[block, margin + pose[block] :]
                for shift in range(shifts):
                    total[shift] += moved[shift]
            for shift in range(shifts):
                best = max(best, total[shift])
        cells = blocks * _BLOCK**2
        scores[n] = best / (cells * PLANES / 2) / np.sqrt(max(shared / cells, 0.1))
    return scores


@compiled
def _agree(seen: Array, block: Array, agreement: Array) -> None:
    """At each shift, the bits that agree beyond the half that chance gives."""
    for shift in range(seen.shape[1]):
        mask = seen[PLANES, shift] & block[PLANES]
        excess = PLANES // 2 * count_bits(mask)
        for plane in range(PLANES):
            excess -= count_bits((seen[plane, shift] ^ block[plane]) & mask)
        agreement[shift] = excess


@compiled
def _loosen(values: Array, step: int, loosened: Array) -> None:
    middle, after = values[step:], values[2 * step :]
    for n in range(len(loosened)):
        loosened[n] = max(middle[n], np.int16(max(values[n], after[n]) - _STRAY))
