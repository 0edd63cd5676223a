"""A gallery that changes: its promise as it grows, the cost of a change, and kills during one."""

import os
import signal
import statistics
import time
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import polytrait
from benchmarks.decisions import RATE, Study
from benchmarks.tasks import TASKS, Marks
from polytrait.datasets.sources import read_source
from polytrait.gallery.store import creating
from polytrait.matchers.base import Histogram, Template
from polytrait.matchers.codes import VALID, Code
from polytrait.matchers.fingers import Minutiae
from polytrait.pipeline.extraction import Extracted, extract
from polytrait.pipeline.fitting import fit_model
from polytrait.pipeline.keeping import keep_model, keep_sample
from polytrait.work import run_all

PEOPLE, KILLS = 1000, 200
GROWN = "face-lfw", "finger-casia", "handwriting-cedar", "vein-dorsal"


def _scrambled(template: Template, random: np.random.Generator) -> Template:
    """Of the same size and cost, and like nobody."""
    if isinstance(template, Code):
        return replace(
            template, cells=template.cells ^ random.integers(VALID, size=template.cells.shape, dtype=np.uint8)
        )
    if isinstance(template, Minutiae):
        return replace(template, places=np.ascontiguousarray(random.permutation(template.places, axis=1)))
    if isinstance(template, Histogram):
        return replace(
            template, counts=template.counts * random.gamma(8, 1 / 8, len(template.counts)).astype(np.float32)
        )
    return replace(template, rows=random.permutation(template.rows, axis=1))


def _filled(study: Study, path: Path) -> None:
    own, random = defaultdict(list), np.random.default_rng(0)
    for result in study.enrolment:
        own[result.sample.person].append(result)
    complete = [results for results in own.values() if len({r.sample.trait for r in results}) == 8]
    enrolment = list(study.enrolment)
    for n in range(PEOPLE - len(own)):
        for result in complete[n % len(complete)]:
            templates = {trait: _scrambled(template, random) for trait, template in result.templates.items()}
            enrolment.append(
                Extracted(replace(result.sample, person=f"filler-{n}"), "", [], templates, {}, result.seconds)
            )
    with creating(path, overwrite=True) as gallery:
        for result in enrolment:
            keep_sample(result, gallery)
        keep_model(fit_model(study.recipe, enrolment, 0), gallery)
        gallery.set_fact("seed", 0)
        gallery.set_fact("notes", [])


def measure_enrolment(study: Study, output: Path) -> None:
    print(f"\nChanging a gallery of {PEOPLE}: the cohort, and fillers with scrambled templates")
    _filled(study, path := output / "filled.gallery")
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
        print(
            f"  enroll, {len(samples)} samples: {statistics.median(seconds):.2f} s past extraction (target 1)"
        )
    print(f"  remove: {_timed(partial(polytrait.remove, path, 'filler-0')):.1f} s")
    path.unlink()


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
