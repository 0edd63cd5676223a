"""Each matcher's speed on one core, beside its peer's on the same files."""

import json
import os
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

import polytrait
from benchmarks.speed import complete_attempts
from benchmarks.tasks import TASKS
from polytrait.datasets.samples import Sample
from polytrait.datasets.sources import read_source
from polytrait.pipeline.extraction import extract
from polytrait.traits import fed_by

PEERS = {"face": "dlib", "right-finger": "NBIS", "left-finger": "NBIS", "vein": "bob.bio.vein"}
TARGETS = {"dlib": (2, None), "NBIS": (2, 50), "bob.bio.vein": (10, 10)}
PROBES, PEER_GALLERY = 40, 20


def measure_against_peers(data: Path, output: Path) -> None:
    print("\nOne core: milliseconds from file to template, and microseconds a comparison")
    with _one_core():
        for task in TASKS:
            enrolled, probes = _samples(data / f"{task.manifest}.csv", task.trait)
            ours = _our_times(task.gallery(data, output), task.trait, probes, len(enrolled))
            line = f"  {task!s:24}{1e3 * ours[0]:6.1f} ms{1e6 * ours[1]:7.1f} us"
            if theirs := _peer_times(task.trait, enrolled, probes):
                peer = PEERS[task.trait]
                ratios = (
                    f"{t / o:.1f}x (target {g})"
                    for t, o, g in zip(theirs, ours, TARGETS[peer], strict=True)
                    if g
                )
                line += f"   {peer} {1e3 * theirs[0]:.0f} ms, {1e6 * theirs[1]:.0f} us: {', '.join(ratios)}"
            print(line, flush=True)
        _whole_identification(data / "cohort-100.csv", output / "cohort-100.standard.gallery")


def _whole_identification(manifest: Path, path: Path) -> None:
    if not path.exists():
        polytrait.train(manifest, path)
    gallery, attempts = polytrait.Gallery(path), complete_attempts(manifest)
    gallery.identify(attempts[0])
    started = time.perf_counter()
    for attempt in attempts:
        gallery.identify(attempt)
    ours = (time.perf_counter() - started) / len(attempts)
    print(f"  nine traits on {manifest.stem}: {1e3 * ours:.0f} ms")
    held = Counter(sample.trait for sample in read_source(manifest).enrolment())
    times = {trait: _peer_times(trait, *_samples(manifest, trait)) for trait in PEERS}
    if all(times.values()):
        theirs = sum(template + held[trait] * comparison for trait, (template, comparison) in times.items())
        print(f"  the peers on their four: {1e3 * theirs:.0f} ms: {theirs / ours:.1f}x (target 4)")


def _samples(manifest: Path, trait: str) -> tuple[list[Sample], list[Sample]]:
    own = [s for s in read_source(manifest).samples if trait in fed_by(s.trait)]
    probes = [sample for sample in own if sample.split == "probe"]
    return [sample for sample in own if sample.split == "enroll"], _spread(probes, PROBES)


def _spread(samples: list[Sample], count: int) -> list[Sample]:
    return samples[:: max(1, len(samples) // count)][:count]


def _our_times(
    gallery: polytrait.Gallery, trait: str, probes: list[Sample], enrolled: int
) -> tuple[float, float]:
    model = gallery.model
    read = partial(extract, recipe=model.recipe, traits=[trait], hashed=False)
    model.score(trait, {0: next(r.templates[trait] for r in map(read, probes) if r.templates)})
    started = time.perf_counter()
    templates = [result.templates[trait] for result in map(read, probes) if result.templates]
    extracted = time.perf_counter()
    for template in templates:
        model.score(trait, {0: template})
    return (extracted - started) / len(probes), (time.perf_counter() - extracted) / len(templates) / enrolled


def _peer_times(trait: str, enrolled: list[Sample], probes: list[Sample]) -> list[float] | None:
    if trait not in PEERS or "POLYTRAIT_PEERS" not in os.environ:
        return None
    files = [[str(sample.origin) for sample in part] for part in (_spread(enrolled, PEER_GALLERY), probes)]
    answer = subprocess.run(
        [os.environ["POLYTRAIT_PEERS"], Path(__file__).with_name("peer_times.py")],
        input=json.dumps([[PEERS[trait], *files]]),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "PYTHONWARNINGS": "ignore"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(answer.stdout)[0]


@contextmanager
def _one_core() -> Iterator[None]:
    """Threads and processes that start inside inherit it."""
    cores, threads = os.sched_getaffinity(0), cv2.getNumThreads()
    os.sched_setaffinity(0, {min(cores)})
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        os.sched_setaffinity(0, cores)
        cv2.setNumThreads(threads)
