"""Arguments and options that commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from polytrait.traits import TRAITS

GalleryPath = Annotated[Path, typer.Argument(metavar="GALLERY", help="A file that `train` wrote.")]
SourcePath = Annotated[
    Path, typer.Argument(metavar="SOURCE", help="A manifest, a folder of people, or a gallery.")
]
ReportFolder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The report's folder.")]
RecipeName = Annotated[str, typer.Option(metavar="NAME|FILE", help="standard, paper, or a TOML file.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Seeds every random choice.")]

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


def parse_top(text: str) -> int | None:
    if text.lower() == "all":
        return None
    if not text.isdecimal() or int(text) < 1:
        raise typer.BadParameter(f"{text!r} is neither a number from 1 nor 'all'", param_hint="--top")
    return int(text)
