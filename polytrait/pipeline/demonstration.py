"""The whole job on generated people."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from polytrait.datasets.synthetic.generator import synthesise
from polytrait.datasets.synthetic.marking import claim_folder
from polytrait.files import PathLike
from polytrait.pipeline import DEFAULT_RECIPE, DEMO_FOLDER
from polytrait.pipeline.answers import Answer
from polytrait.pipeline.evaluation import evaluate
from polytrait.pipeline.identification import Gallery
from polytrait.pipeline.parts import WEIGHT_FREE
from polytrait.pipeline.recipe import parse_recipe
from polytrait.pipeline.training import train
from polytrait.reports.results import Results


@dataclass(frozen=True)
class Demo:
    gallery: Path
    report: Path
    attempts: Sequence[Path]  # an enrolled person's folder, and a stranger's
    answers: Sequence[Answer]
    results: Results


def demo(output: PathLike = DEMO_FOLDER) -> Demo:
    """Draw ten synthetic people into the folder `output`, train on eight, identify, and write a report."""
    folder = claim_folder(output, "gallery", "report")
    manifest, gallery = synthesise(folder), folder / "gallery"
    # The drawn faces are cartoons, which need no download and would fool no face network.
    changes = {"name": DEFAULT_RECIPE, "base": DEFAULT_RECIPE, "traits": {"face": {"extractor": WEIGHT_FREE}}}
    train(manifest, gallery, recipe=parse_recipe(changes, "the demo's recipe"), force=True)
    results = evaluate(gallery, manifest, folder / "report")
    attempts = [folder / "attempts" / name for name in ("synthetic-001-1", "synthetic-005-1")]
    loaded = Gallery(gallery)
    return Demo(
        gallery, folder / "report" / "report.html", attempts, list(map(loaded.identify, attempts)), results
    )
