"""Arguments and options that commands share."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from polytrait.errors import PolytraitError
from polytrait.scores import DEFAULT_FPIR
from polytrait.traits import TRAITS

GalleryPath = Annotated[Path, typer.Argument(metavar="GALLERY", help="The gallery's file.")]
SourcePath = Annotated[
    Path, typer.Argument(metavar="SOURCE", help="A manifest, a folder of people, or a gallery.")
]
ReportFolder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The report's folder.")]
RecipeName = Annotated[str, typer.Option(metavar="NAME|FILE", help="standard, paper, or a TOML file.")]
Person = Annotated[str, typer.Argument(metavar="PERSON", help="Their id.")]
Folder = Annotated[
    Path | None, typer.Argument(metavar="FOLDER", help="One person's samples, as <trait>/<files>.")
]
Fpir = Annotated[
    float | None,
    typer.Option(metavar="RATE", help=f"The share of strangers who may be named; {DEFAULT_FPIR} by default."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Seeds every random choice.")]
Liveness = Annotated[Path | None, typer.Option(metavar="MODEL", help="Refuse a finger that it judges fake.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Do the work on this Dask cluster.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one line of JSON for each result.")]

Command = Callable[..., None]


def option_per_trait(kind: Any, metavar: str, panel: str) -> Callable[[Command], Command]:
    """Give a command `--face`, `--iris` and so on, which reach it through its `**` parameter."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        annotation = Annotated[kind, typer.Option(metavar=metavar, rich_help_panel=panel)]
        names = [trait.replace("-", "_") for trait in TRAITS]
        added = [
            inspect.Parameter(n, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for n in names
        ]
        command.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
        command.__annotations__ |= dict.fromkeys(names, annotation)
        return command

    return decorate


sample_options = option_per_trait(list[Path] | None, "FILE", "Samples (each may be repeated)")


def one_source(
    folder: Path | None, files: Mapping[str, list[Path] | None], **others: Path | None
) -> Path | dict[str, list[Path]]:
    samples = {trait: paths for trait, paths in files.items() if paths}
    if sum(map(bool, (folder, samples, *others.values()))) != 1:
        ways = ["a FOLDER", "samples such as --face FILE", *(f"--{name}" for name in others)]
        raise PolytraitError(f"give exactly one of: {', '.join(ways)}")
    return folder or samples


def parse_top(text: str) -> int | None:
    if text.lower() == "all":
        return None
    if not text.isdecimal() or int(text) < 1:
        raise typer.BadParameter(f"{text!r} is neither a number from 1 nor 'all'", param_hint="--top")
    return int(text)
