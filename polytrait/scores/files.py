"""Reading score files of any layout, and writing bob's CSV."""

import csv
import io
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytrait.arrays import Array
from polytrait.errors import PolytraitError
from polytrait.files import FORMULA, PathLike, guard, replacing
from polytrait.scores.cells import Numbers, matrix_cells, table_cells
from polytrait.scores.layouts import Matrix, Table, last_column_of, layout_of
from polytrait.scores.sets import JOINT, ScoreSet, Texts, part, refuse_respellings

Side: TypeAlias = Literal["rows", "columns"]
Failures: TypeAlias = str | float | Sequence[str | float]

_BOB_COLUMNS = "probe_template_id,probe_key,probe_subject_id,bio_ref_template_id,bio_ref_subject_id,score"
_ROWS_AT_ONCE = 2**18
_SUMMARIES = "total", "totals", "sum", "mean", "average"


def read_scores(
    path: PathLike, *, probes: Side = "rows", distance: bool = False, failure: Failures = ()
) -> ScoreSet:
    """Read bob's CSV or text, a `probe,reference,score` table, or a labelled matrix.

    Args:
        probes: Where a matrix has its probes.
        distance: Lower is more alike, so the scores are negated.
        failure: Values that stand for no score. An empty cell and NaN always do.
    """
    if probes not in {"rows", "columns"}:
        raise PolytraitError(f"probes is {probes!r}, and must be rows or columns")
    layout = layout_of(path := Path(path))
    numbers = Numbers(path, layout.separator, _listed(failure))
    found = (
        _read_table(path, layout, numbers)
        if isinstance(layout, Table)
        else _read_matrix(path, layout, numbers, probes)
    )
    numbers.finish()
    refuse_respellings([found])
    if distance:
        np.negative(found.scores, out=found.scores)
    return found


def read_list(path: PathLike, *, failure: Failures = ()) -> Array:
    """The last column of one of pyeer's two files."""
    table = last_column_of(path := Path(path))
    numbers = Numbers(path, table.separator, _listed(failure))
    scores = np.concatenate([numbers(cells["score"], lines) for lines, cells in table_cells(path, table)])
    numbers.finish()
    return scores


def _listed(failure: Failures) -> Sequence[str | float]:
    return [failure] if isinstance(failure, str | int | float) else failure


def _read_table(path: Path, table: Table, numbers: Numbers) -> ScoreSet:
    qualities = Numbers(path, table.separator)
    read: dict[str, list[Texts]] = defaultdict(list)
    for lines, cells in table_cells(path, table):
        for role in ("probe", "reference"):
            if (row := pc.index(cells[role], "").as_py()) >= 0:
                raise PolytraitError(f"{path}, line {lines[row]}: the {role}'s id is empty")
        name = cells.get("probe name", cells.get("probe key", cells["probe"]))
        ids = {
            "probes": (cells["probe"], name, cells.get("probe key", name)),
            "references": (cells["reference"], cells.get("reference name", cells["reference"])),
        }
        for side, parts in ids.items():
            read[side].append(pc.binary_join_element_wise(*parts, JOINT).dictionary_encode())
        read["lines"].append(lines)
        read["scores"].append(numbers(cells["score"], lines))
        if "quality" in cells:
            read["quality"].append(qualities(cells["quality"], lines))
    if not any(map(len, read["lines"])):
        raise PolytraitError(f"{path}: holds no scores")
    (probes, probe), (references, reference) = (_encoded(read.pop(side)) for side in ("probes", "references"))
    scores, quality, numbered = (
        np.concatenate(read.pop(role)) if role in read else None for role in ("scores", "quality", "lines")
    )
    assert scores is not None
    return ScoreSet.of(str(path), (_named(probes), probe), (references, reference), scores, quality, numbered)


def _encoded(chunks: Sequence[Texts]) -> tuple[Texts, Array]:
    united = pa.chunked_array(chunks).unify_dictionaries()
    return _plain(united.chunk(0).dictionary), np.concatenate([c.indices.to_numpy() for c in united.chunks])


def _plain(ids: Texts) -> Texts:
    """In one Unicode form, and without the apostrophes that keep a spreadsheet from running them."""
    unguarded = pc.replace_substring_regex(ids, rf"(^|\x00)'({FORMULA.pattern})", r"\1\2")
    if pc.all(pc.string_is_ascii(ids)).as_py():
        return unguarded
    return pc.utf8_normalize(pc.replace_substring(unguarded, "\N{NO-BREAK SPACE}", " "), "NFC")


def _named(probes: Texts) -> Texts:
    """By their names, which matchers share; by their keys, often file names, only if names do not tell."""
    by_name = pc.binary_join_element_wise(part(probes, 0), part(probes, 1), JOINT)
    if len(pc.unique(by_name)) == len(probes):
        return by_name
    return pc.binary_join_element_wise(part(probes, 0), part(probes, 2), JOINT)


def _read_matrix(path: Path, matrix: Matrix, numbers: Numbers, probes: Side) -> ScoreSet:
    width, names, lines, scores = len(matrix.labels), [], [], []
    for own_lines, own_names, cells in matrix_cells(path, matrix):
        names += own_names
        lines.append(own_lines.repeat(width))
        scores.append(numbers(cells, lines[-1]))
    if not names:
        raise PolytraitError(f"{path}: holds no scores")
    numbered = np.concatenate(lines)
    if "" in names or "" in matrix.labels:
        line = numbered[names.index("") * width] if "" in names else matrix.above
        raise PolytraitError(f"{path}, line {line}: an id is empty")
    if names[-1].lower() in _SUMMARIES and names[-1] not in matrix.labels:
        raise PolytraitError(f"{path}, line {numbered[-1]}: {names[-1]!r} is no person's row; delete it")
    sides = [
        (_plain(pa.array([f"{name}{JOINT}{name}" for name in ids])), places.ravel())
        for ids, places in zip((names, matrix.labels), np.indices((len(names), width), np.int32), strict=True)
    ]
    probe, reference = sides if probes == "rows" else reversed(sides)
    return ScoreSet.of(str(path), probe, reference, np.concatenate(scores), None, numbered)


def write_scores(scores: ScoreSet, path: PathLike) -> None:
    """The first matcher's, as bob's CSV. There is no BOM, which bob would take for part of the header."""
    pairs, ids = scores.pairs, [identity.split(JOINT, 1) for identity in scores.probes.to_pylist()]
    # bob tells probes apart by their keys alone.
    is_unique = len({name for _, name in ids}) == len(ids)
    probes = _cells([(name, name if is_unique else f"{person}/{name}", person) for person, name in ids])
    references = _cells([identity.split(JOINT, 1)[::-1] for identity in scores.references.to_pylist()])
    numbers = [scores.scores] if pairs.quality is None else [scores.scores, pairs.quality[:, 0].round(4)]
    with replacing(Path(path)) as scratch, scratch.open("wb") as file:
        file.write(f"{_BOB_COLUMNS}{',probe_quality' * (len(numbers) - 1)}\n".encode())
        for start in range(0, len(pairs), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            columns = [probes.take(pairs.probe[rows]), references.take(pairs.reference[rows])]
            columns += [pa.array(values[rows]).cast(pa.string()) for values in numbers]
            lines = pc.binary_join_element_wise(*columns, ",")
            whole = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
            file.writelines([whole[0].as_buffer(), b"\n"])


def _cells(rows: Sequence[Sequence[str]]) -> Texts:
    def line(row: Sequence[str]) -> str:
        csv.writer(text := io.StringIO()).writerow(map(guard, row))
        return text.getvalue().removesuffix("\r\n")

    return pa.array(list(map(line, rows)), pa.string())
