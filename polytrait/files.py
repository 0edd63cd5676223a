"""Finding a user's files, and writing files that are either whole or absent."""

import csv
import itertools
import os
import re
import tempfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO, TypeAlias

from polytrait.errors import PolytraitError

PathLike: TypeAlias = str | os.PathLike[str]

_SYSTEM_LITTER = {"__macosx", "@eadir", "$recycle.bin", "thumbs.db", "desktop.ini"}
FORMULA = re.compile(r"'*[=+\-@\t\r]")
SEPARATORS = ",;\t|"
LINES_ABOVE_HEADER = 50


def natural_order(name: object) -> list[str | int]:
    """A sort key under which `2.png` comes before `10.png`, in any letter case."""
    pieces = re.split(r"([0-9]{1,18})", str(name).lower())
    return [int(piece) if n % 2 else piece for n, piece in enumerate(pieces)]


def entries(folder: Path) -> list[Path]:
    """What a folder holds, in natural order, less hidden files and what operating systems drop there."""
    names = (entry.name for entry in folder.iterdir())
    kept = (name for name in names if not name.startswith(".") and name.lower() not in _SYSTEM_LITTER)
    return [folder / name for name in sorted(sorted(kept), key=natural_order)]


def walk(folder: Path) -> Iterator[Path]:
    """Every file at any depth. Links are followed, each folder once."""
    seen, pending = set(), [folder]
    while pending:
        path = pending.pop()
        if not path.is_dir():
            yield path
        elif (real := path.resolve()) not in seen:
            seen.add(real)
            pending += reversed(entries(path))


@contextmanager
def scratch_for(target: Path) -> Iterator[Path]:
    """An empty file beside `target`, readable by its owner only, and gone when the block ends."""
    target = _writable(target)
    handle, name = tempfile.mkstemp(dir=target.parent, prefix=_scratch_prefix(target), suffix=".part")
    os.close(handle)
    try:
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def lasting_scratch(target: Path) -> Path:
    """The one name beside `target` under which work on it can be taken up again."""
    target = _writable(target)
    return target.with_name(f"{_scratch_prefix(target)}draft.part")


def _writable(target: Path) -> Path:
    if target.exists() and not target.is_file():
        raise PolytraitError(f"{target}: is a folder or a device; name a file to write")
    target = target.resolve()  # or a link would be replaced, and the old content left behind it
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def _scratch_prefix(target: Path) -> str:
    return f".polytrait-{zlib.crc32(os.fsencode(target.name)):08x}-"


def remove_scratch(target: Path) -> None:
    """What killed processes left on their way to writing `target`."""
    target = target.resolve()
    for path in target.parent.glob(f"{_scratch_prefix(target)}*.part*"):
        path.unlink(missing_ok=True)


def publish(scratch: Path, target: Path, *, overwrite: bool = True) -> None:
    """Put a finished file in place. Without `overwrite`, an existing one raises `FileExistsError`."""
    with scratch.open("ab") as file:
        os.fsync(file)
    if not overwrite:
        with suppress(OSError):  # either it exists, or the file system has no links
            return target.resolve().hardlink_to(scratch)
        if target.exists():
            raise FileExistsError(target)
    scratch.replace(target.resolve())
    return None


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A scratch file that becomes `target` if the block ends well."""
    with scratch_for(target) as scratch:
        yield scratch
        publish(scratch, target)


def write_text(target: Path, text: str) -> None:
    with replacing(target) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_csv(target: Path, rows: Iterable[Sequence[object]]) -> None:
    """Write cells so that a spreadsheet shows them as they are: with a BOM, and no text as a formula."""
    with replacing(target) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([guard(cell) for cell in row] for row in rows)


def guard(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    """The text that `write_csv` was given."""
    return cell.removeprefix("'") if FORMULA.match(cell) else cell


@contextmanager
def open_table(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except UnicodeDecodeError as error:
        raise PolytraitError(f"{path}: is not UTF-8 text; a spreadsheet saves that as 'CSV UTF-8'") from error
    except csv.Error as error:
        raise PolytraitError(f"{path}: is not a CSV file: {error}") from error


def split_cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def find_header(lines: Iterable[str], columns: Collection[str]) -> tuple[int, str, list[str]] | None:
    """Read up to the first line that names two of the columns: its number, its separator and its names."""
    for number, line in enumerate(itertools.islice(lines, LINES_ABOVE_HEADER), 1):
        for separator in SEPARATORS:
            names = [cell.lower() for cell in split_cells(line, separator)]
            if len(set(names) & set(columns)) >= 2:
                return number, separator, names
    return None


def refuse_overwriting(output: Path, inputs: Iterable[object]) -> None:
    paths = (Path(given) for given in inputs if isinstance(given, str | os.PathLike))
    if output.exists() and any(path.exists() and path.samefile(output) for path in paths):
        raise PolytraitError(f"{output}: is also an input; name another file to write")


def output_folder(path: PathLike) -> Path:
    """Checked before long work starts, and made when the first file is written."""
    folder = Path(path)
    if folder.exists() and not folder.is_dir():
        raise PolytraitError(f"{folder}: is a file; name a folder to write into")
    return folder
