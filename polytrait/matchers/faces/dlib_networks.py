"""Running dlib's face detector, landmark finder and embedding network (King, 2015 and 2017) in NumPy."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from polytrait.arrays import Array, Picture
from polytrait.compiled import compiled
from polytrait.matchers.faces.dlib_files import Convolution, Forests, read_forests, read_layers
from polytrait.matchers.faces.finding import Box
from polytrait.preprocessing.resizing import rescale

_MEAN_COLOUR = np.array([122.782, 117.001, 104.298], np.float32)
# The detector looks for faces of this size, at every eighth pixel from the fourteenth.
_WINDOW, _STRIDE, _FIRST = 80, 8, 14
_MARGIN = 16
# Under dlib's own threshold of 0, since the picture is known to be of a face.
_FAINTEST = -0.4
# Where the embedding network was trained to see the four corners of the eyes and the foot of the nose.
_LANDMARKS = (
    np.array([0.8596 + 0.2135j, 0.6461 + 0.229j, 0.1206 + 0.2137j, 0.3341 + 0.2291j, 0.4901 + 0.6278j])
    + 0.25
    + 0.25j
) * 100
_DETECTOR_LAYERS, _EMBEDDER_LAYERS = 7, 30


class DlibNetworks:
    side = 150
    landmarks = _LANDMARKS

    def __init__(self, detector: bytes, predictor: bytes, embedder: bytes) -> None:
        self._detector, self._embedder = read_layers(detector), read_layers(embedder)
        self._forests = read_forests(predictor)
        if (len(self._detector), len(self._embedder)) != (_DETECTOR_LAYERS, _EMBEDDER_LAYERS):
            raise ValueError("layers are missing")

    def detect(self, colour: Picture, size: float) -> list[Box]:
        small = rescale(colour, side=round(max(colour.shape) * _WINDOW / size))
        values = np.pad(_scaled(small), ((_MARGIN, _MARGIN), (_MARGIN, _MARGIN), (0, 0)))
        for layer in self._detector[:-1]:
            values = np.maximum(_convolve(values, layer), 0)
        votes = _convolve(values, self._detector[-1])[..., 0]
        peaks = np.argwhere((votes > _FAINTEST) & (votes == cv2.dilate(votes, np.ones((5, 5), np.uint8))))
        return [
            Box(
                complex(*(_STRIDE * peak[::-1] + _FIRST - _MARGIN)) * size / _WINDOW,
                size,
                float(np.tanh(1.5 * (votes[*peak] - _FAINTEST))),
            )
            for peak in peaks
        ]

    def locate(self, colour: Picture, box: Box) -> Array:
        grey = cv2.transform(colour, np.full((1, 3), 1 / 3))
        # The trees' answer wanders with the box, so several boxes are asked.
        nudges = [(0, 1), (0.05, 1.05), (-0.05, 1.05), (0.05j, 0.95), (-0.05j, 0.95)]
        shapes = [
            _shape(self._forests, grey, box.centre + move * box.size, zoom * box.size)
            for move, zoom in nudges
        ]
        return np.asarray(np.median(np.real(shapes), axis=0) + 1j * np.median(np.imag(shapes), axis=0))

    def embed(self, face: Picture) -> Array:
        first, *blocks, last = self._embedder
        values = np.maximum(_convolve(_scaled(face), first), 0)
        values = cv2.dilate(values, np.ones((3, 3), np.uint8))[1:-1:2, 1:-1:2]
        for one, other in zip(blocks[::2], blocks[1::2], strict=True):
            change = _convolve(np.maximum(_convolve(values, one), 0), other)
            values = np.maximum(_padded_sum([change, _halved(values) if one.stride > 1 else values]), 0)
        return np.asarray(values.mean(axis=(0, 1)) @ last.weights[0, 0])


def _scaled(colour: Picture) -> Array:
    return np.asarray((colour - _MEAN_COLOUR) / 256)


def _convolve(values: Array, layer: Convolution) -> Array:
    rows, columns, inputs, outputs = layer.weights.shape
    edge, (height, width) = layer.padding, values.shape[:2]
    padded = np.zeros((height + 2 * edge, width + 2 * edge, inputs), np.float32)
    padded[edge : edge + height, edge : edge + width] = values
    patches = sliding_window_view(padded.reshape(len(padded), -1), (rows, columns * inputs))
    patches = patches[:: layer.stride, :: layer.stride * inputs]
    products = patches.reshape(-1, rows * columns * inputs) @ layer.weights.reshape(-1, outputs)
    return np.asarray(products + layer.bias).reshape(*patches.shape[:2], outputs)


def _halved(values: Array) -> Array:
    half = len(values) // 2
    return np.asarray(values[: 2 * half, : 2 * half].reshape(half, 2, half, 2, -1).mean(axis=(1, 3)))


def _padded_sum(terms: Sequence[Array]) -> Array:
    total = np.zeros(np.max([term.shape for term in terms], axis=0), np.float32)
    for term in terms:
        total[*map(slice, term.shape)] += term
    return total


@compiled
def _shape(forests: Forests, grey: Picture, centre: complex, size: float) -> Array:
    """Kazemi and Sullivan's cascade (CVPR 2014)."""
    shape, corner = forests.mean_shape.copy(), centre - size * (0.5 + 0.5j)
    centred, (stages, trees, splits) = shape - shape.mean(), forests.thresholds.shape
    for stage in range(stages):
        turn = (centred.conjugate() * shape).sum() / (centred.conjugate() * centred).sum()
        samples = np.zeros(forests.offsets.shape[1])
        for n in range(len(samples)):
            point = corner + size * (turn * forests.offsets[stage, n] + shape[forests.anchors[stage, n]])
            row, column = round(point.imag), round(point.real)
            if 0 <= row < grey.shape[0] and 0 <= column < grey.shape[1]:
                samples[n] = grey[row, column]
        for tree in range(trees):
            node = 0
            while node < splits:
                one, other = forests.pixels[stage, tree, node, 0], forests.pixels[stage, tree, node, 1]
                node = 2 * node + 2 - (samples[one] - samples[other] > forests.thresholds[stage, tree, node])
            for landmark in range(len(shape)):
                shape[landmark] += forests.leaves[stage, tree, node - splits, landmark]
    landmarks: Array = corner + size * shape
    return landmarks
