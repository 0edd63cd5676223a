"""Comparing codes by Hamming distance, block by block, under shifts, turns and a little stretching."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from polytrait.arrays import Array, State
from polytrait.compiled import compiled, count_bits
from polytrait.matchers.codes import PLANES, Code
from polytrait.matchers.rows import Comparing, Pairwise
from polytrait.scores.tails import Prior

# A block of 8 x 8 cells is one 64-bit word for each plane, and one for its mask.
_BLOCK = 8
_LOW_BITS, _GATHER = np.uint64(0x0101010101010101), np.uint64(0x0102040810204080)
# What a block pays for lying one cell from where the pose puts it, in bits that agree.
_STRAY = 4
_FEW_PEOPLE = 2
# The first stage looks at every second row and column, over this share of the shifts and turns.
_ROUGH_STRIDE, _ROUGH_REACH = 2, 0.7


@dataclass(frozen=True)
class ShiftScorer(Pairwise[Code]):
    """A score is the share of bits that agree less the share that do not, in the best pose.

    It is divided by the root of the share of cells that both codes show (Daugman, IEEE TSMC-B 37(5), 2007),
    so that chance gives about the same score however much is hidden. Some probes are a little like
    everyone, so the probe's median over the gallery is then taken off.
    """

    usual: float  # the highest such median on any data, which stands in for it among few people
    prior: Prior
    across: int  # the largest shifts, in cells
    down: int
    turns: tuple[float, ...] = (0,)  # in degrees
    zooms: tuple[float, ...] = (1,)
    is_ring: bool = False  # whether the last column joins the first
    stride: int = 1  # between the cells of a block

    takes: ClassVar = Code

    @cached_property
    def _rough(self) -> "ShiftScorer":
        return replace(
            self,
            across=round(_ROUGH_REACH * self.across),
            down=round(_ROUGH_REACH * self.down),
            turns=tuple(_ROUGH_REACH * turn for turn in self.turns[::2]),
            zooms=(1,),
            stride=_ROUGH_STRIDE,
        )

    @property
    def cost(self) -> float:
        return 5 + (2 * self.across + 1) * (2 * self.down + 1) / 16

    def fit(self, templates: Sequence[Code], people: Array, seed: int) -> State:
        cells = np.stack([code.cells for code in templates])
        return {"blocks": self._blocks(cells), "rough": self._rough._blocks(cells), "owners": people}

    def _blocks(self, cells: Array) -> Array:
        return _cut_blocks(cells, self._corners(cells.shape[1:]), self.stride)

    def _corners(self, shape: tuple[int, ...]) -> Array:
        side = _BLOCK * self.stride
        return np.asarray(
            side * np.argwhere(np.ones([n // side for n in shape])) + np.remainder(shape, side) // 2
        )

    def comparing(self, state: State, probe: Code) -> Comparing:
        return self._against(probe, state["blocks"])

    def screening(self, state: State, probe: Code) -> Comparing:
        return self._rough._against(probe, state["rough"])

    def adjusted(self, scores: Array, typical: Array) -> Array:
        others = np.sort(typical, axis=1)[:, :-1]
        if not others.size:
            return scores - self.usual
        trust = 1 / (1 + (_FEW_PEOPLE / others.shape[1]) ** 2)
        return np.asarray(
            scores - trust * np.median(others, axis=1, keepdims=True) - (1 - trust) * self.usual
        )

    def aligned(self, probe: Code, enrolled: Code, values: Array) -> Array:
        """Values for the probe's cells, moved to where the best pose lays them on the enrolled code."""
        cells, corners, shifts, poses = self._search(probe)
        [blocks], width = self._blocks(enrolled.cells[None]), 2 * self.across + 1
        agreement = np.zeros((len(corners), len(shifts)), np.int16)
        for seen, block, row in zip(self._seen(cells, corners, shifts), blocks, agreement, strict=True):
            _agree(seen, block, row)
        strays = np.add.outer([0, -width, width], [0, -1, 1]).ravel()
        places = (poses[:, None, :, None] + np.arange(len(shifts))[:, None, None] + strays).clip(
            0, len(shifts) - 1
        )
        options = agreement[np.arange(len(corners))[:, None], places]
        best = np.unravel_index(options.max(axis=3).sum(axis=2).argmax(), options.shape[:2])
        moved, padded = np.zeros_like(values), self._padded(values)
        for (y, x), place, option in zip(corners, places[best], options[best], strict=True):
            top, left = shifts[place[option.argmax()]] + (y, x)
            moved[y : y + _BLOCK, x : x + _BLOCK] = padded[top : top + _BLOCK, left : left + _BLOCK]
        return moved

    def _against(self, code: Code, blocks: Array) -> Comparing:
        cells, corners, shifts, poses = self._search(code)
        seen = self._seen(cells, corners, shifts)
        margin = np.abs(poses).max()
        return lambda rows: _best_poses(seen, blocks, rows, poses, margin, 2 * self.across + 1)

    def _seen(self, cells: Array, corners: Array, shifts: Array) -> Array:
        """(blocks, planes and mask, shifts): what of the probe lies under each block at each shift."""
        rows, columns = np.moveaxis(corners[:, None] + shifts, 2, 0)
        return np.ascontiguousarray(_windows(cells, self.stride)[:, rows, columns].swapaxes(0, 1))

    def _search(self, code: Code) -> tuple[Array, Array, Array, Array]:
        """The padded cells, the blocks' corners, the shifts, and what each pose adds to each block's."""
        corners = self._corners(code.cells.shape)
        places = (corners - corners.mean(axis=0)) @ [1j, 1]
        moves = np.outer([z * np.exp(1j * np.radians(t)) - 1 for t in self.turns for z in self.zooms], places)
        poses = (np.rint(moves.imag) * (2 * self.across + 1) + np.rint(moves.real)).astype(np.int64)
        shifts = np.argwhere(np.ones((2 * self.down + 1, 2 * self.across + 1)))
        return self._padded(code.cells), corners, shifts, poses

    def _padded(self, cells: Array) -> Array:
        wide = np.pad(cells, ((0, 0), (self.across, self.across)), "wrap" if self.is_ring else "constant")
        return np.pad(wide, ((self.down, self.down), (0, 0)))


@compiled
def _cut_blocks(codes: Array, corners: Array, stride: int) -> Array:
    """(codes, blocks, planes and mask)"""
    words = np.zeros((len(codes), len(corners), PLANES + 1), np.uint64)
    for n in range(len(codes)):
        for block, (top, left) in enumerate(corners):
            for y in range(_BLOCK):
                row = np.uint64(0)
                for x in range(_BLOCK):
                    row = row << np.uint64(8) | np.uint64(codes[n, top + y * stride, left + x * stride])
                for plane in range(PLANES + 1):
                    # The product gathers one bit of each byte into the top byte.
                    byte = (row >> np.uint64(plane) & _LOW_BITS) * _GATHER >> np.uint64(56)
                    words[n, block, plane] = words[n, block, plane] << np.uint64(8) | byte
    return words


@compiled
def _windows(cells: Array, stride: int) -> Array:
    """(planes and mask, rows, columns): the block that starts at each cell."""
    height, width = cells.shape
    reach = (_BLOCK - 1) * stride
    words = np.zeros((PLANES + 1, height - reach, width - reach), np.uint64)
    for plane in range(PLANES + 1):
        for column in range(width - reach):
            for first in range(stride):
                word = np.uint64(0)
                for y in range(first, height, stride):
                    for x in range(_BLOCK):
                        word = word << np.uint64(1) | np.uint64(cells[y, column + x * stride] >> plane & 1)
                    if y >= reach:
                        words[plane, y - reach, column] = word
    return words


@compiled
def _best_poses(seen: Array, gallery: Array, rows: Array, poses: Array, margin: int, width: int) -> Array:
    blocks, _, shifts = seen.shape
    agreement = np.zeros(shifts + 2 * width + 2, np.int16)
    along_rows, total = np.zeros(len(agreement), np.int16), np.zeros(shifts, np.int16)
    loosened = np.zeros((blocks, shifts + 2 * margin), np.int16)
    scores = np.empty(len(rows))
    for place, n in enumerate(rows):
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
        scores[place] = best / (cells * PLANES / 2) / np.sqrt(max(shared / cells, 0.1))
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
