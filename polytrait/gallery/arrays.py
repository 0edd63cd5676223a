"""Arrays as checked bytes. Only plain numbers are read back."""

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
    """From pieces in order of position."""
    found: dict[str, list[bytes]] = {}
    try:
        for name, _, data, checksum in pieces:
            if zlib.crc32(data) != checksum:
                raise ValueError("a checksum fails")
            found.setdefault(name, []).append(data)
        return {
            name: np.frombuffer(bytearray().join(found.get(name, [])), kind).reshape(shape)
            for name, (kind, shape) in json.loads(b"".join(found[_LAYOUT])).items()
        }
    except (KeyError, TypeError, ValueError) as error:
        raise sqlite3.DatabaseError(f"its {what} is missing or altered") from error
