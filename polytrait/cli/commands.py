"""The commands. Each reaches the API through the package, which loads only what is used."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

import polytrait
from polytrait.cli import display
from polytrait.cli.options import (
    GalleryPath,
    RecipeName,
    ReportFolder,
    Seed,
    SourcePath,
    option_per_trait,
    parse_top,
)
from polytrait.errors import PolytraitError
from polytrait.pipeline import DEFAULT_RECIPE, DEFAULT_TOP, DEMO_FOLDER

UNKNOWN = 1

app = typer.Typer(
    help="Identify a person from images of up to nine biometric traits.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"polytrait {polytrait.__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to fill.")] = Path(
        DEMO_FOLDER
    ),
) -> None:
    """Draw synthetic people, train on them, identify them and write a report."""
    with polytrait.show_progress():
        display.demo(polytrait.demo(output))


@app.command()
@option_per_trait(str | None, "READER:DIR", "Sets")
def cohort(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The manifest to write.")],
    people: Annotated[
        int | None, typer.Option(metavar="N", help="By default, as many as the smallest set has.")
    ] = None,
    **sets: str | None,
) -> None:
    """Join public data sets into one manifest of chimeric people.

    Readers: fei, utiris, casia-finger, iam, casia-palm, casia-gait, put, folder.
    """
    given = {trait: spec for trait, spec in sets.items() if spec}
    display.cohort(polytrait.cohort(given, output, people=people))


@app.command()
def train(
    source: SourcePath,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="GALLERY", help="The file to write.")],
    recipe: RecipeName = DEFAULT_RECIPE,
    force: Annotated[bool, typer.Option("--force", help="Replace the gallery if it exists.")] = False,
    seed: Seed = 0,
) -> None:
    """Enrol everyone in SOURCE and write a gallery."""
    with polytrait.show_progress():
        display.training(polytrait.train(source, output, recipe=recipe, force=force, seed=seed), output)


@app.command()
@option_per_trait(list[Path] | None, "FILE", "Samples (each may be repeated)")
def identify(
    gallery: GalleryPath,
    folder: Annotated[
        Path | None, typer.Argument(metavar="FOLDER", help="One attempt, as <trait>/<files>.")
    ] = None,
    batch: Annotated[
        Path | None, typer.Option(metavar="MANIFEST", help="Identify each of its attempts.")
    ] = None,
    traits: Annotated[str | None, typer.Option(metavar="A,B", help="Use only these traits.")] = None,
    top: Annotated[str, typer.Option(metavar="N|all", help="How many candidates to give.")] = str(
        DEFAULT_TOP
    ),
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each attempt.")] = False,
    **files: list[Path] | None,
) -> None:
    """Say who an attempt shows. Exits with 0 if identified, 1 if unknown, 2 on an error."""
    samples = {trait: paths for trait, paths in files.items() if paths}
    if sum(map(bool, (folder, batch, samples))) != 1:
        raise PolytraitError(
            "give exactly one of: a FOLDER, samples such as --face FILE, or --batch MANIFEST"
        )
    if batch:
        # In a terminal the answers are the progress, and a bar would draw over them.
        with nullcontext() if sys.stdout.isatty() else polytrait.show_progress():
            display.batch(
                polytrait.Gallery(gallery).identify_batch(batch, traits=traits, top=parse_top(top)), as_json
            )
        return
    answer = polytrait.identify(gallery, folder or samples, traits=traits, top=parse_top(top))
    display.answer(answer, as_json)
    raise typer.Exit(UNKNOWN if answer.person is None else 0)


@app.command()
def info(
    gallery: GalleryPath,
    people: Annotated[bool, typer.Option("--people", help="List everyone and their samples.")] = False,
) -> None:
    """Show a gallery's recipe, thresholds and weights."""
    display.info(polytrait.info(gallery), gallery, people)


@app.command()
def evaluate(gallery: GalleryPath, source: SourcePath, output: ReportFolder) -> None:
    """Test a gallery on the probes in SOURCE and write a report."""
    with polytrait.show_progress():
        display.results(polytrait.evaluate(gallery, source, output), output)


@app.command()
def reproduce(
    source: SourcePath,
    output: ReportFolder,
    all_classifiers: Annotated[
        bool, typer.Option("--all-classifiers", help="Also try all five on every trait.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Run the paper's experiment on SOURCE, with the standard recipe beside it, and write a report."""
    with polytrait.show_progress():
        display.results(
            polytrait.reproduce(source, output, all_classifiers=all_classifiers, seed=seed), output
        )


@app.command()
def inspect(
    trait: Annotated[str, typer.Argument(metavar="TRAIT", help=", ".join(polytrait.TRAITS))],
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="A picture, or a walk's folder.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The picture to write.")
    ] = Path("steps.png"),
    recipe: RecipeName = DEFAULT_RECIPE,
) -> None:
    """Draw each step from a sample to its template."""
    display.inspection(polytrait.inspect(trait, image, output, recipe=recipe), output)
