"""Telling from its first lines which kind of score file a file is."""

import itertools
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from polytrait.errors import PolytraitError
from polytrait.files import LINES_ABOVE_HEADER, SEPARATORS, find_header, open_table, split_cells

MAX_BYTES = 5 * 10**9

# What each column is for, by its names in bob's CSV and in a plain table.
_ROLES = {
    "probe": ("probe_subject_id", "probe"),
    "reference": ("bio_ref_subject_id", "reference"),
    "score": ("score",),
    "probe name": ("probe_template_id", "probe_reference_id"),
    "probe key": ("probe_key",),
    "reference name": ("bio_ref_template_id", "bio_ref_reference_id"),
    "quality": ("probe_quality", "quality"),
}
_BOB_TEXT = {
    4: {"reference": 0, "probe": 1, "probe name": 2, "score": 3},
    5: {"reference": 0, "reference name": 1, "probe": 2, "probe name": 3, "score": 4},
}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_TWO_INTEGERS = re.compile(r"(^|\s)[-+]?\d+,\d+(e[-+]?\d+)?$", re.IGNORECASE)
_LONGEST_LINE = 10**7


@dataclass(frozen=True)
class Table:
    """A row for each pair."""

    above: int  # lines before the first row
    separator: str | None  # None for any white space
    width: int
    columns: Mapping[str, int]  # by role


@dataclass(frozen=True)
class Matrix:
    """People's ids along the top and down the side."""

    above: int
    separator: str
    labels: Sequence[str]


def layout_of(path: Path) -> Table | Matrix:
    lines = _first_lines(path)
    names = [name for spellings in _ROLES.values() for name in spellings]
    if header := find_header(lines, names):
        return _named_columns(path, *header)
    filled = [(number, line) for number, line in enumerate(lines) if _is_filled(line)]
    number, first = filled[0]
    fields = first.lower().split()
    if {"probe", "reference", "score"} <= set(fields):
        return _named_columns(path, number + 1, None, fields)
    if (
        len(fields) in _BOB_TEXT
        and first[0] != "\t"
        and _NUMBER.fullmatch(fields[-1])
        and fields[0][-1] not in ",;"
    ):
        return Table(number, None, len(fields), _BOB_TEXT[len(fields)])
    if matrix := _matrix(filled):
        return matrix
    raise PolytraitError(
        f"{path}, line {number + 1}: is not the start of a bob file, of a labelled matrix or of a table with "
        "the header probe,reference,score; `metrics` reads lists of scores with --genuine and --impostor"
    )


def last_column_of(path: Path) -> Table:
    """A list of scores as pyeer reads it, with or without a header."""
    filled = [(number, line) for number, line in enumerate(_first_lines(path)) if _is_filled(line)]
    separator = next((mark for mark in ";|," if mark in filled[-1][1]), None)
    if separator == "," and all(_TWO_INTEGERS.search(line) for _, line in filled[1:] or filled):
        raise PolytraitError(
            f"{path}, line {filled[-1][0] + 1}: {filled[-1][1]!r} may end in one number or in two; "
            "write decimals with a point"
        )
    for number, line in filled:
        cells = line.split() if separator is None else split_cells(line, separator)
        if _NUMBER.fullmatch(cells[-1]):
            return Table(number, separator, len(cells), {"score": len(cells) - 1})
    raise PolytraitError(f"{path}, line {filled[0][0] + 1}: no line from here on ends in a score")


def _first_lines(path: Path) -> list[str]:
    if not path.is_file():
        raise PolytraitError(
            f"{path}: {'is a folder, not a score file' if path.is_dir() else 'no such file'}"
        )
    if path.stat().st_size > MAX_BYTES:
        raise PolytraitError(f"{path}: is over the limit of {MAX_BYTES // 10**9} GB for a score file")
    with open_table(path) as file:
        read = itertools.islice(iter(lambda: file.readline(_LONGEST_LINE), ""), LINES_ABOVE_HEADER)
        lines = [line.rstrip("\r\n") for line in read]
        for line, separator in itertools.product(lines, SEPARATORS):
            split_cells(line, separator)  # here, where what `csv` refuses is explained
    if not any(map(_is_filled, lines)):
        raise PolytraitError(f"{path}: holds no scores")
    return lines


def is_blank_or_remark(line: str) -> bool:
    return not line.strip(f' "{SEPARATORS}') or line.lstrip().startswith("#")


def _is_filled(line: str) -> bool:
    return not is_blank_or_remark(line)


def _named_columns(path: Path, line: int, separator: str | None, names: Sequence[str]) -> Table:
    columns = {}
    for role, spellings in _ROLES.items():
        if name := next((name for name in spellings if name in names), None):
            if names.count(name) > 1:
                raise PolytraitError(f"{path}, line {line}: has two {name!r} columns")
            columns[role] = names.index(name)
        elif role in {"probe", "reference", "score"}:
            raise PolytraitError(f"{path}, line {line}: has no {' or '.join(map(repr, spellings))} column")
    return Table(line, separator, len(names), columns)


def _matrix(lines: Sequence[tuple[int, str]]) -> Matrix | None:
    """Its header is the first line that is about as full as the rows are wide."""
    # In this order, since commas may be decimal ones.
    for separator in sorted(SEPARATORS, key=",".__eq__):
        rows = [(number, split_cells(line, separator)) for number, line in lines]
        width = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
        full = ((n, cells) for n, cells in rows if sum(map(bool, cells)) >= max(2, width // 2))
        number, cells = next(((n, cells) for n, cells in full if len(cells) >= width - 1), (0, []))
        labels = cells if len(cells) == width - 1 else cells[1:]  # R writes no corner cell
        while labels and not labels[-1]:
            labels.pop()
        is_scores = any(_NUMBER.fullmatch(label) and not label.isdecimal() for label in labels[-1:])
        if len(labels) > 1 and not is_scores:
            return Matrix(number + 1, separator, labels)
    return None
