"""Arrays as checked bytes. Only plain numbers are read back."""

import itertools
import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from polytrait.arrays import State

# Stored in pieces of this size, so that an array which grows is rewritten at its end only.
_PIECE = 2**18

Piece = tuple[str, int, bytes, int]  # the array's name, the piece's position, its bytes, their CRC-32
_LAYOUT = ""


def to_pieces(arrays: Mapping[str, Any]) -> Iterator[tuple[str, int, memoryview, int]]:
    plain = {name: np.asarray(value, order="C") for name, value in arrays.items()}
    layout = json.dumps({name: [array.dtype.str, array.shape] for name, array in plain.items()}).encode()
    parts = {_LAYOUT: memoryview(layout)} | {
        name: a.reshape(-1).view(np.uint8).data for name, a in plain.items()
    }
    for name, data in parts.items():
        for position, start in enumerate(range(0, len(data), _PIECE)):
            piece = data[start : start + _PIECE]
            yield name, position, piece, zlib.crc32(piece)


def from_pieces(pieces: Iterator[Piece], what: str) -> State:
    """From pieces in order of name and position, so the layout's come first. Each is copied once."""
    try:
        groups = itertools.groupby(pieces, key=lambda piece: piece[0])
        layout = json.loads(b"".join(map(_checked, next(groups)[1])))
        arrays = {name: np.empty(shape, kind) for name, (kind, shape) in layout.items()}
        unfilled = {name: array.reshape(-1).view(np.uint8).data for name, array in arrays.items()}
        for name, own in groups:
            for data in map(_checked, own):
                unfilled[name][: len(data)] = data
                unfilled[name] = unfilled[name][len(data) :]
        if any(map(len, unfilled.values())):
            raise ValueError("a piece is missing")
    except (KeyError, TypeError, ValueError, StopIteration) as error:
        raise sqlite3.DatabaseError(f"its {what} is missing or altered") from error
    return arrays


def _checked(piece: Piece) -> bytes:
    if zlib.crc32(piece[2]) != piece[3]:
        raise ValueError("a checksum fails")
    return piece[2]
