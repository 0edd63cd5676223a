"""The commands. Each reaches the API through the package, which loads only what is used."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

import polytrait
from polytrait.cli import display, matching, scores
from polytrait.cli.liveness import app as liveness_commands
from polytrait.cli.options import (
    AsJson,
    Folder,
    Fpir,
    GalleryPath,
    Liveness,
    Person,
    RecipeName,
    ReportFolder,
    Scheduler,
    Seed,
    SourcePath,
    one_source,
    option_per_trait,
    sample_options,
)
from polytrait.cli.terminal import say
from polytrait.errors import ClusterError
from polytrait.files import lasting_scratch
from polytrait.pipeline import DEFAULT_RECIPE, DEMO_FOLDER
from polytrait.web import DEFAULT_PORT, LOOPBACK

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
    scheduler: Scheduler = None,
) -> None:
    """Enrol everyone in SOURCE and write a gallery. If it is interrupted, run it again to go on."""
    try:
        with polytrait.show_progress(), polytrait.on_cluster(scheduler):
            done = polytrait.train(source, output, recipe=recipe, force=force, seed=seed)
    except (KeyboardInterrupt, ClusterError):
        if (draft := lasting_scratch(output)).exists():
            print(
                f"The samples read so far are in {draft}. Run this again to go on, or delete it.",
                file=sys.stderr,
            )
        raise
    display.training(done, output)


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
    as_json: AsJson = False,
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
    display.enrolment(done, gallery, as_json)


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
    as_json: AsJson = False,
) -> None:
    """Show a gallery's recipe and people, and what its decisions rest on."""
    if as_json:
        print(json.dumps(asdict(polytrait.people(gallery))) if people else polytrait.info(gallery).to_json())
    else:
        display.info(polytrait.info(gallery), gallery, polytrait.people(gallery).people if people else ())


@app.command()
def evaluate(
    gallery: GalleryPath,
    source: SourcePath,
    output: ReportFolder,
    fpir: Fpir = None,
    scheduler: Scheduler = None,
) -> None:
    """Test a gallery on the probes in SOURCE and write a report."""
    with polytrait.show_progress(), polytrait.on_cluster(scheduler):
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


@app.command()
def serve(
    gallery: GalleryPath,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one.")
    ] = DEFAULT_PORT,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = LOOPBACK,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name by which browsers reach it.")
    ] = None,
    liveness: Liveness = None,
    fpir: Fpir = None,
    log: Annotated[Path | None, typer.Option(metavar="FILE", help="By default GALLERY.log.")] = None,
    create: Annotated[bool, typer.Option("--create", help="Make an empty gallery if there is none.")] = False,
    open_page: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
) -> None:
    """Serve a page and an HTTP API. POLYTRAIT_TOKEN and POLYTRAIT_KIOSK_TOKEN set its tokens."""
    if create and not gallery.exists():
        polytrait.create(gallery)
    polytrait.serve(
        gallery,
        port=port,
        host=host,
        allow_hosts=allow_host or (),
        liveness=liveness,
        fpir=fpir,
        log=log,
        open_page=open_page,
    )


app.command()(scores.fuse)
app.command()(scores.methods)
app.command()(scores.metrics)
app.add_typer(liveness_commands, name="liveness")
