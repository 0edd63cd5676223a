"""Choosing the face that a picture is of, and setting it upright. Points are complex: x + iy."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.errors import SampleError
from polytrait.preprocessing.chain import CYAN, ORANGE, outline
from polytrait.preprocessing.colour import to_colour
from polytrait.preprocessing.resizing import warp

# The sizes of face that are sought, as shares of the picture's longest side, largest first.
_SIZES = 0.9 * 0.76 ** np.arange(9)
_SMALLEST_FACE = 24  # pixels


@dataclass(frozen=True)
class Box:
    centre: complex
    size: float
    confidence: float  # 0 to 1


class Networks(Protocol):
    side: int  # of the upright face
    landmarks: Array  # where they lie in it

    def detect(self, colour: Picture, size: float) -> list[Box]:
        """The faces of about `size` pixels."""

    def locate(self, colour: Picture, box: Box) -> Array:
        """The landmarks."""

    def embed(self, face: Picture) -> Array: ...


@dataclass(frozen=True)
class Found:
    colour: Picture
    box: Box
    landmarks: Array

    def draw(self) -> Picture:
        corners = self.box.centre + self.box.size * (0.5 + 0.5j) * 1j ** np.arange(4)
        canvas = outline(self.colour.copy(), np.stack([corners.real, corners.imag], axis=1), CYAN)
        for point in self.landmarks:
            cv2.circle(
                canvas,
                (round(point.real), round(point.imag)),
                round(self.box.size / 50),
                ORANGE,
                -1,
                cv2.LINE_AA,
            )
        return canvas


@dataclass(frozen=True)
class Upright:
    face: Picture
    quality: float

    def draw(self) -> Picture:
        return self.face


def find_central_face(picture: Picture, *, networks: Networks) -> Found:
    colour = to_colour(picture)
    middle = complex(colour.shape[1], colour.shape[0]) / 2
    boxes: list[Box] = []
    for size in _SIZES * max(colour.shape):
        # Small faces cost the most to seek, and none can be more central than one that covers the middle.
        is_settled = any(abs(box.centre - middle) < box.size / 2 and box.confidence > 0.5 for box in boxes)
        if size < _SMALLEST_FACE or (is_settled and max(box.confidence for box in boxes) > 0.95):
            break
        boxes += networks.detect(colour, size)
        if is_settled:
            break
    if not boxes:
        raise SampleError("no face found")
    # A doubtful find counts only where there is no sure one.
    boxes = [box for box in boxes if box.confidence > max(b.confidence for b in boxes) / 2]
    nearest = min(boxes, key=lambda box: abs(box.centre - middle))
    box = max(
        (b for b in boxes if abs(b.centre - nearest.centre) < nearest.size / 3), key=lambda b: b.confidence
    )
    return Found(colour, box, networks.locate(colour, box))


def align(found: Found, *, networks: Networks) -> Upright:
    turn, shift = similarity(networks.landmarks, found.landmarks)
    frame = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    face = warp(found.colour, frame, width=networks.side, height=networks.side)
    # A face with fewer pixels than the network takes has less to show.
    return Upright(face, found.box.confidence * min(abs(turn), 1) ** 0.5)


def similarity(points: Array, targets: Array) -> tuple[complex, complex]:
    """The turn and the shift that take the points nearest to the targets."""
    centred = points - points.mean()
    turn = np.vdot(centred, targets) / np.vdot(centred, centred)
    return complex(turn), complex(targets.mean() - turn * points.mean())
