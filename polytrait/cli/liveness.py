"""The commands that tell live fingers from fakes."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import polytrait
from polytrait.cli.options import AsJson, Seed
from polytrait.cli.terminal import notes, say, table

FAKE = 1

app = typer.Typer(help="Tell live fingers from fakes.", no_args_is_help=True)

Fingers = Annotated[Path, typer.Argument(metavar="DIR", help="One sensor's Live/ and Fake/ folders.")]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="What `liveness train` wrote.")]


def _percent(*rates: float | None) -> list[str]:
    return ["" if rate is None else f"{rate:.2f}%" for rate in rates]


@app.command()
def train(
    folder: Fingers,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Fit a detector. It holds for the sensor that took these pictures, and for no other."""
    with polytrait.show_progress():
        done = polytrait.train_liveness(folder, output, force=force)
    say(f"Trained on {done.live} live and {done.fake} fake fingers into {output}")
    notes([f"Not used: {problem}" for problem in done.unusable])


@app.command()
def evaluate(model: Model, folder: Fingers, as_json: AsJson = False) -> None:
    """Give the shares of fakes accepted (APCER) and live fingers refused (BPCER), and their mean (ACER)."""
    with polytrait.show_progress():
        rates = polytrait.evaluate_liveness(model, folder)
    if as_json:
        print(rates.to_json())
        return
    rows = [
        ["all", str(rates.fake), *_percent(rates.apcer), str(rates.live), *_percent(rates.bpcer, rates.acer)]
    ]
    rows += [
        [name, str(own["fake"]), *_percent(own["apcer"]), "", "", *_percent(own["acer"])]
        for name, own in rates.materials.items()
    ]
    table(["material", "fakes", "APCER", "live", "BPCER", "ACER"], rows, bold=["all"])
    notes([f"Counted as refused: {problem}" for problem in rates.unusable])


@app.command()
def check(
    model: Model,
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="A fingerprint.")],
    as_json: AsJson = False,
) -> None:
    """Judge one fingerprint. Exits with 0 if it is live, 1 if not, 2 on an error."""
    verdict = polytrait.check_liveness(model, image)
    if as_json:
        print(json.dumps(asdict(verdict)))
    else:
        say(f"{image} {verdict.reason or 'is judged live'} (score {verdict.score:.2f})")
    raise typer.Exit(0 if verdict.is_live else FAKE)


@app.command()
def compare(
    training: Annotated[
        Path, typer.Argument(metavar="TRAINING", help="Live/ and Fake/ folders to learn from.")
    ],
    testing: Annotated[Path, typer.Argument(metavar="TESTING", help="And those to measure on.")],
    seed: Seed = 0,
) -> None:
    """Compare A-Stacking and A-Bagging with plain stacking and bagging, balanced and imbalanced."""
    with polytrait.show_progress():
        results = polytrait.compare_ensembles(training, testing, seed=seed)
    rows = (
        [name, method, *_percent(rates.apcer, rates.bpcer, rates.acer)]
        for name, methods in results.items()
        for method, rates in methods.items()
    )
    table(["training", "method", "APCER", "BPCER", "ACER"], rows)
