"""The paper's experiment on one cohort."""

import time
from pathlib import Path

import polytrait
from polytrait.cli import display


def measure_accuracy(manifest: Path, output: Path) -> None:
    folder = output / manifest.stem
    started = time.perf_counter()
    results = polytrait.reproduce(manifest, folder)
    print(f"\nBoth recipes on {manifest.stem}, in {time.perf_counter() - started:.0f} s")
    display.results(results, folder)
    for rule, final in (("boosting", results.final), ("majority", results.majority["mega"].decisions)):
        print(
            f"mega by {rule}: right {final.right} ({final.right.percent:.2f}%), refused {final.refused}, "
            f"wrong name {final.misnamed}, strangers accepted {final.strangers_accepted}"
        )
