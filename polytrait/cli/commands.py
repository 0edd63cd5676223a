"""The commands. Each reaches the API through the package, which loads only what is used."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import polytrait
from polytrait.cli import display, matching, scores
from polytrait.cli.liveness import app as liveness_commands
from polytrait.cli.options import (
    Folder,
    Fpir,
    GalleryPath,
    Liveness,
    Person,
    RecipeName,
    ReportFolder,
    Seed,
    SourcePath,
    one_source,
    option_per_trait,
    sample_options,
)
from polytrait.cli.terminal import say
from polytrait.pipeline import DEFAULT_RECIPE, DEMO_FOLDER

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
@sample_options
def enroll(
    gallery: GalleryPath,
    person: Person,
    folder: Folder = None,
    replace: Annotated[bool, typer.Option("--replace", help="First erase what is held of them.")] = False,
    allow_duplicate: Annotated[
        bool, typer.Option("--allow-duplicate", help="Go ahead though the samples match someone else.")
    ] = False,
    force: Annotated[
        bool,
        typer.Option("--force", help="Skip unusable samples, and accept ones that do not match their own."),
    ] = False,
    liveness: Liveness = None,
    **files: list[Path] | None,
) -> None:
    """Add a person, or more samples of one. The gallery is made if it does not exist."""
    samples = one_source(folder, files)
    with polytrait.show_progress():
        done = polytrait.enroll(
            gallery,
            person,
            samples,
            replace=replace,
            allow_duplicate=allow_duplicate,
            force=force,
            liveness=liveness,
        )
    display.enrolment(done, gallery)


@app.command()
def remove(gallery: GalleryPath, person: Person) -> None:
    """Erase a person's name, samples and templates."""
    with polytrait.show_progress():
        polytrait.remove(gallery, person)
    display.removal(person, gallery)


app.command()(matching.identify)
app.command()(matching.verify)


@app.command()
def info(
    gallery: GalleryPath,
    people: Annotated[bool, typer.Option("--people", help="List everyone and their samples.")] = False,
) -> None:
    """Show a gallery's recipe and people, and what its decisions rest on."""
    display.info(polytrait.info(gallery), gallery, people)


@app.command()
def evaluate(gallery: GalleryPath, source: SourcePath, output: ReportFolder, fpir: Fpir = None) -> None:
    """Test a gallery on the probes in SOURCE and write a report."""
    with polytrait.show_progress():
        display.results(polytrait.evaluate(gallery, source, output, fpir=fpir), output)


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


@app.command()
def merge(
    how: Annotated[Literal["mosaic", "spectra"], typer.Argument(metavar="mosaic|spectra")],
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="Two or more pictures.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.png", help="The picture to write.")],
) -> None:
    """Join impressions of one finger into a mosaic, or fuse registered pictures in several spectra."""
    merged = (polytrait.merge_mosaic if how == "mosaic" else polytrait.merge_spectra)(images, output)
    say(f"Merged {len(images)} pictures into {output}, {merged.shape[1]} x {merged.shape[0]}")


app.command()(scores.fuse)
app.command()(scores.methods)
app.command()(scores.metrics)
app.add_typer(liveness_commands, name="liveness")
