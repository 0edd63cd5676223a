"""A gallery that changes: its promise as it grows, the cost of a change, and kills during one."""

import os
import signal
import statistics
import time
from collections import Counter, defaultdict
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import polytrait
from benchmarks.decisions import RATE, Study
from benchmarks.fillers import write_filled
from benchmarks.tasks import TASKS, Marks
from polytrait.datasets.sources import read_source
from polytrait.pipeline.extraction import extract
from polytrait.work import run_all

SIZES, KILLS = (1000, 10_000), 200
GROWN = "face-lfw", "finger-casia", "handwriting-cedar", "vein-dorsal"


def measure_enrolment(study: Study, output: Path) -> None:
    for people in SIZES:
        print(f"\nChanging a gallery of {people}: the cohort, and generated fillers without pictures")
        seconds = _timed(
            partial(write_filled, study, people, path := output / "filled.gallery", with_templates=True)
        )
        print(f"  storing and fitting: {seconds:.0f} s, for {path.stat().st_size / 1e9:.2f} GB")
        _change(study, path)
        path.unlink()


def _change(study: Study, path: Path) -> None:
    newcomers, enrolled = defaultdict(list), {result.sample.person for result in study.enrolment}
    for result in (result for evidence in study.probes for result in evidence.samples):
        if result.sample.person not in enrolled:
            newcomers[result.sample.person].append(result.sample)
    for traits in (None, {"face", "right-finger"}):
        seconds = []
        for person, samples in list(newcomers.items())[:4]:
            samples = [sample for sample in samples if traits is None or sample.trait in traits]
            files = {s.trait: [other.origin for other in samples if other.trait == s.trait] for s in samples}
            read = partial(extract, recipe=study.recipe, traits=study.recipe.traits, keep=True)
            extraction = _timed(lambda read=read, samples=samples: list(run_all(read, samples, None)))
            name = person if traits is None else f"{person} again"
            seconds.append(
                _timed(partial(polytrait.enroll, path, name, files, allow_duplicate=True)) - extraction
            )
        print(f"  enroll, {len(samples)} samples: {statistics.median(seconds):.2f} s past extraction")
    for who, person in (("the newest", name), ("one of the first thousand", "filler-0")):
        print(f"  remove, {who}: {_timed(partial(polytrait.remove, path, person)):.1f} s", flush=True)


def _timed(call) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def measure_growth(data: Path, output: Path) -> None:
    print(f"\nGalleries made by enroll alone, one person at a time, at fpir {RATE}")
    for task in (task for task in TASKS if task.manifest in GROWN):
        manifest, path, refused = data / f"{task.manifest}.csv", output / f"{task.manifest}.grown.gallery", 0
        people = defaultdict(list)
        for sample in read_source(manifest).enrolment():
            people[sample.person].append(sample.origin)
        for person, files in people.items():
            try:
                polytrait.enroll(path, person, {task.trait: files}, force=True)
            except polytrait.EnrolmentError:
                refused += 1
        gallery, truth = polytrait.Gallery(path), [a.samples[0].person for a in task.attempts(data)]
        marks = Marks(
            gallery.identify_batch(manifest, top=None, fpir=RATE), truth, list(gallery.model.people)
        )
        print(
            f"  {task!s:20}refused {refused}/{len(people)} people; strangers named {marks.strangers_named}/"
            f"{marks.strangers}, identified {marks.identified}/{marks.known}, misnamed {marks.misnamed}",
            flush=True,
        )


def _samples(person: int) -> dict[str, list[np.ndarray]]:
    return {trait: [polytrait.draw(trait, person, take) for take in range(2)] for trait in ("vein", "palm")}


def _churn(path: Path, samples: dict[str, list[np.ndarray]]) -> None:
    while True:
        if "6" in polytrait.Gallery(path).model.people:
            polytrait.remove(path, "6")
        else:
            polytrait.enroll(path, "6", samples)


def measure_kills(output: Path) -> None:
    people, path = {str(n): _samples(n) for n in range(7)}, output / "killed.gallery"
    polytrait.train(people, path, force=True)
    seen: Counter[str] = Counter()
    for delay in np.random.default_rng(0).uniform(0.02, 0.4, KILLS):
        # Forked, so that it is at work at once.
        (writer := get_context("fork").Process(target=_churn, args=(path, people["6"]))).start()
        time.sleep(delay)
        os.kill(writer.pid, signal.SIGKILL)
        writer.join()
        seen["in the middle of a write"] += Path(f"{path}-journal").exists()
        held, gallery = polytrait.info(path).people, polytrait.Gallery(path)
        is_whole = held.keys() | {"6"} == people.keys() and all(
            n == {"vein": 2, "palm": 2} for n in held.values()
        )
        is_whole &= all(
            gallery.identify(own).person == (name if name in held else None) for name, own in people.items()
        )
        seen["lost or half there"] += not is_whole or writer.exitcode != -signal.SIGKILL
    print(f"\n{KILLS} kills during enroll and remove: {', '.join(f'{n} {what}' for what, n in seen.items())}")
