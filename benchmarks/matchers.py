"""Each matcher's error rates, on its tasks as they are and on altered copies of their probes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import polytrait
from benchmarks.tasks import TASKS, Marks
from polytrait.work import run_all

ALTERED_ATTEMPTS = 80


def _zoomed(picture: np.ndarray, factor: float) -> np.ndarray:
    size = [max(1, round(n * factor)) for n in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)


def _turned(picture: np.ndarray, degrees: float) -> np.ndarray:
    height, width = picture.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    return cv2.warpAffine(picture, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)


def _relit(picture: np.ndarray) -> np.ndarray:
    """Another gamma, and a lamp at one side."""
    lamp = np.linspace(0.6, 1, picture.shape[1]).reshape(1, -1, *[1] * (picture.ndim - 2))
    return (255 * (picture / 255) ** 1.3 * lamp).astype(np.uint8)


ALTERATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "as is": lambda picture: picture,
    "halved": partial(_zoomed, factor=0.5),
    "doubled": partial(_zoomed, factor=2),
    "turned 8°": partial(_turned, degrees=8),
    "re-lit": _relit,
}


def measure_matchers(data: Path, output: Path) -> None:
    print("\nSingle traits: rank-1 error / EER in percent, then decisions")
    for task in TASKS:
        gallery, truth = task.gallery(data, output), [a.samples[0].person for a in task.attempts(data)]
        answers = gallery.identify_batch(data / f"{task.manifest}.csv", traits=task.trait, top=None)
        marks = Marks(answers, truth, list(gallery.model.people))
        print(
            f"  {task!s:24}{polytrait.info(gallery.path).settings[task.trait].method:12}"
            f"{marks.rank_1_error:5.2f} / {marks.eer:4.2f}  target {task.target or '-':12}"
            f"identified {marks.identified}/{marks.known}, misnamed {marks.misnamed}, "
            f"strangers named {marks.strangers_named}/{marks.strangers}",
            flush=True,
        )


def measure_robustness(data: Path, output: Path) -> None:
    print(f"\nRank-1 error in percent on about {ALTERED_ATTEMPTS} attempts, with the probes altered")
    print(f"  {'':24}{''.join(f'{name:>11}' for name in ALTERATIONS)}")
    for task in TASKS:
        gallery = task.gallery(data, output)
        people = list(gallery.model.people)
        attempts = [attempt for attempt in task.attempts(data) if attempt.samples[0].person in people]
        attempts = attempts[:: max(1, len(attempts) // ALTERED_ATTEMPTS)]
        truth = [attempt.samples[0].person for attempt in attempts]
        answers = run_all(partial(_altered_answers, gallery, task.trait), attempts, "", on="threads")
        errors = [Marks(column, truth, people).rank_1_error for column in zip(*answers, strict=True)]
        print(f"  {task!s:24}{''.join(f'{error:11.1f}' for error in errors)}", flush=True)


def _altered_answers(gallery: polytrait.Gallery, trait: str, attempt) -> list[polytrait.Answer]:
    label, samples = attempt.samples[0].trait, [sample.read() for sample in attempt.samples]
    altered = ([list(map(alter, frames)) for frames in samples] for alter in ALTERATIONS.values())
    return [
        gallery.identify(
            {label: [np.stack(f) if len(f) > 1 else f[0] for f in copies]}, traits=trait, top=None
        )
        for copies in altered
    ]
