"""OpenCV's YuNet detector (Wu, Peng and Yu, 2023) and SFace embedding (Zhong and others, 2021)."""

import threading

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.errors import SampleError
from polytrait.matchers.faces.finding import Box
from polytrait.preprocessing.resizing import rescale, warp

# YuNet is shown faces at these sizes: small to find them, and larger to place their landmarks.
_TO_FIND, _TO_PLACE = 48, 128
# Its coarsest stride, which each side of its input must be a multiple of.
_STRIDE = 32
_SURE, _DOUBTFUL = 0.6, 0.3


class OpenCvNetworks:
    side = 112
    # The eyes, the tip of the nose and the corners of the mouth, each pair from the picture's left.
    landmarks = np.array(
        [38.2946 + 51.6963j, 73.5318 + 51.5014j, 56.0252 + 71.7366j, 41.5493 + 92.3655j, 70.7299 + 92.2041j]
    )

    def __init__(self, detector: bytes, embedder: bytes) -> None:
        no_config = np.empty(0, np.uint8)
        self._detector = cv2.FaceDetectorYN.create(
            "onnx", np.frombuffer(detector, np.uint8), no_config, (320, 320), _DOUBTFUL
        )
        self._embedder = cv2.FaceRecognizerSF.create("onnx", np.frombuffer(embedder, np.uint8), no_config)
        self._turn = threading.Lock()  # each network keeps its working arrays inside

    def detect(self, colour: Picture, size: float) -> list[Box]:
        small = rescale(colour, side=round(max(colour.shape) * _TO_FIND / size))
        scale = max(colour.shape) / max(small.shape)
        return [
            Box(complex(x + width / 2, y + height / 2) * scale, max(width, height) * scale, score)
            for x, y, width, height, *_, score in self._faces(small).tolist()
            if score >= _SURE
        ]

    def locate(self, colour: Picture, box: Box) -> Array:
        step, corner = box.size / _TO_PLACE, box.centre - box.size * (1 + 1j)
        frame = np.array([[step, 0, corner.real], [0, step, corner.imag]])
        faces = self._faces(warp(colour, frame, width=2 * _TO_PLACE, height=2 * _TO_PLACE))
        off_centre = np.hypot(*(faces[:, :2] + faces[:, 2:4] / 2 - _TO_PLACE).T)
        if off_centre.min(initial=np.inf) > _TO_PLACE / 2:
            raise SampleError("no face found")
        return np.asarray(corner + step * (faces[off_centre.argmin(), 4:14].reshape(5, 2) @ [1, 1j]))

    def embed(self, face: Picture) -> Array:
        with self._turn:
            return np.array(self._embedder.feature(cv2.cvtColor(face, cv2.COLOR_RGB2BGR))).ravel()

    def _faces(self, colour: Picture) -> Array:
        """A row for each: x, y, width, height, five landmarks and the score."""
        below, right = (-n % _STRIDE for n in colour.shape[:2])
        padded = cv2.copyMakeBorder(
            cv2.cvtColor(colour, cv2.COLOR_RGB2BGR), 0, below, 0, right, cv2.BORDER_CONSTANT
        )
        with self._turn:
            self._detector.setInputSize(padded.shape[1::-1])
            faces = self._detector.detect(padded)[1]
        return np.empty((0, 15)) if faces is None else faces
