"""Detect, choose the central face, align, and embed with a pretrained network."""

import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import ClassVar

import cv2

from polytrait.arrays import Picture, unit
from polytrait.errors import PolytraitError
from polytrait.matchers.base import Matcher, Patterns
from polytrait.matchers.discriminant import CosineScorer, DiscriminantScorer, PlainCloseness
from polytrait.matchers.faces.dlib_networks import DlibNetworks
from polytrait.matchers.faces.finding import Networks, Upright, align, find_central_face
from polytrait.matchers.faces.opencv_networks import OpenCvNetworks
from polytrait.matchers.faces.weights import MissingWeightsError, WeightsFile, at_hand, obtain
from polytrait.preprocessing.chain import Chain, Shared, Stage
from polytrait.scores.tails import Prior, Tail

_VERSION = 1
_loading = threading.Lock()


@dataclass(frozen=True)
class Embedding:
    files: tuple[WeightsFile, ...]
    networks: Callable[..., Networks]  # from the files' bytes

    makes: ClassVar = Patterns

    @property
    def version(self) -> int | None:
        """It follows the weights too, so that other weights under the same name are another model."""
        paths = at_hand(self.files)
        return None if paths is None else zlib.crc32(paths[-1].read_bytes(), _VERSION)

    def extract(self, frames: Sequence[Picture], shared: Shared | None = None) -> Patterns:
        template: Patterns = self._chain()(frames[0])
        return template

    def trace(self, frames: Sequence[Picture]) -> Iterator[Stage]:
        return self._chain().trace(frames[0])

    def _chain(self) -> Chain:
        with _loading:
            try:
                paths = obtain(self.files)
            except MissingWeightsError as error:
                raise MissingWeightsError(
                    f"the face model's weights are missing: {error}; supply them, "
                    "or train from the gallery to move it to another model"
                ) from error
            networks = _load(self.networks, tuple((path, path.stat().st_mtime_ns) for path in paths))
        return Chain(*(partial(step, networks=networks) for step in (find_central_face, align, embed)))


@lru_cache(maxsize=2)
def _load(networks: Callable[..., Networks], files: tuple[tuple[Path, int], ...]) -> Networks:
    try:
        return networks(*(path.read_bytes() for path, _ in files))
    except (ValueError, IndexError, cv2.error) as error:
        raise PolytraitError(
            f"{', '.join(str(path) for path, _ in files)}: one of these is damaged"
        ) from error


def embed(upright: Upright, *, networks: Networks) -> Patterns:
    """The face and its mirror image together."""
    both = networks.embed(upright.face) + networks.embed(cv2.flip(upright.face, 1))
    return Patterns(unit(both)[None], quality=upright.quality)


# SFace's makers put the threshold for LFW at a cosine of 0.363, which this tail gives 1 stranger in 1,500.
SFACE = Matcher(
    Embedding(
        (
            WeightsFile("face_detection_yunet_2023mar.onnx", "opencv/face_detection_yunet"),
            WeightsFile("face_recognition_sface_2021dec.onnx", "opencv/face_recognition_sface"),
        ),
        OpenCvNetworks,
    ),
    CosineScorer(Prior(Tail(0.2, 0.033), genuine=0.6)),
)
DLIB = Matcher(
    Embedding(
        (
            WeightsFile("mmod_human_face_detector.dat"),
            WeightsFile("shape_predictor_5_face_landmarks.dat"),
            WeightsFile("dlib_face_recognition_resnet_model_v1.dat"),
        ),
        DlibNetworks,
    ),
    # The network has already learned what varies within a person.
    DiscriminantScorer(
        prior=Prior(Tail(0.07, 0.052), genuine=0.5),
        plain=PlainCloseness(Tail(2.34, 0.135)),
        within=0,
        pools=False,
    ),
)
