"""Reading the weights in dlib's three face models, without dlib.

dlib writes an integer as a byte with its sign and length, then that many bytes, low first. A real number is
two integers, mantissa and exponent. A tensor is its version, four sizes, and raw 32-bit floats.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from polytrait.arrays import Array
from polytrait.compiled import compiled

_LAYER = re.compile(rb"\x01(?:\x05con_4|\x07affine_|\x07bn_con2|\x04fc_2)")
_VARIANCE_FLOOR = 1e-4  # what the detector's batch normalisation was trained with


@dataclass(frozen=True)
class Convolution:
    """With the scaling that follows it folded in. A dense layer is one of size 1."""

    weights: Array  # (rows, columns, inputs, outputs)
    bias: Array
    stride: int = 1
    padding: int = 0


class Forests(NamedTuple):
    """Cascaded regression trees. Shapes are complex, in the unit square of the face's box."""

    mean_shape: Array
    pixels: Array  # (stages, trees, splits, 2): which two samples a split compares
    thresholds: Array  # (stages, trees, splits)
    leaves: Array  # (stages, trees, leaves, landmarks)
    anchors: Array  # (stages, samples): the landmark that each sample hangs from
    offsets: Array  # (stages, samples)


class _Cursor:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def integers(self, count: int) -> list[int]:
        values, self.at = _integers(np.frombuffer(self.data, np.uint8), self.at, count)
        return list(values.tolist())

    def tensor(self) -> Array:
        values = np.frombuffer(self.data, "<f4", int(np.prod(self.integers(5)[1:])), self.at)
        self.at += values.nbytes
        return values


@compiled
def _integers(data: Array, at: int, count: int) -> tuple[Array, int]:
    """Up to `count` integers, and where they end."""
    values, found = np.zeros(count, np.int64), 0
    while found < count and at < len(data) and at + (data[at] & 15) < len(data):
        length, value = data[at] & 15, np.int64(0)
        for n in range(length):
            value |= np.int64(data[at + 1 + n]) << 8 * n
        values[found] = -value if data[at] & 128 else value
        found, at = found + 1, at + 1 + length
    return values[:found], at


def read_layers(data: bytes) -> list[Convolution]:
    """From the input on. Raises `ValueError` if the file is no such network."""
    layers: list[Convolution] = []
    for kind, cursor in _tagged(data):
        if kind == "con_4":
            values = cursor.tensor()
            outputs, rows, columns, stride, _, padding, _ = cursor.integers(7)
            weights = values[:-outputs].reshape(outputs, -1, rows, columns).transpose(2, 3, 1, 0)
            layers.append(Convolution(np.ascontiguousarray(weights), values[-outputs:], stride, padding))
        elif kind == "fc_2":
            outputs, inputs = cursor.integers(2)
            weights = cursor.tensor().reshape(1, 1, inputs, outputs).copy()
            layers.append(Convolution(weights, np.zeros(outputs, np.float32)))
        else:
            scale, shift = cursor.tensor().reshape(2, -1)
            if kind == "bn_con2":
                cursor.integers(10)
                _, _, mean, variance = (cursor.tensor() for _ in range(4))
                scale = scale / np.sqrt(variance + _VARIANCE_FLOOR)
                shift = shift - mean * scale
            last = layers.pop()
            layers.append(
                Convolution(last.weights * scale, last.bias * scale + shift, last.stride, last.padding)
            )
    return layers


def _tagged(data: bytes) -> Iterator[tuple[str, _Cursor]]:
    """The layers that hold weights. The search goes on from wherever the caller has read to."""
    cursor = _Cursor(data)
    while found := _LAYER.search(data, cursor.at):
        cursor.at = found.end()
        yield found.group()[2:].decode(), cursor


def read_forests(data: bytes) -> Forests:
    """Raises `ValueError` or `IndexError` if the file is no shape predictor."""
    values, _ = _integers(np.frombuffer(data, np.uint8), 0, len(data) // 2)
    size = -int(values[1])
    mean_shape, values = _points(values[3 : 3 + 2 * size]), values[3 + 2 * size :]
    stages, trees, splits = values[:3].tolist()
    tree_length = 2 + 4 * splits + (splits + 1) * (2 + 2 * size)
    end = 1 + stages * (1 + trees * tree_length)
    forest = values[1:end].reshape(stages, -1)[:, 1:].reshape(stages, trees, tree_length)
    questions = forest[..., 1 : 1 + 4 * splits].reshape(stages, trees, splits, 4)
    leaves = forest[..., 2 + 4 * splits :].reshape(stages, trees, splits + 1, -1)[..., 2:]
    samples = int(values[end + 1])
    anchors, offsets = (
        part[1:].reshape(stages, -1)[:, 1:] for part in np.split(values[end:], [1 + stages * (1 + samples)])
    )
    return Forests(
        mean_shape,
        questions[..., :2].copy(),
        _reals(questions[..., 2:])[..., 0],
        _points(leaves),
        anchors.copy(),
        _points(offsets),
    )


def _reals(pairs: Array) -> Array:
    return np.asarray(np.ldexp(pairs[..., ::2].astype(np.float32), pairs[..., 1::2].astype(np.int32)))


def _points(pairs: Array) -> Array:
    return np.ascontiguousarray(_reals(pairs)).view(np.complex64)
