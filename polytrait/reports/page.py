"""The report as one HTML page that loads nothing."""

import base64
from collections.abc import Mapping

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from polytrait.reports import paper
from polytrait.reports.figures import draw_accuracy, draw_sweeps, to_png
from polytrait.reports.results import Results
from polytrait.reports.tables import Table, labels
from polytrait.scores.decisions import Share
from polytrait.version import __version__


def render_page(results: Results, tables: Mapping[str, Table]) -> str:
    environment = Environment(
        loader=PackageLoader("polytrait.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["share"] = lambda cell: isinstance(cell, Share)
    return environment.get_template("report.html").render(
        results=results,
        tables=tables,
        labels=labels(results),
        cells={name: _filled_cells(results, name) for name in results.outcomes},
        accuracy_chart=_inline(draw_accuracy(results)),
        sweep_chart=_inline(draw_sweeps(results)) if results.sweeps else None,
        paper=paper,
        version=__version__,
    )


def _filled_cells(results: Results, name: str) -> list[tuple[int, int, int]]:
    """Row, column and count. Drawing only these keeps the page small however many people there are."""
    matrix = results.outcomes[name].decisions.confusion(len(results.people))
    return [(row, column, int(matrix[row, column])) for row, column in np.argwhere(matrix).tolist()]


def _inline(figure: Figure) -> str:
    return "data:image/png;base64," + base64.b64encode(to_png(figure)).decode()
