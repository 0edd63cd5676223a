"""Writing to a terminal. Users' text is never read as markup."""

import re
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def _console() -> Console:
    # A file or a pipe has no width to fold lines at.
    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 10_000)


def say(text: str = "", style: str | None = None) -> None:
    _console().print(_CONTROL.sub("?", text), style=style, soft_wrap=True)


def table(columns: Sequence[str], rows: Iterable[Sequence[str]], *, bold: Iterable[str] = ()) -> None:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    rows = list(rows)
    filled = [n for n in range(len(columns)) if any(row[n] for row in rows)]
    for n in filled:
        grid.add_column(columns[n], overflow="fold")
    strong = set(bold)
    for row in rows:
        grid.add_row(*(_CONTROL.sub("?", row[n]) for n in filled), style="bold" if row[0] in strong else None)
    _console().print(grid)


def count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


def notes(lines: Sequence[str]) -> None:
    if lines:
        say("\n" + "\n".join(lines), "yellow")
