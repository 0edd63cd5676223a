"""The detector: ridge regression on the roots of the texture's histograms, and its file."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.errors import PolytraitError
from polytrait.files import PathLike, write_text
from polytrait.liveness.texture import Texture, describe_texture

FORMAT_VERSION = 1

_KIND = "polytrait liveness model"
_FEATURES, _MAX_BYTES = 7282, 10**7
_PENALTY = 0.1
# Fakes of a kind that training did not show drift toward live, further than live fingers drift toward fake.
_CAUTION = 0.15
# One sensor's pictures differ mostly along a few directions, such as dry to wet. A picture that lies this
# many times as far off those as nearly all of the training pictures do is of something else.
_DIRECTIONS, _REACH = 8, 2
_FOREIGN = "is judged fake, being unlike all that the liveness model has seen; is it from another sensor?"


@dataclass(frozen=True)
class Verdict:
    is_live: bool
    score: float  # about 1 for a live finger and -1 for a fake; live is above 0
    reason: str | None  # why it is not taken to be live


@dataclass(frozen=True, eq=False)
class _Space:
    """Where the training pictures lie. Every histogram has the same say in it."""

    middle: Array
    scales: Array
    directions: Array

    @classmethod
    def of(cls, textures: Sequence[Texture]) -> "_Space":
        from sklearn.utils.extmath import randomized_svd

        blocks, scales = [np.sqrt(np.array(own)) for own in zip(*textures, strict=True)], []
        for block in blocks:
            spreads = block.std(axis=0)
            evened = spreads + 0.1 * spreads.mean() + 1e-6  # the addition quiets bins that are all but empty
            scales.append(evened * max(np.linalg.norm(spreads / evened), 1) * np.sqrt(len(blocks)))
        space = cls(np.hstack([block.mean(axis=0) for block in blocks]), np.hstack(scales), np.empty(0))
        directions = randomized_svd(
            space.scaled(textures), min(_DIRECTIONS, len(textures) - 1), random_state=0
        )[2]
        return replace(space, directions=directions)

    def scaled(self, textures: Sequence[Texture]) -> Array:
        return np.asarray(
            (np.sqrt([np.concatenate(texture) for texture in textures]) - self.middle) / self.scales
        )

    def distances(self, scaled: Array) -> Array:
        return np.asarray(np.linalg.norm(scaled - scaled @ self.directions.T @ self.directions, axis=1))


@dataclass(frozen=True, eq=False)
class Detector:
    space: _Space
    weights: Array
    bias: float
    reach: float

    @classmethod
    def fit(cls, textures: Sequence[Texture], is_live: Array) -> "Detector":
        """Both classes weigh the same."""
        from sklearn.linear_model import RidgeClassifier

        space, half = _Space.of(textures), _Space.of(textures[::2])
        fitted = RidgeClassifier(_PENALTY, class_weight="balanced").fit(space.scaled(textures), is_live)
        reach = _REACH * np.quantile(half.distances(half.scaled(textures[1::2])), 0.95)
        return cls(space, fitted.coef_.ravel(), float(fitted.intercept_[0]) - _CAUTION, float(reach))

    def judge(self, picture: Picture) -> Verdict:
        """Raises `SampleError` if it shows no print."""
        return self.judge_texture(describe_texture(picture))

    def judge_texture(self, texture: Texture) -> Verdict:
        scaled = self.space.scaled([texture])
        score = float(scaled[0] @ self.weights + self.bias)
        if self.space.distances(scaled)[0] > self.reach:
            return Verdict(False, min(score, 0.0), _FOREIGN)
        return Verdict(score > 0, score, None if score > 0 else "is judged fake")

    def save(self, path: Path) -> None:
        rows = np.vstack([self.weights, self.space.middle, self.space.scales, self.space.directions])
        values = {"bias": self.bias, "reach": self.reach, "rows": rows.tolist()}
        write_text(path, json.dumps({"kind": _KIND, "format": FORMAT_VERSION} | values))

    @classmethod
    def load(cls, model: "PathLike | Detector") -> "Detector":
        if isinstance(model, Detector):
            return model
        if not (path := Path(model)).is_file():
            raise PolytraitError(f"{path}: no such liveness model")
        with suppress(KeyError, IndexError, TypeError, ValueError, RecursionError):
            stored = json.loads(path.read_bytes()) if path.stat().st_size <= _MAX_BYTES else {}
            if stored["kind"] == _KIND and (version := stored["format"]) != FORMAT_VERSION:
                raise PolytraitError(
                    f"{path}: has format {version}; this Polytrait reads {FORMAT_VERSION}, so upgrade it"
                )
            rows, bias, reach = np.array(stored["rows"], float), float(stored["bias"]), float(stored["reach"])
            if rows.shape[1:] == (_FEATURES,) and np.isfinite(rows.sum() + bias + reach) and rows[2].all():
                return cls(_Space(rows[1], rows[2], rows[3:]), rows[0], bias, reach)
        raise PolytraitError(f"{path}: not a liveness model, or a damaged one")


Liveness: TypeAlias = PathLike | Detector | None
