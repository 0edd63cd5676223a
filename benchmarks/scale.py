"""Galleries of up to 100,000 people: the real ones of a task, and generated fillers."""

import os
import statistics
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

from distributed import LocalCluster

import polytrait
from benchmarks.decisions import RATE, Study, count, summary
from benchmarks.fillers import filled_model, fillers, write_filled
from benchmarks.speed import complete_attempts, owners_of, watch
from benchmarks.tasks import TASKS
from polytrait.pipeline.answering import Request, answer
from polytrait.pipeline.extraction import Evidence
from polytrait.pipeline.fitting import fit_model
from polytrait.pipeline.model import Model
from polytrait.preprocessing.decoding import encode
from polytrait.superclassifiers.opinions import Question
from polytrait.work import run_all

SIZES = 10_000, 100_000


def _apart(function, *arguments):
    """In a process of its own, so that its memory is measured alone and then given back."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _peak() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9


def _search(path: Path, manifest: Path) -> None:
    started = time.perf_counter()
    gallery = polytrait.Gallery(path)
    print(
        f"  loading: {time.perf_counter() - started:.1f} s, from a file of {path.stat().st_size / 1e9:.1f} GB"
    )
    attempts, owners = complete_attempts(manifest), owners_of(manifest)
    people = set(gallery.model.people)
    for trait in (None, *polytrait.TRAITS):
        label = "eye" if trait == "iris" else trait
        chosen = attempts if trait is None else [{label: files[label]} for files in attempts[::4]]
        gallery.identify(chosen[0], traits=trait)
        seconds, counts = [], Counter()
        for files in chosen:
            started = time.perf_counter()
            found = gallery.identify(files, traits=trait)
            seconds.append(time.perf_counter() - started)
            owner = owners[next(iter(files.values()))[0]]
            counts.update(
                known=owner in people, right=found.person == owner, wrong=found.person not in {None, owner}
            )
        print(
            f"  {trait or 'nine traits':14}median {statistics.median(seconds):.2f} s, "
            f"slowest {max(seconds):.2f} s; "
            f"named {counts['right']}/{counts['known']}, wrongly {counts['wrong']}/{len(chosen)}",
            flush=True,
        )
    print(f"  peak memory: {_peak():.1f} GB", flush=True)


def measure_scale(study: Study, manifest: Path, output: Path) -> None:
    for people in SIZES:
        print(f"\n{people} people: {manifest.stem} and generated fillers; from files, gallery loaded")
        print(
            "  Targets: nine traits among 100,000 in 1 s and 12 GB; one trait among 10,000 in 0.5 s.",
            flush=True,
        )
        _apart(_write, replace(study, probes=()), people, path := output / "large.gallery")
        _apart(_search, path, manifest)
        face = complete_attempts(manifest)[0]["face"][0]
        watch("verify", path, owners_of(manifest)[face], "--face", face, "--fpir", RATE, may_be_unknown=True)
        watch("info", path)
        path.unlink()


def _write(study: Study, people: int, path: Path) -> None:
    write_filled(study, people, path, with_templates=False)


def _compare(
    model: Model, probes: Sequence[Evidence], shortlist: int | None, *, in_full: bool
) -> Counter[str]:
    """A large gallery's full search is slow, so only the cascade's errors get one. That errs high."""
    request, people = Request(model, model.classifiers, Question(RATE), 1, shortlist), set(model.people)

    def tally(evidence: Evidence) -> Counter[str]:
        owner, found = evidence.attempt.samples[0].person, answer(request, evidence)
        if owner not in people:
            return Counter(strangers=1, named=int(found.person is not None))
        missed = [c.person for c in found.candidates] != [owner]
        full = answer(replace(request, top=None), evidence).candidates[:1] if missed or in_full else None
        return Counter(
            known=1, cascade=int(missed), full=int(full is not None and [c.person for c in full] != [owner])
        )

    return sum(run_all(tally, probes, None, on="threads"), Counter())


def measure_cascade(data: Path) -> None:
    print("\nRank-1 errors of the cascade / of a full search / attempts; and strangers named at fpir", RATE)
    print(f"  {'':24}{'real people, 10% shortlist':>32}{'10,000 with fillers':>32}")
    pooled = [Counter(), Counter()]
    for task in TASKS:
        study = Study.of(data / f"{task.manifest}.csv", [task.trait])
        alone = fit_model(study.recipe, study.enrolment, 0)
        counts = [
            _compare(alone, study.probes, -(-len(alone.people) // 10), in_full=True),
            _compare(filled_model(study, SIZES[0]), study.probes[::5], None, in_full=False),
        ]
        pooled = [total + own for total, own in zip(pooled, counts, strict=True)]
        print(f"  {task!s:24}{''.join(map(_cell, counts))}", flush=True)
    print(f"  {'pooled':24}{''.join(map(_cell, pooled))}")
    print(
        "  Points more (target 0.5):",
        *(f"{100 * (c['cascade'] - c['full']) / c['known']:.2f}" for c in pooled),
    )


def _cell(counts: Counter[str]) -> str:
    return "{cascade} / {full} / {known}; {named}/{strangers}".format_map(counts).rjust(32)


def measure_minority(data: Path) -> None:
    """Real people are more alike than the fillers on whom the gallery is mostly calibrated."""
    print(f"\nReal people among 1,000 with fillers, all trained together, at fpir {RATE} and by default")
    pooled = [Counter(), Counter()]
    for task in TASKS:
        study = Study.of(data / f"{task.manifest}.csv", [task.trait])
        chunks = fillers(study.enrolment, 1000 - len({result.sample.person for result in study.enrolment}))
        model = fit_model(study.recipe, [*study.enrolment, *chain(*chunks)], 0)
        counts = [count(model, study.probes, RATE), count(model, study.probes)]
        pooled = [total + own for total, own in zip(pooled, counts, strict=True)]
        print(f"  {task!s:24}{'; '.join(map(summary, counts))}", flush=True)
    print(f"  {'pooled':24}{'; '.join(map(summary, pooled))}")


def _draw_prints(folder: Path, person: int) -> None:
    for take in range(2):
        if not (path := folder / f"{person}/right-finger/{take}.png").exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(encode(polytrait.draw("right-finger", person, take)))


def measure_training(output: Path) -> None:
    print("\nTraining on drawn people with two fingerprints each, from files")
    for people in (1000, 5000):
        list(run_all(partial(_draw_prints, output / "drawn"), range(people), None, on="threads"))
        print(f"  {people} people:", end="")
        watch("train", output / "drawn", "-o", output / "drawn.gallery", "--force")


def measure_cluster(manifest: Path, output: Path) -> None:
    print(f"\n{manifest.stem} on a Dask cluster of this machine's cores; the memory is the client's")
    # Dask leaves a setting of the allocator in the environment, which would slow every later command.
    with patch.dict(os.environ):
        cluster = LocalCluster(threads_per_worker=1, dashboard_address=None, host="127.0.0.1")
    with cluster:
        where = "--scheduler", cluster.scheduler_address
        watch("train", manifest, "-o", gallery := output / "spread.gallery", "--force", *where)
        watch("identify", gallery, "--batch", manifest, *where)
