"""A score file's cells, some rows at a time, and the numbers in them."""

import csv
import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from polytrait.arrays import Array
from polytrait.errors import PolytraitError
from polytrait.files import open_table
from polytrait.scores.layouts import Matrix, Table, is_blank_or_remark
from polytrait.scores.sets import Texts

_BLOCK_BYTES = 2**22
_NO_SCORE = "", "na", "n/a", "none", "null"
_GROUPED_THOUSANDS = r"^-?[1-9]\d{0,2},\d{3}$"


def _flags(values: Any) -> Array:
    return np.asarray(values.to_numpy(zero_copy_only=False))


def table_cells(path: Path, table: Table) -> Iterator[tuple[Array, dict[str, Texts]]]:
    """Line numbers, and the cells of each role. Empty rows, remarks and repeated headers are left out."""
    for lines, columns in _rows(path, table) if table.separator else _words(path, table):
        cells = {role: pc.ascii_trim_whitespace(column) for role, column in columns.items()}
        empty = np.all([_flags(pc.equal(column, "")) for column in cells.values()], axis=0)
        kept = ~empty & ~_flags(pc.is_in(cells["score"], pa.array(["score", "Score", "SCORE"])))
        yield (
            (lines, cells)
            if kept.all()
            else (lines[kept], {role: c.filter(kept) for role, c in cells.items()})
        )


def _malformed(path: Path, line: int, count: int, width: int) -> PolytraitError:
    return PolytraitError(f"{path}, line {line}: has {count} cells, where the rows have {width}")


def _rows(path: Path, table: Table, **parsing: object) -> Iterator[tuple[Array, dict[str, Texts]]]:
    skipped: list[int] = []
    malformed: list[PolytraitError] = []

    def judge(row: Any) -> str:
        if is_blank_or_remark(row.text):
            skipped.append(row.number)
            return "skip"
        malformed.append(_malformed(path, row.number, row.actual_columns, table.width))
        return "error"

    names, line = [str(number) for number in range(table.width)], table.above + 1
    try:
        # On one thread, since only then does Arrow number the rows.
        with (
            path.open("rb") as file,
            pyarrow.csv.open_csv(
                file,
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=_BLOCK_BYTES, skip_rows=table.above, column_names=names
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=table.separator, ignore_empty_lines=False, invalid_row_handler=judge, **parsing
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    include_columns=[names[column] for column in table.columns.values()],
                ),
            ) as reader,
        ):
            for batch in filter(len, reader):
                lines = np.arange(line, line + len(batch) + len(skipped), dtype=np.int32)
                lines = lines[~np.isin(lines, skipped)][: len(batch)]
                line = int(lines[-1]) + 1
                yield lines, dict(zip(table.columns, batch.columns, strict=True))
    except pa.ArrowInvalid as error:
        if malformed:
            raise malformed[0] from error
        with open_table(path) as text:  # which says so if the fault is one of encoding
            if sum(1 for _ in text) > table.above:
                raise PolytraitError(f"{path}: is not a CSV file: {error}") from error


def _words(path: Path, table: Table) -> Iterator[tuple[Array, dict[str, Texts]]]:
    for lines, whole in _rows(path, Table(table.above, "\x01", 1, {"line": 0}), quote_char=False):
        text = pc.ascii_trim_whitespace(whole["line"])
        kept = _flags(pc.not_equal(text, "")) & ~_flags(pc.starts_with(text, "#"))
        words = pc.ascii_split_whitespace(text.filter(kept))
        counts = _flags(pc.list_value_length(words))
        for row in np.flatnonzero(counts != table.width)[:1]:
            raise _malformed(path, lines[kept][row], counts[row], table.width)
        yield lines[kept], {role: pc.list_element(words, column) for role, column in table.columns.items()}


def matrix_cells(path: Path, matrix: Matrix) -> Iterator[tuple[Array, list[str], Texts]]:
    """Each row's line number and id, and all their scores in one array."""
    width = len(matrix.labels) + 1
    with open_table(path) as file:
        reader = csv.reader(itertools.islice(file, matrix.above, None), delimiter=matrix.separator)
        rows = ((matrix.above + reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
        while block := list(itertools.islice(rows, 1 + 2**18 // width)):
            for line, cells in block:
                if len(cells) < width or any(map(str.strip, cells[width:])):
                    raise _malformed(path, line, len(cells), width)
            scores = pa.array([cell for _, cells in block for cell in cells[1:width]])
            yield (
                np.array([line for line, _ in block], np.int32),
                [cells[0].strip() for _, cells in block],
                pc.ascii_trim_whitespace(scores),
            )


class Numbers:
    """Reads one file's numbers. A comma may be the decimal mark, unless it could be a mark of thousands."""

    def __init__(self, path: Path, separator: str | None, failures: Sequence[str | float] = ()) -> None:
        self._path, self._separator = path, separator
        self._words = pa.array([*_NO_SCORE, *(str(code).strip().lower() for code in failures)])
        self._codes = [number for code in failures if (number := _number(str(code))) is not None]
        self._comma: str | None = None
        self._has_points, self._has_fractions = False, separator == ";"

    def __call__(self, cells: Texts, lines: Array) -> Array:
        try:
            values = _flags(cells.cast(pa.float64()))
        except pa.ArrowInvalid:
            values = self._with_care(cells, lines)
        self._has_points = self._has_points or bool(pc.any(pc.match_substring(cells, ".")).as_py())
        return np.where(np.isin(values, self._codes), np.nan, values)

    def _with_care(self, cells: Texts, lines: Array) -> Array:
        cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), self._words), "nan", cells)
        if (commas := _flags(pc.match_substring(cells, ","))).any():
            row = int(commas.argmax())
            self._comma = self._comma or f"{self._path}, line {lines[row]}: {cells[row].as_py()!r}"
            self._has_fractions |= not _flags(pc.match_substring_regex(cells, _GROUPED_THOUSANDS))[
                commas
            ].all()
        pointed = pc.replace_substring(cells, ",", ".")
        with suppress(pa.ArrowInvalid):
            return _flags(pointed.cast(pa.float64()))
        values = [_number(cell) for cell in pointed.to_pylist()]
        if None in values:
            row = values.index(None)
            raise PolytraitError(
                f"{self._path}, line {lines[row]}: {cells[row].as_py()[:40]!r} is not a number; "
                "if it marks a failure, pass it to --failure"
            )
        return np.array(values)

    def finish(self) -> None:
        if self._comma and (self._has_points or not self._has_fractions):
            raise PolytraitError(
                f"{self._comma} has a comma that may mark decimals or thousands; write plain numbers"
            )


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return float(text.replace("\N{MINUS SIGN}", "-"))
    return None
