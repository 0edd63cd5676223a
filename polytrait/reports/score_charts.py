"""DET, ROC, CMC and histograms of one system's scores, or of several."""

from collections.abc import Sequence
from pathlib import Path
from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from polytrait.arrays import Array
from polytrait.files import PathLike
from polytrait.reports.curves import PERCENT, tidy
from polytrait.reports.figures import save_figure
from polytrait.scores.curves import MOST_RANKS
from polytrait.scores.metrics import Metrics

_DET_TICKS = np.array([1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95])
_MOST_HISTOGRAMS = 6
_probit = np.vectorize(NormalDist().inv_cdf, otypes=[float])


def draw_metrics(systems: Metrics | Sequence[Metrics], output: PathLike | None = None) -> Figure:
    """The curves of all together, and below them a histogram for each of the first six."""
    systems = [systems] if isinstance(systems, Metrics) else systems
    shown, searching = systems[:_MOST_HISTOGRAMS], any(system.searches for system in systems)
    rows = -(-len(shown) // 3)
    figure = Figure(figsize=(12, 4.6 + 2.8 * rows), layout="constrained")
    top, bottom = np.ravel(np.array(figure.subfigures(2, height_ratios=[4.6, 2.8 * rows])))
    det, roc, *cmc = top.subplots(1, 2 + searching)
    least_fmr = max(min(0.5 / system.impostors for system in systems), 1e-7)
    least_fnmr = max(min(0.5 / system.genuine for system in systems), 1e-5)
    for number, system in enumerate(systems):
        rates, colour = system.rates, f"C{number}"
        thresholds = rates.threshold_at(np.geomspace(least_fmr, 1, 400))
        fmr, fnmr = rates.fmr(thresholds).clip(least_fmr, 0.999), rates.fnmr(thresholds)
        det.plot(_probit(fmr), _probit(fnmr.clip(1e-12, 0.999)), color=colour, drawstyle="steps-post")
        roc.plot(fmr, 1 - fnmr, color=colour, drawstyle="steps-post")
        if system.searches:
            ranks = np.arange(1, MOST_RANKS + 1)
            cmc[0].plot(ranks, system.searches.cumulative_match(ranks), ".-", color=colour)
    roc.set(title="ROC", xlabel="false matches (FMR)", ylabel="true matches (1 - FNMR)", xscale="log")
    roc.xaxis.set_major_formatter(PERCENT)
    for axes in cmc:
        axes.set(title="CMC", xlabel="rank", ylabel="true person within that rank")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    tidy(det, roc, *cmc)
    for axes in (det, roc):
        axes.tick_params("x", labelrotation=45)
    _label_det(det, least_fmr, least_fnmr)
    lines = [Line2D([], [], color=f"C{number}") for number in range(len(systems))]
    legend = top.legend(lines, _names(systems), loc="outside lower center", ncols=4, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    for number, (system, name) in enumerate(zip(shown, _names(systems), strict=False), 1):
        _histogram(bottom.add_subplot(rows, min(len(shown), 3), number), system, name)
    if output is not None:
        save_figure(figure, Path(output))
    return figure


def _names(systems: Sequence[Metrics]) -> list[str]:
    short = [Path(system.name).name for system in systems]
    return short if len(set(short)) == len(short) else [system.name for system in systems]


def _label_det(axes: Axes, least_fmr: float, least_fnmr: float) -> None:
    """On normal-deviate axes. An FMR of 0 is drawn at half an error, and an FNMR of 0 is below the chart."""
    highest = max(0, *(np.max(line.get_ydata()) for line in axes.lines))
    for axis, least in ((axes.xaxis, least_fmr), (axes.yaxis, least_fnmr)):
        ticks = _DET_TICKS[least <= _DET_TICKS]
        axis.set_ticks(_probit(ticks), [PERCENT(tick) for tick in ticks])
    axes.set(title="DET", xlabel="false matches (FMR)", ylabel="false non-matches (FNMR)")
    axes.set(
        xlim=(_probit(min(least_fmr, 0.1)) - 0.1, 0.1),
        ylim=(_probit(min(least_fnmr, 0.1)) - 0.1, highest + 0.1),
    )


def _histogram(axes: Axes, system: Metrics, name: str) -> None:
    sides: list[Array] = [side[abs(side) < 1e300] for side in (system.rates.impostor, system.rates.genuine)]
    ends = np.concatenate([side[[0, -1]] for side in sides if len(side)] or [np.zeros(1)])
    edges = np.histogram_bin_edges(ends, 60)
    for side, label, colour in zip(sides, ("impostor", "genuine"), ("#5c6470", "#1a7f4b"), strict=True):
        shares = np.histogram(side, edges)[0] / max(len(side), 1)
        axes.stairs(shares, edges, fill=True, alpha=0.55, color=colour, label=label)
    axes.set_title(name, parse_math=False)
    # Logarithmic, since errors are made in the tails.
    axes.set(xlabel="score", ylabel="share of the class", yscale="log" if any(map(len, sides)) else "linear")
    axes.set_ylim(top=3)
    axes.legend(frameon=False, ncols=2, loc="upper right", borderaxespad=0)
    tidy(axes)
