"""Writing a report's folder."""

import json
from pathlib import Path

from polytrait.files import write_csv, write_text
from polytrait.reports.page import render_page
from polytrait.reports.results import Results
from polytrait.reports.tables import all_tables


def write_report(results: Results, folder: Path) -> None:
    """`report.html`, `report.json`, and a CSV file for each table."""
    tables = {table.name: table for table in all_tables(results)}
    page = render_page(results, tables)
    plain = {name: table.flattened() for name, table in tables.items()}
    for name in _earlier_tables(folder) - tables.keys():
        (folder / f"{name}.csv").unlink(missing_ok=True)  # it would pass for a result of this run
    for name, table in plain.items():
        write_csv(folder / f"{name}.csv", [table.columns, *table.rows])
    document = {
        "source": results.source,
        "recipe": results.recipe,
        "notes": results.notes,
        "problems": results.problems,
        "tables": {name: {"columns": table.columns, "rows": table.rows} for name, table in plain.items()},
    }
    write_text(folder / "report.json", json.dumps(document, allow_nan=False) + "\n")
    write_text(folder / "report.html", page)


def _earlier_tables(folder: Path) -> set[str]:
    try:
        listed = json.loads((folder / "report.json").read_bytes())["tables"]
        return {path.stem for path in folder.glob("*.csv") if path.stem in listed}
    except (OSError, ValueError, KeyError, TypeError):
        return set()
