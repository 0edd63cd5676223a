"""Arrays as checked bytes. Only plain numbers are read back."""

import io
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
# The pieces of this name hold a line of JSON, with every array's type and shape, and then the small arrays.
_HEAD = ""


def _bytes_of(arrays: State) -> tuple[list[memoryview], dict[str, memoryview]]:
    """Of the small arrays, and of the large ones by name."""
    views = {name: array.reshape(-1).view(np.uint8).data for name, array in arrays.items()}
    large = {name: view for name, view in views.items() if len(view) >= _PIECE}
    return [view for name, view in views.items() if name not in large], large


def to_pieces(arrays: Mapping[str, Any]) -> Iterator[tuple[str, int, memoryview, int]]:
    plain = {name: np.asarray(value, order="C") for name, value in arrays.items()}
    layout = json.dumps({name: [array.dtype.str, array.shape] for name, array in plain.items()}).encode()
    small, large = _bytes_of(plain)
    for name, data in ({_HEAD: memoryview(b"".join([layout, b"\n", *small]))} | large).items():
        for position, start in enumerate(range(0, len(data), _PIECE)):
            piece = data[start : start + _PIECE]
            yield name, position, piece, zlib.crc32(piece)


def from_pieces(pieces: Iterator[Piece], what: str) -> State:
    """From pieces in order of name and position, so the head's come first. A large array is copied once."""
    try:
        groups = itertools.groupby(pieces, key=lambda piece: piece[0])
        head = io.BytesIO(b"".join(map(_checked, next(groups)[1])))
        arrays = {name: np.empty(shape, kind) for name, (kind, shape) in json.loads(head.readline()).items()}
        small, unfilled = _bytes_of(arrays)
        for name, own in groups:
            for data in map(_checked, own):
                unfilled[name][: len(data)] = data
                unfilled[name] = unfilled[name][len(data) :]
        if any(head.readinto(view) < len(view) for view in small) or any(map(len, unfilled.values())):
            raise ValueError("a piece is missing")
    except (KeyError, TypeError, ValueError, StopIteration) as error:
        raise sqlite3.DatabaseError(f"its {what} is missing or altered") from error
    return arrays


def _checked(piece: Piece) -> bytes:
    if zlib.crc32(piece[2]) != piece[3]:
        raise ValueError("a checksum fails")
    return piece[2]
