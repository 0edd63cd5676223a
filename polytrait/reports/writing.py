"""Writing a report's folder."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from polytrait.files import write_csv, write_text
from polytrait.reports.page import render_page
from polytrait.reports.results import Results, ScoreRow
from polytrait.reports.tables import all_tables
from polytrait.scores.files import write_scores
from polytrait.scores.sets import ScoreSet


def write_report(results: Results, folder: Path) -> None:
    """`report.html`, `report.json`, a CSV file for each table, and a score file for each voter."""
    tables = {table.name: table for table in all_tables(results)}
    page = render_page(results, tables)
    plain = {name: table.flattened() for name, table in tables.items()}
    scores = {
        f"scores/{'fused/' * results.settings[name].is_group}{name}.csv": outcome.scores
        for name, outcome in results.outcomes.items()
    }
    for name in _earlier_files(folder) - {*scores, *(f"{name}.csv" for name in tables)}:
        (folder / name).unlink(missing_ok=True)  # it would pass for a result of this run
    for name, rows in scores.items():
        write_scores(_score_set(name, rows), folder / name)
    for name, table in plain.items():
        write_csv(folder / f"{name}.csv", [table.columns, *table.rows])
    document = {
        "source": results.source,
        "recipe": results.recipe,
        "notes": results.notes,
        "problems": results.problems,
        "scores": list(scores),
        "tables": {name: {"columns": table.columns, "rows": table.rows} for name, table in plain.items()},
    }
    write_text(folder / "report.json", json.dumps(document, allow_nan=False) + "\n")
    write_text(folder / "report.html", page)


def _score_set(name: str, rows: Sequence[ScoreRow]) -> ScoreSet:
    quality = np.array([row.quality for row in rows], float)
    return ScoreSet.from_matrix(
        np.array([row.scores for row in rows]),
        [row.person for row in rows],
        rows[0].references,
        name=name,
        attempts=[row.attempt for row in rows],
        quality=None if np.isnan(quality).all() else quality,
    )


def _earlier_files(folder: Path) -> set[str]:
    try:
        report = json.loads((folder / "report.json").read_bytes())
        listed = {*report.get("scores", ()), *(f"{name}.csv" for name in report["tables"])}
        found = [*folder.glob("*.csv"), *folder.glob("scores/**/*.csv")]
        return listed & {path.relative_to(folder).as_posix() for path in found}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return set()
