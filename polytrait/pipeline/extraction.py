"""Samples to templates, on every core. An unusable sample is a result with a problem, not an error."""

import itertools
import time
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from polytrait import cluster
from polytrait.arrays import Picture
from polytrait.datasets.samples import Attempt, Sample, digest
from polytrait.errors import SampleError
from polytrait.liveness.detector import Detector
from polytrait.matchers.base import Template
from polytrait.pipeline.recipe import Recipe
from polytrait.preprocessing.background import is_blank
from polytrait.preprocessing.chain import Shared
from polytrait.preprocessing.decoding import encode
from polytrait.traits import FINGERS, fed_by
from polytrait.work import run_all


@dataclass
class Extracted:
    """What came of one sample. Each wanted trait that it feeds has a template or a problem."""

    sample: Sample
    digest: str = ""
    pngs: list[bytes] = field(default_factory=list)
    templates: dict[str, Template] = field(default_factory=dict)
    problems: dict[str, SampleError] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    spoof: str | None = None  # names the sample, and says that it was judged fake

    def light(self) -> "Extracted":
        """Without the sample's own pictures, for sending elsewhere."""
        return replace(self, sample=replace(self.sample, origin=()))


@dataclass(frozen=True)
class Evidence:
    """What came of one attempt."""

    attempt: Attempt
    samples: Sequence[Extracted]

    def templates(self, trait: str) -> dict[int, Template]:
        """By their samples' places in the attempt."""
        return {
            n: sample.templates[trait] for n, sample in enumerate(self.samples) if trait in sample.templates
        }

    def problems(self, trait: str) -> list[str]:
        return [f"{s.sample.label}: {s.problems[trait]}" for s in self.samples if trait in s.problems]

    def light(self) -> "Evidence":
        samples = [result.light() for result in self.samples]
        return Evidence(replace(self.attempt, samples=[result.sample for result in samples]), samples)

    def offers(self, trait: str) -> bool:
        return any(trait in fed_by(sample.trait) for sample in self.attempt.samples)


def refuse_blank(frames: Sequence[Picture]) -> None:
    if all(map(is_blank, frames)):
        raise SampleError("is blank")


def extract(
    sample: Sample,
    *,
    recipe: Recipe,
    traits: Collection[str],
    keep: bool = False,
    hashed: bool = True,
    detector: Detector | None = None,
) -> Extracted:
    """With `keep`, also make the copy that a gallery stores; with `hashed`, the digest."""
    wanted = [trait for trait in fed_by(sample.trait) if trait in traits]
    if not wanted and not keep:
        return Extracted(sample)
    started = time.perf_counter()
    try:
        frames = sample.read()
    except SampleError as error:
        return Extracted(sample, problems=dict.fromkeys(wanted, _without_frames(error)))
    result, shared = Extracted(sample, digest(frames) if hashed else ""), Shared()
    for trait in wanted:
        try:
            refuse_blank(frames)
            if detector and trait in FINGERS and (reason := detector.judge(frames[0]).reason):
                result.spoof = f"{sample.label} {reason}"
                raise SampleError(reason)
            result.templates[trait] = recipe.extractor(trait).extract(frames, shared)
        except SampleError as error:
            result.problems[trait] = _without_frames(error)
        result.seconds[trait] = time.perf_counter() - started
        started = time.perf_counter()
    if keep:
        result.pngs = [encode(frame) for frame in frames]
    return result


def _without_frames(error: SampleError) -> SampleError:
    """A raised error's traceback would keep the pictures in memory."""
    return type(error)(str(error))


def extract_all(
    samples: Sequence[Sample], title: str | None, **options: Any
) -> Generator[Extracted, None, None]:
    """`extract` of each, in order: here, or on the cluster."""
    jobs = map(_carried, samples) if cluster.current.get() else samples
    with closing(run_all(partial(_extract, options), jobs, title, total=len(samples), far=True)) as results:
        for sample, result in zip(samples, results, strict=True):
            yield replace(result, sample=sample)


def _carried(sample: Sample) -> Sample:
    try:
        return sample.carried()
    except SampleError as error:
        return _Unreadable(sample.trait, (), sample.label, problem=_without_frames(error))


@dataclass(frozen=True, eq=False)
class _Unreadable(Sample):
    problem: SampleError = field(kw_only=True)

    def read(self) -> list[Picture]:
        raise self.problem


def _extract(options: dict[str, Any], sample: Sample) -> Extracted:
    """The caller has the sample, so its pictures need not travel back."""
    return extract(sample, **options).light()


def gather_evidence(
    attempts: Sequence[Attempt],
    recipe: Recipe,
    traits: Collection[str],
    *,
    hashed: bool = False,
    detector: Detector | None = None,
) -> Iterator[Evidence]:
    samples = [sample for attempt in attempts for sample in attempt.samples]
    results = extract_all(
        samples, "Reading probes", recipe=recipe, traits=traits, hashed=hashed, detector=detector
    )
    for attempt in attempts:
        yield Evidence(attempt, list(itertools.islice(results, len(attempt.samples))))
    results.close()
