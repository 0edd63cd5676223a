"""The paper's experiment on one cohort."""

from pathlib import Path

import polytrait
from polytrait.cli import display


def measure_accuracy(manifest: Path, output: Path) -> None:
    folder = output / manifest.stem
    results = polytrait.reproduce(manifest, folder)
    print(f"\nAccuracy on {manifest.stem}")
    display.results(results, folder)
    for rule, final in (("boosting", results.final), ("majority", results.majority["mega"].decisions)):
        print(
            f"mega by {rule}: right {final.right} ({final.right.percent:.2f}%), refused {final.refused}, "
            f"wrong name {final.misnamed}, strangers accepted {final.strangers_accepted}"
        )
