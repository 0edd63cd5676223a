"""The commands that answer attempts."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

import polytrait
from polytrait.cli import display
from polytrait.cli.options import (
    AsJson,
    Folder,
    Fpir,
    GalleryPath,
    Liveness,
    Person,
    Scheduler,
    one_source,
    parse_top,
    sample_options,
)
from polytrait.errors import PolytraitError
from polytrait.pipeline import DEFAULT_TOP

UNKNOWN = 1

Traits = Annotated[str | None, typer.Option(metavar="A,B", help="Use only these traits.")]
Require = Annotated[str | None, typer.Option(metavar="A,B", help="Each of these must bear the answer out.")]
Top = Annotated[str, typer.Option(metavar="N|all", help="How many candidates to give.")]
Shortlist = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="In a large gallery, how many people reach the costly traits."),
]
Explain = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Show the samples beside what they matched.")
]


@sample_options
def identify(
    gallery: GalleryPath,
    folder: Folder = None,
    batch: Annotated[
        Path | None, typer.Option(metavar="MANIFEST", help="Identify each of its attempts.")
    ] = None,
    traits: Traits = None,
    require: Require = None,
    top: Top = str(DEFAULT_TOP),
    fpir: Fpir = None,
    explain: Explain = None,
    liveness: Liveness = None,
    shortlist: Shortlist = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
    **files: list[Path] | None,
) -> None:
    """Say who an attempt shows. Exits with 0 if identified, 1 if unknown, 2 on an error."""
    source = one_source(folder, files, batch=batch)
    if batch is None and scheduler:
        raise PolytraitError("--scheduler goes with --batch; one attempt is quicker on this machine")
    if batch is not None and explain:
        raise PolytraitError("--explain shows one attempt, so it cannot go with --batch")
    most = parse_top(top)
    loaded = polytrait.Gallery(gallery, liveness=liveness, shortlist=shortlist, preload=False)
    if batch is None:
        found = loaded.identify(source, traits=traits, require=require, top=most, fpir=fpir, explain=explain)
        display.answer(found, as_json)
        raise typer.Exit(UNKNOWN if found.person is None else 0)
    # In a terminal the answers are the progress, and a bar would draw over them.
    with nullcontext() if sys.stdout.isatty() else polytrait.show_progress(), polytrait.on_cluster(scheduler):
        display.batch(
            loaded.identify_batch(batch, traits=traits, require=require, top=most, fpir=fpir), as_json
        )


@sample_options
def verify(
    gallery: GalleryPath,
    person: Person,
    folder: Folder = None,
    traits: Traits = None,
    require: Require = None,
    top: Top = str(DEFAULT_TOP),
    fpir: Fpir = None,
    explain: Explain = None,
    liveness: Liveness = None,
    as_json: AsJson = False,
    **files: list[Path] | None,
) -> None:
    """Say whether an attempt shows PERSON. Exits with 0 if so, 1 if not, 2 on an error."""
    found = polytrait.verify(
        gallery,
        person,
        one_source(folder, files),
        traits=traits,
        require=require,
        top=parse_top(top),
        fpir=fpir,
        explain=explain,
        liveness=liveness,
    )
    display.answer(found, as_json)
    raise typer.Exit(UNKNOWN if found.person is None else 0)
