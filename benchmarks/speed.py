"""Time and memory, through the command line and the API."""

import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

import polytrait
from polytrait.datasets.sources import read_source

COMMAND = [str(Path(sys.executable).with_name("polytrait"))]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def measure_speed(manifest: Path, output: Path) -> None:
    for recipe in ("standard", "paper"):
        print(f"\nSpeed on {manifest.stem}, {recipe} recipe")
        _measure_recipe(manifest, output / f"{manifest.stem}.{recipe}.gallery", recipe)
    _repeat("--help", [lambda: _run("--help")] * 7)


def _measure_recipe(manifest: Path, gallery: Path, recipe: str) -> None:
    watch("train", manifest, "-o", gallery, "--recipe", recipe, "--force")
    print(f"  gallery: {gallery.stat().st_size / 1e6:.0f} MB")
    watch("identify", gallery, "--batch", manifest, "--json")

    attempts = complete_attempts(manifest)
    loaded = polytrait.Gallery(gallery)
    loaded.identify(attempts[0])
    _repeat("nine traits, gallery loaded", [lambda files=files: loaded.identify(files) for files in attempts])
    options = [f"--{trait}={path}" for trait, paths in attempts[0].items() for path in paths]
    _repeat("nine traits, from the shell", [lambda: _run("identify", gallery, *options)] * 7)
    _repeat("info", [lambda: _run("info", gallery)] * 7)


def complete_attempts(manifest: Path) -> list[dict[str, list[Path]]]:
    attempts = []
    for attempt in read_source(manifest).attempts():
        files = defaultdict(list)
        for sample in attempt.samples:
            files[sample.trait].append(sample.origin)
        attempts.append(files)
    return [files for files in attempts if files.keys() >= set(polytrait.TRAITS) - {"iris"}]


def owners_of(manifest: Path) -> dict[Path, str]:
    return {sample.origin: sample.person for sample in read_source(manifest).samples}


def _run(*arguments: object) -> None:
    if subprocess.run([*COMMAND, *map(str, arguments)], check=False, **QUIET).returncode not in {0, 1}:
        sys.exit(f"polytrait {arguments[0]} failed")


def _repeat(title: str, calls: list[Callable[[], object]]) -> None:
    seconds = []
    for call in calls:
        started = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - started)
    print(
        f"  {title}: median {statistics.median(seconds):.2f} s, slowest of {len(calls)} {max(seconds):.2f} s"
    )


def watch(*arguments: object, may_be_unknown: bool = False) -> None:
    """Run a command once, sampling the resident memory of it and its workers together."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([*COMMAND, *map(str, arguments)], **QUIET)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
        time.sleep(0.1)
    if process.returncode not in ({0, 1} if may_be_unknown else {0}):
        sys.exit(f"polytrait {arguments[0]} failed")
    print(f"  {arguments[0]}, once: {time.perf_counter() - started:.1f} s, {peak / 1e9:.2f} GB")
