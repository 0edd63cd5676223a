"""Training, measuring and using a detector of fake fingers."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.datasets.sources import Image, read_picture
from polytrait.datasets.spoofs import FINGER, Presentation, read_presentations
from polytrait.errors import PolytraitError, SampleError
from polytrait.files import PathLike, refuse_overwriting
from polytrait.liveness.detector import Detector, Verdict
from polytrait.liveness.texture import describe_texture, lbp_histogram
from polytrait.scores.decisions import Share
from polytrait.work import run_all

Made = TypeVar("Made")

MAX_PICTURES = 50_000
_LEAST_PICTURES = 2
_LEAST_TO_BAG = 10  # or a bootstrap sample may hold one class
_MINORITY = 0.2  # of the fakes, in the imbalanced comparison


@dataclass(frozen=True)
class LivenessTraining:
    live: int
    fake: int
    unusable: Sequence[str]


@dataclass(frozen=True)
class SpoofRates:
    """In percent, and None for a class that has no pictures. An unusable picture is not taken to be live."""

    apcer: float | None  # fakes taken to be live
    bpcer: float | None  # live fingers taken to be fake
    acer: float | None  # the mean of the two
    live: int
    fake: int
    materials: Mapping[str, Mapping[str, float | None]]  # each with the same four figures, but `live`
    unusable: Sequence[str] = ()

    @classmethod
    def of(cls, shown: Sequence[Presentation], passed: Array, unusable: Sequence[str] = ()) -> "SpoofRates":
        is_live, materials = np.array([p.is_live for p in shown]), np.array([p.material for p in shown])
        bpcer = Share.of(~passed[is_live]).percent

        def rates(fakes: Array) -> dict[str, Any]:
            apcer = Share.of(passed[fakes]).percent
            acer = None if apcer is None or bpcer is None else (apcer + bpcer) / 2
            return {"apcer": apcer, "bpcer": bpcer, "acer": acer, "fake": int(fakes.sum())}

        each = {name: rates(materials == name) for name in sorted(filter(None, set(materials.tolist())))}
        return cls(**rates(~is_live), live=int(is_live.sum()), materials=each, unusable=unusable)

    def to_json(self) -> str:
        return json.dumps(asdict(self))


def _attempt(step: Callable[[Picture], Made], shown: Presentation) -> Made | str:
    try:
        return step(shown.sample.read()[0])
    except SampleError as error:
        return f"{shown.sample.label}: {error}"


def _read(folder: PathLike, step: Callable[[Picture], Made]) -> tuple[list[Presentation], list[Made | str]]:
    """Each picture's result, or the text of its problem."""
    shown = read_presentations(Path(folder))
    if len(shown) > MAX_PICTURES:
        raise PolytraitError(f"{folder}: {len(shown)} pictures are over the limit of {MAX_PICTURES}")
    return shown, list(run_all(partial(_attempt, step), shown, "Reading fingers", on="threads"))


def _usable(
    folder: PathLike, step: Callable[[Picture], Made]
) -> tuple[list[Presentation], list[Made], list[str]]:
    shown, results = _read(folder, step)
    kept = [one for one, result in zip(shown, results, strict=True) if not isinstance(result, str)]
    for name, is_live in (("live", True), ("fake", False)):
        if (count := sum(one.is_live == is_live for one in kept)) < _LEAST_PICTURES:
            raise PolytraitError(
                f"{folder}: has {count} usable {name} pictures, and needs at least {_LEAST_PICTURES}"
            )
    return kept, [r for r in results if not isinstance(r, str)], [r for r in results if isinstance(r, str)]


def train_liveness(folder: PathLike, model: PathLike, *, force: bool = False) -> LivenessTraining:
    """Fit a detector on one sensor's `Live/` and `Fake/` pictures, and write it to `model`."""
    if Path(model).exists() and not force:
        raise PolytraitError(f"{model}: already exists; pass --force to replace it")
    shown, textures, unusable = _usable(folder, describe_texture)
    refuse_overwriting(Path(model), [one.sample.origin for one in shown])
    is_live = np.array([one.is_live for one in shown])
    Detector.fit(textures, is_live).save(Path(model))
    return LivenessTraining(int(is_live.sum()), int((~is_live).sum()), unusable)


def evaluate_liveness(model: PathLike | Detector, folder: PathLike) -> SpoofRates:
    """Measure a detector on pictures that it was not trained on."""
    shown, verdicts = _read(folder, Detector.load(model).judge)
    passed = np.array([isinstance(verdict, Verdict) and verdict.is_live for verdict in verdicts])
    return SpoofRates.of(shown, passed, [verdict for verdict in verdicts if isinstance(verdict, str)])


def check_liveness(model: PathLike | Detector, image: Image) -> Verdict:
    """Judge one fingerprint, given as a path or an array."""
    detector, (label, picture) = Detector.load(model), read_picture(FINGER, image)
    try:
        return detector.judge(picture)
    except SampleError as error:
        raise SampleError(f"{label}: {error}") from error


def compare_ensembles(
    training: PathLike, testing: PathLike, *, seed: int = 0
) -> dict[str, dict[str, SpoofRates]]:
    """Agarwal and Chowdary's comparison on LBP histograms, with the default detector beside it.

    The result has each method's rates under `balanced`, and under `imbalanced`, where a fifth as many
    fakes as live fingers are trained on.
    """
    from sklearn.ensemble import BaggingClassifier, StackingClassifier

    from polytrait.classifiers.ensembles import ABagging, AStacking, usual_learners

    (taught, known, _), (shown, probes, unusable) = (
        _usable(folder, lambda picture: (lbp_histogram(picture), describe_texture(picture)))
        for folder in (training, testing)
    )
    is_live, random = np.array([one.is_live for one in taught]), np.random.default_rng(seed)
    live, fake = (random.permutation(np.flatnonzero(flags)) for flags in (is_live, ~is_live))
    patterns, probe_patterns = (np.array([lbp for lbp, _ in part]) for part in (known, probes))
    size, results = min(len(live), len(fake)), {}
    if size < _LEAST_TO_BAG:
        raise PolytraitError(
            f"{training}: the comparison needs {_LEAST_TO_BAG} usable pictures of each class"
        )
    for name, fakes in (("balanced", size), ("imbalanced", max(_LEAST_TO_BAG, round(_MINORITY * size)))):
        rows, svm = np.append(live[:size], fake[:fakes]), usual_learners(seed)[0][1]
        estimators = {
            "SVM": svm,
            "stacking": StackingClassifier(usual_learners(seed)),
            "A-Stacking": AStacking(random_state=seed),
            "bagging": BaggingClassifier(svm, random_state=seed),
            "A-Bagging": ABagging(svm, random_state=seed),
        }
        passed = {
            n: e.fit(patterns[rows], is_live[rows]).predict(probe_patterns) for n, e in estimators.items()
        }
        detector = Detector.fit([known[row][1] for row in rows], is_live[rows])
        passed["default"] = np.array([detector.judge_texture(texture).is_live for _, texture in probes])
        results[name] = {method: SpoofRates.of(shown, flags, unusable) for method, flags in passed.items()}
    return results
