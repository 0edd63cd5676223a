"""Spoof detection, and merged pictures against single ones."""

import statistics
import time
from collections import defaultdict
from pathlib import Path

import polytrait
from benchmarks.speed import watch
from benchmarks.tasks import Marks
from polytrait.datasets.sources import read_source
from polytrait.errors import SampleError
from polytrait.work import run_all


def measure_liveness(data: Path, output: Path) -> None:
    training, testing, model = data / "livdet/training", data / "livdet/testing", output / "liveness.json"
    print("\nLivDet, trained on its training part: APCER, BPCER and ACER in percent (target 5.5 by default)")
    watch("liveness", "train", training, "-o", model, "--force")
    watch("liveness", "evaluate", model, testing)
    rates = polytrait.evaluate_liveness(model, testing)
    print(f"  default: {rates.apcer:.2f} {rates.bpcer:.2f} {rates.acer:.2f}")
    others = [
        s.origin
        for task in ("finger-casia", "finger-fvc2004")
        for s in read_source(data / f"{task}.csv").samples
    ]
    passed = [polytrait.check_liveness(model, path).is_live for path in others[::5]]
    print(f"  other sensors' prints taken to be live: {sum(passed)}/{len(passed)}")
    runs = [polytrait.compare_ensembles(training, testing, seed=seed) for seed in range(3)]
    for balance, methods in runs[0].items():
        for method in methods:
            own = [run[balance][method] for run in runs]
            means = (
                statistics.mean(getattr(one, name) for one in own) for name in ("apcer", "bpcer", "acer")
            )
            print(f"  {balance:12}{method:12}", *(f"{mean:6.1f}" for mean in means), "(mean of three seeds)")


def _judge(title: str, enrolled: dict, probes: list[tuple[str, dict]], output: Path) -> None:
    polytrait.train(enrolled, output / "merged.gallery", force=True)
    gallery = polytrait.Gallery(output / "merged.gallery")
    answers = run_all(lambda probe: gallery.identify(probe[1], top=None), probes, None, on="threads")
    marks = Marks(answers, [person for person, _ in probes], list(gallery.model.people))
    print(
        f"  {title:34}{marks.rank_1_error:5.2f} / {marks.eer:4.2f}  named {marks.identified}/{marks.known}",
        flush=True,
    )


def _mosaic(paths: list[Path]) -> object:
    try:
        return polytrait.merge_mosaic(paths)
    except SampleError:
        return None


def measure_merging(data: Path, output: Path) -> None:
    for task in ("finger-casia", "finger-fvc2004"):
        dataset, own = read_source(data / f"{task}.csv"), defaultdict(list)
        for sample in dataset.enrolment():
            own[sample.person].append(sample.origin)
        probes = [(a.samples[0].person, {"right-finger": a.samples[0].origin}) for a in dataset.attempts()]
        started = time.perf_counter()
        mosaics = dict(zip(own, map(_mosaic, own.values()), strict=True))
        made, seconds = (
            sum(m is not None for m in mosaics.values()),
            (time.perf_counter() - started) / len(own),
        )
        print(f"\n{task}: rank-1 error / EER. {made}/{len(own)} mosaics were made, in {seconds:.2f} s each")
        ways = {
            "the first impression": {person: paths[0] for person, paths in own.items()},
            "the mosaic, else the first": {p: own[p][0] if m is None else m for p, m in mosaics.items()},
            "both impressions": own,
        }
        for title, samples in ways.items():
            _judge(title, {person: {"right-finger": s} for person, s in samples.items()}, probes, output)

    print("\ncasia-ms, each hand a person, takes 1 and 2 enrolled and 4 to 6 probed: rank-1 error / EER")
    pairs = {
        path: path.with_name(path.name.replace("_460_", "_940_"))
        for path in (data / "casia-ms").glob("*_460_*")
    }
    fused = dict(
        zip(pairs, run_all(polytrait.merge_spectra, list(pairs.items()), None, on="threads"), strict=True)
    )
    ways = {
        "460 nm, as palm": lambda path: {"palm": [path]},
        "940 nm, as palm": lambda path: {"palm": [pairs[path]]},
        "fused, as palm": lambda path: {"palm": [fused[path]]},
        "940 nm, as vein": lambda path: {"vein": [pairs[path]]},
        "fused, as vein": lambda path: {"vein": [fused[path]]},
        "460 nm as palm, 940 nm as vein": lambda path: {"palm": [path], "vein": [pairs[path]]},
    }
    for title, samples_of in ways.items():
        enrolled, probes = defaultdict(lambda: defaultdict(list)), []
        for path in sorted(pairs):
            hand, take = path.name[:5], int(path.stem[-2:])
            for trait, samples in samples_of(path).items() if take <= 2 else ():
                enrolled[hand][trait] += samples
            probes += [(hand, samples_of(path))] if take >= 4 else []
        _judge(title, enrolled, probes, output)
