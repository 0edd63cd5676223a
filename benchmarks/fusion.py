"""The workbench on NIST's BSSR1, beside bob and pyeer; and on ten million generated scores."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import polytrait
from benchmarks.speed import watch
from polytrait.fusion.folds import assign_folds
from polytrait.fusion.methods import METHODS
from polytrait.scores.sets import join

READING = {"probes": "columns", "failure": -1}


def measure_fusion(data: Path, output: Path) -> None:
    files = sorted((data / "bssr1").glob("*.csv"))
    print("\nBSSR1 in two folds by person, in percent: EER; FNMR at FMR 1%, 0.1% and 0.01%; rank-1 error")
    for row in polytrait.compare_methods(files, folds=2, **READING):
        figures = [e.value for e in (row.metrics.eer, *row.metrics.fnmr_at_fmr.values())]
        print(f"  {row.name:24}", *(f"{value:6.2f}" for value in (*figures, 100 - row.metrics.cmc[1].value)))
    drawn = [polytrait.metrics(polytrait.fuse(files, folds=2, seed=seed, **READING)) for seed in range(10)]
    print("  The default at 0.01%, over ten draws of the folds (target 0.97, aim 0.6):")
    print("   ", *(f"{one.fnmr_at_fmr[0.0001].value:.2f}" for one in drawn))
    pairs = join([polytrait.read_scores(path, **READING) for path in reversed(files)]).pairs
    cascade = METHODS["cascade"].method
    asked = np.mean([asked for asked, _ in cascade.stages(cascade.fit(pairs), pairs)])
    print(f"  The cascade, fingers first, makes {asked:.0%} of the comparisons.")
    if "POLYTRAIT_PEERS" in os.environ:
        _beside_peers(files, Path(os.environ["POLYTRAIT_PEERS"]), output)


def _beside_peers(files: list[Path], python: Path, output: Path) -> None:
    # bob fuses only its own text files, in which the failure stays a score of -1.
    for path in files:
        scores = polytrait.read_scores(path, probes="columns")
        polytrait.write_scores(scores, output / path.name)
        rows = [line.split(",") for line in (output / path.name).read_text().splitlines()[1:]]
        lines = np.array([f"{row[4]} {row[2]} {row[0]} {row[5]}\n" for row in rows], object)
        folds = assign_folds(scores.pairs, scores.probe_people, 2, 0)
        for name, kept in ((0, folds == 0), (1, folds == 1), ("both", folds >= 0)):
            (output / f"{name}-{path.stem}").write_text("".join(lines[kept]))
    bob, fused, seconds = python.with_name("bob"), output / "fused.csv", []
    for fold in (0, 1):
        halves = [output / f"{half}-{path.stem}" for path in files for half in (1 - fold, fold)]
        groups = "-g", "train", "-g", "dev", "-a", "llr", "-f", "-o", output / f"bob-{fold}"
        seconds.append(_timed(bob, "fusion", "fuse", *halves, *groups))
    first, second = ((output / f"bob-{fold}" / "scores-dev").read_text() for fold in (0, 1))
    (theirs := output / "bob-fused").write_text(first + second)
    seconds.append(_timed(bob, "bio", "metrics", theirs))
    missed = polytrait.metrics(theirs).fnmr_at_fmr[0.0001].value
    print(
        f"  bob's logistic fusion: {missed:.2f}%; its two fuses and metrics take",
        *(f"{s:.1f}" for s in seconds),
        "s",
    )
    for kind, given in (
        ("matrices", [*files, "--probes=columns"]),
        ("bob's text", [output / f"both-{f.stem}" for f in files]),
    ):
        commands = ["fuse", *given, "--failure=-1", "--folds=2", "-o", fused], ["metrics", fused]
        ours = np.median(
            [sum(_timed(sys.executable, "-m", "polytrait", *c) for c in commands) for _ in range(3)]
        )
        print(
            f"  fuse then metrics, from {kind}: {ours:.1f} s, {sum(seconds) / ours:.1f}x as fast (target 5)"
        )

    print("  EER; FNMR at 1%, 0.1% and 0.01%; within rank 1 and 5; Cllr")
    for path in (fused, *(output / path.name for path in files)):
        own = polytrait.metrics(path)
        figures = [e.value for e in (own.eer, *own.fnmr_at_fmr.values(), own.cmc[1], own.cmc[5], own.cllr)]
        script = Path(__file__).with_name("peer_metrics.py")
        peers = json.loads(subprocess.run([python, script, path], capture_output=True, check=True).stdout)
        for who, values in ({"polytrait": figures} | peers).items():
            print(f"    {path.name:18}{who:10}{''.join(f'{value:9.4f}' for value in values)}")


def _timed(*command: object) -> float:
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), capture_output=True, check=True)
    return time.perf_counter() - started


def measure_many_scores(output: Path) -> None:
    print("\nTen million generated scores through metrics (targets 15 s, 2 GB)")
    probes, references = (
        [f"person-{n % 2500:05}" for n in range(5000)],
        [f"person-{n:05}" for n in range(2000)],
    )
    genuine = np.array(probes)[:, None] == references
    scores = np.random.default_rng(0).normal(size=genuine.shape) + 4 * genuine
    attempts = [f"attempt-{n}" for n in range(len(probes))]
    polytrait.write_scores(
        polytrait.ScoreSet.from_matrix(scores, probes, references, attempts=attempts), output / "many.csv"
    )
    for name, flags in (("genuine", genuine), ("impostor", ~genuine)):
        (output / f"{name}.txt").write_text("\n".join(map(str, scores[flags].tolist())))
    lists = "--genuine", output / "genuine.txt", "--impostor", output / "impostor.txt"
    for kind, given in (("bob CSV", [output / "many.csv"]), ("pyeer's lists", lists)):
        print(f"  from {kind}:", end="")
        watch("metrics", *given)
    (output / "many.csv").unlink()
