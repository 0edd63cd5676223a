"""The report as one HTML page that loads nothing."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from polytrait.reports import paper
from polytrait.reports.curves import draw_curves, draw_trust
from polytrait.reports.figures import draw_accuracy, draw_sweeps, to_png
from polytrait.reports.rendering import inline, render
from polytrait.reports.results import Results
from polytrait.reports.tables import Table, is_large, labels


def render_page(results: Results, tables: Mapping[str, Table]) -> str:
    promising = next((one for one in (results, results.beside) if one and one.fpir), None)
    return render(
        "report.html",
        results=results,
        tables=tables,
        labels=labels(results),
        cells={
            name: outcome.decisions.cells(len(results.people)) for name, outcome in results.outcomes.items()
        },
        is_large=is_large(results),
        accuracy_chart=_inline(draw_accuracy(results)),
        sweep_chart=_inline(draw_sweeps(results)) if results.sweeps else None,
        paper=paper,
        curves_chart=_inline(draw_curves(results)),
        promising=promising,
        trust_chart=_inline(draw_trust(promising)) if promising else None,
    )


def _inline(figure: Figure) -> str:
    return inline(to_png(figure))
